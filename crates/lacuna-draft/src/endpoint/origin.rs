//! An endpoint's scheme, host and port, and whether the user has named them.

use std::fmt;
use std::net::IpAddr;

use ureq::http::Uri;

#[derive(PartialEq, Eq)]
pub(super) struct Origin {
    pub(super) is_secure: bool,
    host: String,
    port: u16,
}

impl Origin {
    pub(super) fn of(uri: &Uri) -> Self {
        let is_secure = uri.scheme_str() == Some("https");
        let host = uri.host().unwrap_or_default().to_ascii_lowercase();
        Self { is_secure, host, port: uri.port_u16().unwrap_or(default_port(is_secure)) }
    }

    pub(super) fn is_local(&self) -> bool {
        self.host == "localhost"
            || self.host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// `named` holds hosts or URLs, between commas or spaces. Another port is another server, and a
    /// host alone does not let the key cross a network in the clear.
    pub(super) fn is_among(&self, named: &str) -> bool {
        let scheme = if self.is_local() && !self.is_secure { "http" } else { "https" };
        named.split([',', ' ']).any(|name| {
            let url = if name.contains("://") { name.into() } else { format!("{scheme}://{name}") };
            url.parse().is_ok_and(|uri| Self::of(&uri) == *self)
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", if self.is_secure { "https" } else { "http" }, self.host)?;
        if self.port == default_port(self.is_secure) { Ok(()) } else { write!(f, ":{}", self.port) }
    }
}

fn default_port(is_secure: bool) -> u16 {
    if is_secure { 443 } else { 80 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_for_one_server() {
        let named = "Models.test, localhost:8080,http://inner.test/v1";
        for (endpoint, is_named) in [
            ("https://models.test:443/v1", true),
            ("http://localhost:8080/v1", true),
            ("http://inner.test/other", true),
            ("http://models.test/v1", false),
            ("https://models.test:8443/v1", false),
            ("https://models.test.other.test/v1", false),
            ("https://a.models.test/v1", false),
            ("http://localhost:8081/v1", false),
            ("http://127.0.0.1:8080/v1", false),
        ] {
            let origin = Origin::of(&endpoint.parse().unwrap());
            assert_eq!(origin.is_among(named), is_named, "{endpoint}");
            assert!(origin.is_among(&origin.to_string()) && !origin.is_among(""));
        }
    }
}
