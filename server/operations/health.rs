//! The health check, for images that have no HTTP client but this binary.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use url::{Host, Url};

/// Just under the five seconds that the image's health check allows.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Deserialize)]
struct Readiness {
    status: Option<String>,
    error: Option<String>,
}

/// Succeeds if the node at `base_url` takes new work.
pub async fn check_health(base_url: &str) -> Result<()> {
    let url = url_at(base_url, "/ready")?;
    crate::platform::tls::install_provider();
    // A container is often given a proxy for the outside world, where this node is not.
    let mut http = reqwest::Client::builder().no_proxy().timeout(PATIENCE);
    if url.scheme() == "http" {
        // Loading the system's roots would be most of the work.
        http = http.tls_certs_only([]);
    }
    let reply = http.build()?.get(url.clone()).send().await.map_err(reqwest::Error::without_url);
    let reply = reply.with_context(|| format!("no directory answers at {url}"))?;
    let code = reply.status();
    match reply.json().await {
        Ok(Readiness { status: Some(status), .. }) if code.is_success() && status == "ok" => Ok(()),
        Ok(Readiness { error: Some(cause), .. }) => bail!("{url} answered {code}: {cause}"),
        _ => bail!("{url} answered {code}, and not as a directory does"),
    }
}

/// A node that listens on every address is asked on loopback.
pub(super) fn url_at(base_url: &str, path: &str) -> Result<Url> {
    let mut url = Url::parse(&format!("{}{path}", base_url.trim_end_matches('/')))?;
    let loopback = match url.host() {
        Some(Host::Ipv4(ip)) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.to_string(),
        Some(Host::Ipv6(ip)) if ip.is_unspecified() => format!("[{}]", Ipv6Addr::LOCALHOST),
        _ => return Ok(url),
    };
    url.set_host(Some(&loopback))?;
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_means_loopback() {
        let asked = |base| url_at(base, "/ready").unwrap().to_string();
        assert_eq!(asked("http://0.0.0.0:3100/"), "http://127.0.0.1:3100/ready");
        assert_eq!(asked("http://[::]:3100"), "http://[::1]:3100/ready");
        assert_eq!(asked("https://beam.test/prefix"), "https://beam.test/prefix/ready");
    }
}
