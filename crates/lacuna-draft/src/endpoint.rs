//! Where requests go, and the key that goes with them.

mod origin;

use std::time::Duration;

use lacuna_project::{HOST_VARIABLE, KEY_VARIABLE};
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use self::origin::Origin;

/// A shorter one is a dummy for a local server, and may well be a word.
const SHORTEST_KEY: usize = 12;

pub(crate) struct Endpoint {
    agent: ureq::Agent,
    url: String,
    /// `None` unless the user has named this host for it.
    key: Option<String>,
    /// The host, and whether the key goes there.
    pub(crate) description: String,
}

impl Endpoint {
    pub(crate) fn new(address: &str) -> Result<Self, String> {
        let (url, origin) = completions_url(address)?;
        let is_local = origin.is_local();
        let key = std::env::var(KEY_VARIABLE)
            .ok()
            .map(|key| key.trim().to_owned())
            .filter(|key| !key.is_empty());
        let is_named = origin.is_among(&std::env::var(HOST_VARIABLE).unwrap_or_default());
        let description = match key {
            None => origin.to_string(),
            Some(_) if is_named => format!("{origin}, with {KEY_VARIABLE}"),
            Some(_) => format!(
                "{origin}, without {KEY_VARIABLE}; to send it there, set {HOST_VARIABLE}={origin}"
            ),
        };
        let key = key.filter(|_| is_named);
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(format!("{KEY_VARIABLE} has characters that no key has"));
        }
        if key.is_some() && !is_local && !origin.is_secure {
            tracing::warn!("the endpoint is not https, so {KEY_VARIABLE} travels in the clear");
        }
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, and builds far sooner than aws-lc"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
            .build();
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // The key and the prompt go to the endpoint that was named, and nowhere else.
            .max_redirects(0)
            .proxy(if is_local { None } else { proxy()? })
            .tls_config(tls)
            .user_agent(format!("lacuna/{}", lacuna_db::VERSION))
            .build()
            .new_agent();
        Ok(Self { agent, url, key, description })
    }

    pub(crate) fn post(
        &self,
        json: String,
        timeout: Duration,
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        let mut post = self.agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        if let Some(key) = &self.key {
            post = post.header("Authorization", format!("Bearer {key}"));
        }
        post.content_type("application/json").send(json)
    }

    /// Some endpoints quote the key in an error.
    pub(crate) fn without_key(&self, text: &str) -> String {
        self.key.as_ref().map_or(text.to_owned(), |key| text.replace(key, "***"))
    }

    pub(crate) fn is_key_in(&self, text: &str) -> bool {
        self.key.as_ref().is_some_and(|key| key.len() >= SHORTEST_KEY && text.contains(key))
    }
}

/// ureq passes over a proxy that it cannot make out, and would then go around it.
fn proxy() -> Result<Option<ureq::Proxy>, String> {
    let names =
        ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
    let set = |name| Some((name, std::env::var(name).ok().filter(|it| !it.is_empty())?));
    match names.into_iter().find_map(set) {
        Some((name, address)) if ureq::Proxy::new(&address).is_err() => {
            Err(format!("{name} is not the URL of an http, https or SOCKS proxy"))
        }
        _ => Ok(ureq::Proxy::try_from_env()),
    }
}

fn completions_url(endpoint: &str) -> Result<(String, Origin), String> {
    const ROUTE: &str = "/chat/completions";
    let uri = endpoint
        .parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let uri = uri.ok_or(
        "the model's `endpoint` must be an http or https URL, such as http://localhost:8080/v1",
    )?;
    let authority = uri.authority().map_or("", |it| it.as_str());
    if authority.contains('@') {
        return Err(format!(
            "the model's `endpoint` may hold no password; put the key in {KEY_VARIABLE}"
        ));
    }
    let base = uri.path().trim_end_matches('/').trim_end_matches(ROUTE);
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let scheme = uri.scheme_str().unwrap_or_default();
    Ok((format!("{scheme}://{authority}{base}{ROUTE}{query}"), Origin::of(&uri)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_is_a_base_or_the_whole_url() {
        let url = |endpoint| completions_url(endpoint).ok().map(|(url, it)| (url, it.is_local()));
        assert_eq!(
            url("http://[::1]:80/v1/"),
            Some(("http://[::1]:80/v1/chat/completions".into(), true))
        );
        let whole = "https://models.test/x/chat/completions?api-version=1";
        assert_eq!(url(whole), Some((whole.into(), false)));
        assert_eq!(
            [url("localhost:80"), url("file:///a"), url("https://me:pw@models.test")],
            [None, None, None]
        );
    }
}
