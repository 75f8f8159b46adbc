//! Where requests go, and the key that goes with them.

use std::net::IpAddr;
use std::time::Duration;

use lacuna_project::KEY_VARIABLE;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

/// A shorter one is a dummy for a local server, and may well be a word.
const SHORTEST_KEY: usize = 12;

pub(crate) struct Endpoint {
    agent: ureq::Agent,
    url: String,
    key: Option<String>,
}

impl Endpoint {
    pub(crate) fn new(address: &str) -> Result<Self, String> {
        let (url, is_local) = completions_url(address)?;
        let key = std::env::var(KEY_VARIABLE)
            .ok()
            .map(|key| key.trim().to_owned())
            .filter(|key| !key.is_empty());
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(format!("{KEY_VARIABLE} has characters that no key has"));
        }
        if key.is_some() && !is_local && url.starts_with("http:") {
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
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .tls_config(tls)
            .user_agent(format!("lacuna/{}", lacuna_db::VERSION))
            .build()
            .new_agent();
        Ok(Self { agent, url, key })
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

/// And whether it is on this machine.
fn completions_url(endpoint: &str) -> Result<(String, bool), String> {
    const ROUTE: &str = "/chat/completions";
    let uri = endpoint
        .parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let uri = uri.ok_or(
        "the model's `endpoint` must be an http or https URL, such as http://localhost:8080/v1",
    )?;
    let (authority, host) =
        (uri.authority().map_or("", |it| it.as_str()), uri.host().unwrap_or_default());
    if authority.contains('@') {
        return Err(format!(
            "the model's `endpoint` may hold no password; put the key in {KEY_VARIABLE}"
        ));
    }
    let base = uri.path().trim_end_matches('/').trim_end_matches(ROUTE);
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let is_local = host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    Ok((
        format!("{}://{authority}{base}{ROUTE}{query}", uri.scheme_str().unwrap_or_default()),
        is_local,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_is_a_base_or_the_whole_url() {
        let url = |endpoint| completions_url(endpoint).ok();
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
