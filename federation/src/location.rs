//! Where a domain's directory is, and the TXT record that says so.

use std::{fmt, str::FromStr, sync::Arc};

use beam_protocol::{AddressDomain, KeyError, PublicKey};
use serde::{Deserialize, Serialize};
use url::Url;

/// With it, a record fits in the 255 bytes of one string in DNS.
const MAX_URL_BYTES: usize = 170;

/// Why a text is no record, or no directory's URL.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LocationError {
    /// It is some other record.
    #[error("it does not begin with v=beam1")]
    Version,
    /// It has the named tag not at all, or twice.
    #[error("it needs exactly one `{0}`")]
    Tag(&'static str),
    /// The URL is of no use.
    #[error(
        "give a URL such as https://beam.example.com, with no user, query or `;`, and of up to \
         {MAX_URL_BYTES} characters"
    )]
    Url,
    /// The key is of no use.
    #[error("its key is no good: {0}")]
    Key(#[from] KeyError),
}

/// A directory's public URL, without a final slash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct DirectoryUrl(Arc<str>);

impl DirectoryUrl {
    /// The URL.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Where the directory takes requests, and gives its introduction.
    pub fn endpoint(&self) -> String {
        format!("{}/federation", self.0)
    }
}

impl FromStr for DirectoryUrl {
    type Err = LocationError;

    fn from_str(text: &str) -> Result<Self, LocationError> {
        let is_base = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && !url.authority().contains('@')
                && url.query().or(url.fragment()).is_none()
                && !url.as_str().contains(';')
                && url.as_str().len() <= MAX_URL_BYTES
        };
        let url = Url::parse(text).ok().filter(is_base).ok_or(LocationError::Url)?;
        Ok(Self(url.as_str().trim_end_matches('/').into()))
    }
}

impl TryFrom<String> for DirectoryUrl {
    type Error = LocationError;

    fn try_from(text: String) -> Result<Self, LocationError> {
        text.parse()
    }
}

impl fmt::Display for DirectoryUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A directory's URL and federation key. It prints as the value of the TXT record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// Where it is.
    pub url: DirectoryUrl,
    /// What it signs with.
    pub key: PublicKey,
}

impl Location {
    /// The name of the TXT record that has the location of the directory of `domain`.
    pub fn record_name(domain: &AddressDomain) -> String {
        format!("_beam.{domain}")
    }
}

/// Unknown tags are ignored, so that a later version can add some.
impl FromStr for Location {
    type Err = LocationError;

    fn from_str(record: &str) -> Result<Self, LocationError> {
        let tags = record.split(';').filter_map(|tag| tag.split_once('='));
        // Some providers' forms store a semicolon with a backslash before it.
        let tags = tags.map(|(name, value)| (name.trim(), value.trim_end_matches('\\').trim()));
        if tags.clone().next() != Some(("v", "beam1")) {
            return Err(LocationError::Version);
        }
        let only = |wanted: &'static str| {
            let mut values = tags.clone().filter(|(name, _)| *name == wanted);
            match (values.next(), values.next()) {
                (Some((_, value)), None) => Ok(value),
                _ => Err(LocationError::Tag(wanted)),
            }
        };
        Ok(Self { url: only("url")?.parse()?, key: only("key")?.parse()? })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v=beam1; url={}; key={}", self.url, self.key)
    }
}

#[cfg(test)]
mod tests {
    use beam_protocol::SecretKey;

    use super::*;

    #[test]
    fn a_record_is_read_as_people_paste_it() {
        let key = SecretKey::from_seed(&[1; 32]).public_key();
        let location = Location { url: "https://beam.quay.example".parse().unwrap(), key };
        for record in [
            location.to_string(),
            format!("v=beam1;url=HTTPS://Beam.Quay.example:443/;key={key};"),
            format!(r"v = beam1\; key={key}\; later=1\; url=https://beam.quay.example"),
        ] {
            assert_eq!(record.parse(), Ok(location.clone()), "{record}");
        }
    }

    #[test]
    fn a_record_that_could_mean_two_things_is_refused() {
        let key = SecretKey::from_seed(&[1; 32]).public_key();
        let read = |tags: &str| format!("v=beam1; key={key}; {tags}").parse::<Location>();
        assert_eq!(
            read("url=https://a.example; url=https://b.example"),
            Err(LocationError::Tag("url"))
        );
        assert_eq!(read("url=https://a.example@b.example"), Err(LocationError::Url));
        assert_eq!(read("url=https://a.example/admin?x="), Err(LocationError::Url));
        assert_eq!("v=spf1 -all".parse::<Location>(), Err(LocationError::Version));
    }
}
