//! Where the outside world finds this directory.

use std::{fmt, str::FromStr};

use axum::http::uri::Authority;
use url::Url;

/// An http or https URL, perhaps with a path. It prints without a final slash.
#[derive(Debug, Clone)]
pub struct PublicUrl(Url);

impl PublicUrl {
    /// Its host, and its port unless that is the default.
    pub(crate) fn authority(&self) -> Option<Authority> {
        self.0.authority().parse().ok()
    }

    /// Its origin, as a browser sends it.
    pub(crate) fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// Its origin, with the port spelled out even where it is the default.
    pub(crate) fn origin_with_port(&self) -> String {
        let (host, port) = (self.0.host_str(), self.0.port_or_known_default());
        format!("{}://{}:{}", self.0.scheme(), host.unwrap_or_default(), port.unwrap_or_default())
    }
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_base = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && !url.authority().contains('@')
                && url.query().or(url.fragment()).is_none()
        };
        let url = Url::parse(text).ok().filter(is_base);
        url.map(Self).ok_or("give a URL such as https://beam.example.com, with no user or query")
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_base_for_further_paths_is_taken() {
        let url: PublicUrl = "https://Example.com/beam/".parse().unwrap();
        assert_eq!(url.to_string(), "https://example.com/beam");
        assert_eq!(url.origin_with_port(), "https://example.com:443");
        for text in ["example.com", "ftp://example.com", "http://a:b@example.com", "http://a/?b"] {
            assert!(text.parse::<PublicUrl>().is_err(), "{text}");
        }
    }
}
