//! A domain that someone can own.

use std::fmt;

use serde::Deserialize;
use url::{Host, Url};

const RECORD_PREFIX: &str = "_beam-verify.";
const MAX_DNS_NAME: usize = 253;

/// In lower case and punycode, without a final dot.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, sqlx::Type)]
#[serde(try_from = "String")]
#[sqlx(transparent)]
pub struct Domain(String);

impl Domain {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Where its proof is published.
    pub fn record_name(&self) -> String {
        format!("{RECORD_PREFIX}{}", self.0)
    }
}

/// Takes a name as people paste it: `Example.COM.` and `https://example.com/` are `example.com`.
impl TryFrom<String> for Domain {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        const MALFORMED: &str = "expected a domain name such as example.com";
        let text = text.trim();
        let url = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
        let url = Url::parse(&url).ok().filter(|url| url.username().is_empty() && url.is_special());
        let Host::Domain(host) = url.as_ref().and_then(Url::host).ok_or(MALFORMED)? else {
            return Err("an IP address has no DNS records: give a domain name");
        };
        let name = host.strip_suffix('.').unwrap_or(host);
        let name = name.strip_prefix(RECORD_PREFIX).unwrap_or(name);
        if RECORD_PREFIX.len() + name.len() > MAX_DNS_NAME || !name.split('.').all(is_label) {
            return Err(MALFORMED);
        }
        if psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known() && suffix == name) {
            return Err("that is a public suffix, which nobody owns: give a domain under it");
        }
        Ok(Self(name.to_owned()))
    }
}

fn is_label(label: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    (1..=63).contains(&label.len()) && !label.starts_with('-') && label.bytes().all(allowed)
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, &'static str> {
        Domain::try_from(text.to_owned()).map(|domain| domain.0)
    }

    #[test]
    fn names_as_people_paste_them() {
        for text in [" Example.COM. ", "https://example.com/a?b", "_beam-verify.example.com"] {
            assert_eq!(parse(text).unwrap(), "example.com");
        }
        assert_eq!(parse("bücher.example").unwrap(), "xn--bcher-kva.example");
        assert_eq!(parse("corp.internal").unwrap(), "corp.internal");
    }

    #[test]
    fn what_nobody_can_own_is_refused() {
        for text in [
            "",
            "com",
            "co.uk",
            "github.io",
            "192.0.2.1",
            "0x7f.1",
            "[::1]",
            "a..b",
            "*.a.com",
            "me@a.com",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
