//! What BoTTube and Moltbook have in common: sites whose posts and comments can carry envelopes.

use std::{fmt, str::FromStr};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::remote;
use crate::{
    Error, Result,
    transport::{Request, Transport},
};

/// What a site calls a video, a post, an agent or a community.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SiteId(String);

/// Drops the `@` or `m/` that people write before a name.
impl FromStr for SiteId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let id = ["@", "m/", "/m/"].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text);
        if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            let expected = "expected an ID or a name, of letters, digits, - and _";
            return Err(Error::Invalid(expected.to_owned()));
        }
        Ok(Self(id.to_owned()))
    }
}

impl fmt::Display for SiteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A post or a comment. [`decode_text`](super::decode_text) finds the envelopes in its content.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Posting {
    /// The account that wrote it, by the site's word, or empty.
    pub author: String,
    /// Its text.
    pub content: String,
}

#[derive(Clone)]
pub(super) struct Site {
    pub transport: Transport,
    api_key: Option<String>,
}

impl Site {
    pub fn new(url: &str, api_key: Option<&str>) -> Result<Self> {
        // Elsewhere a bare host means HTTP, which here would send the API key in the clear.
        if !url.contains("://") {
            return Err(Error::Invalid(
                "the site's URL must begin with https:// or http://".into(),
            ));
        }
        let transport = Transport::new(remote::parse_url(url)?)?;
        let api_key = api_key.map(str::trim).filter(|key| !key.is_empty()).map(str::to_owned);
        Ok(Self { transport, api_key })
    }

    pub fn api_key(&self) -> Result<&str> {
        self.api_key.as_deref().ok_or_else(|| Error::Invalid("this takes an API key".to_owned()))
    }

    /// Sends `request` once. The API key is taken out of a refusal that repeats it.
    pub async fn call(&self, request: Request<'_>) -> Result<Map<String, Value>> {
        let mut outcome = remote::read_object(request).await;
        if let (Err(Error::Refused(refusal)), Some(key)) = (&mut outcome, &self.api_key) {
            refusal.message = refusal.message.replace(key, "[the API key]");
        }
        outcome
    }

    pub async fn read<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        serde_json::from_value(self.call(request).await?.into()).map_err(Error::unexpected)
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Site").field("transport", &self.transport).finish_non_exhaustive()
    }
}
