//! The web sites whose pages may call this directory.

use std::str::FromStr;

use super::public_url::PublicUrl;

/// A list of origins, such as `https://app.example.com`.
#[derive(Debug, Clone, Default)]
pub struct Origins(Vec<PublicUrl>);

impl Origins {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &PublicUrl> {
        self.0.iter()
    }
}

impl FromStr for Origins {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let origin = |text: &str| {
            let url = text.parse().ok().filter(|url: &PublicUrl| url.to_string() == url.origin());
            url.filter(|_| !text.contains('*')).ok_or_else(|| {
                format!(
                    "{text:?} is no origin: name each one, such as https://app.example.com, with \
                     no path and no *"
                )
            })
        };
        let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
        entries.map(origin).collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_spelled_as_a_browser_sends_them() {
        let origins: Origins =
            "https://App.Example.com:443/, http://localhost:5173".parse().unwrap();
        let spelled: Vec<_> = origins.iter().map(PublicUrl::origin).collect();
        assert_eq!(spelled, ["https://app.example.com", "http://localhost:5173"]);
        for text in ["*", "https://*.example.com", "example.com", "https://example.com/app", "null"]
        {
            assert!(text.parse::<Origins>().is_err(), "{text}");
        }
    }
}
