//! A directory's URL as people write it.

use std::str::FromStr;

use url::Url;

use crate::{ApiKey, Error};

#[derive(Debug)]
pub(super) struct Address {
    /// Holds no secret, so it may be shown.
    pub base: Url,
    pub api_key: Option<ApiKey>,
}

impl FromStr for Address {
    type Err = Error;

    /// Errors do not quote `text`, which may hold a key.
    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |why: &str| {
            Error::Invalid(format!("a directory's URL looks like http://127.0.0.1:3100: {why}"))
        };
        let text = text.trim_start_matches('\u{feff}').trim();
        let scheme = if text.contains("://") { "" } else { "http://" };
        let mut base =
            Url::parse(&format!("{scheme}{text}")).map_err(|why| invalid(&why.to_string()))?;
        if !matches!(base.scheme(), "http" | "https") {
            return Err(invalid("it must begin with http:// or https://"));
        }
        if base.authority().contains('@') || base.query().or(base.fragment()).is_some() {
            return Err(invalid("it takes no user name, query or fragment"));
        }
        let path = base.path().trim_end_matches('/').to_owned();
        let (prefix, api_key) = match path.split_once("/k/") {
            Some((prefix, key)) => (prefix, Some(key.parse()?)),
            None => (path.as_str(), None),
        };
        base.set_path(prefix);
        Ok(Self { base, api_key })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "bk_Ym9iQGJlYW0uZGlyZWN0b3J5.secret";

    #[test]
    fn untidy_urls_mean_the_tidy_one() {
        for text in ["localhost:3100", " http://localhost:3100//\r\n", "HTTP://LocalHost:3100"] {
            assert_eq!(text.parse::<Address>().unwrap().base.as_str(), "http://localhost:3100/");
        }
    }

    #[test]
    fn the_key_is_taken_off_and_a_proxys_prefix_stays() {
        let address: Address = format!("https://localhost/beam/k/{KEY}/").parse().unwrap();
        assert_eq!(address.base.as_str(), "https://localhost/beam");
        assert_eq!(address.api_key.unwrap().expose(), KEY);
    }

    #[test]
    fn refusals_never_quote_the_key() {
        for start in ["ftp://localhost/k/", "http://:0/k/", "localhost?apiKey=", "localhost/k/x"] {
            let error = format!("{start}{KEY}").parse::<Address>().unwrap_err();
            assert!(!error.to_string().contains("secret"), "{error}");
        }
    }
}
