//! API keys: the proof for everything that takes no signature.

use std::{fmt, ops::Not, str::FromStr, sync::Arc};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, Scope};

/// A secret shaped `bk_<base64url of the ID>.<random>`. Only [`expose`](Self::expose) shows it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct ApiKey {
    owner: BeamId,
    secret: Arc<str>,
}

impl ApiKey {
    /// The agent that it belongs to.
    pub fn owner(&self) -> &BeamId {
        &self.owner
    }

    /// The key itself.
    pub fn expose(&self) -> &str {
        &self.secret
    }

    /// A session token, which is sent as a key is.
    pub(crate) fn session(owner: &BeamId, token: &str) -> Self {
        Self { owner: owner.clone(), secret: token.into() }
    }
}

impl FromStr for ApiKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let secret = text.trim_start_matches('\u{feff}').trim();
        let owner = owner_of(secret).ok_or_else(|| {
            Error::Invalid("an API key looks like bk_<letters>.<letters>: copy it whole".to_owned())
        })?;
        Ok(Self { owner, secret: secret.into() })
    }
}

impl TryFrom<String> for ApiKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiKey").field("owner", &self.owner).finish_non_exhaustive()
    }
}

fn owner_of(secret: &str) -> Option<BeamId> {
    let (id, random) = secret.strip_prefix("bk_")?.split_once('.')?;
    if random.is_empty() || !random.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    String::from_utf8(URL_SAFE_NO_PAD.decode(id).ok()?).ok()?.parse().ok()
}

/// The kind of API key to ask for.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct ApiKeyOptions {
    scope: Scope,
    shared: bool,
    revoke_others: bool,
    #[serde(skip_serializing_if = "Not::not")]
    delivery_only: bool,
}

impl ApiKeyOptions {
    /// A key of this scope.
    pub fn new(scope: Scope) -> Self {
        Self { scope, ..Self::default() }
    }

    /// A key that sends, receives, reports progress, uploads and beats, and changes nothing about
    /// its agent. This is the kind to put in a URL.
    pub fn delivery_only() -> Self {
        Self { delivery_only: true, ..Self::new(Scope::Run) }
    }

    /// Whether its sockets form a pool.
    pub fn shared(self, shared: bool) -> Self {
        Self { shared, ..self }
    }

    /// Whether every other API key of the agent ends.
    pub fn revoke_others(self, revoke_others: bool) -> Self {
        Self { revoke_others, ..self }
    }
}

/// An API key without its secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ApiKeyInfo {
    /// What to revoke it by.
    pub id: Uuid,
    /// What it may do.
    pub scope: Scope,
    /// Whether it can change nothing about its agent.
    #[serde(default)]
    pub delivery_only: bool,
    /// Whether its sockets form a pool.
    pub shared: bool,
    /// When it was issued.
    pub created_at: DateTime<Utc>,
}

/// An API key that was just issued. The directory cannot show it again.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NewApiKey {
    /// The secret.
    pub api_key: ApiKey,
    /// The rest.
    #[serde(flatten)]
    pub info: ApiKeyInfo,
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "bk_Ym9iQGJlYW0uZGlyZWN0b3J5.secret";

    #[test]
    fn a_key_read_from_a_file_names_its_owner_and_hides_itself() {
        let key: ApiKey = format!("\u{feff}{KEY}\r\n").parse().unwrap();
        assert_eq!((key.owner().as_str(), key.expose()), ("bob@beam.directory", KEY));
        assert!(!format!("{key:?}").contains("secret"));
    }

    #[test]
    fn a_damaged_key_is_refused_without_being_quoted() {
        let error = KEY[1..].parse::<ApiKey>().unwrap_err();
        assert!(!format!("{error} {error:?}").contains("secret"));
    }
}
