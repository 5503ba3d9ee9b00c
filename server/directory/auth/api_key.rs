//! API keys: `bk_<base64url of the ID>.<random>`. Only their hashes are stored.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use beam_protocol::{BeamId, api::Scope};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Powers;

const PREFIX: &str = "bk_";

#[derive(Debug, Clone, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ApiKey {
    pub id: Uuid,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub powers: Powers,
    /// Its sockets form a pool.
    pub shared: bool,
    pub created_at: DateTime<Utc>,
    #[serde(skip)]
    pub(super) hash: [u8; 32],
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyRequest {
    /// `full` unless given.
    pub scope: Option<Scope>,
    /// Let it send, receive, report progress, upload and beat, and change nothing. Its scope is `run`.
    #[serde(alias = "delivery_only")]
    pub delivery_only: Option<bool>,
    /// Pool the sockets of this key.
    pub shared: Option<bool>,
    /// End every other API key of the agent, and its session tokens.
    #[serde(alias = "revoke_others")]
    pub revoke_others: Option<bool>,
}

/// A key with its secret, which is shown this once.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewApiKey {
    pub api_key: String,
    #[serde(flatten)]
    pub key: ApiKey,
}

impl NewApiKey {
    pub(super) fn generate(id: &BeamId, powers: Powers, shared: bool, now: DateTime<Utc>) -> Self {
        let api_key = spell(id, &random_token());
        let hash = hash_token(&api_key);
        Self { api_key, key: ApiKey { id: Uuid::new_v4(), powers, shared, created_at: now, hash } }
    }
}

/// The text of an API key or a session token.
pub(super) fn spell(owner: &BeamId, secret: &str) -> String {
    format!("{PREFIX}{}.{secret}", URL_SAFE_NO_PAD.encode(owner.as_str()))
}

/// Whose key or session token `token` claims to be, and its secret part.
pub(super) fn split(token: &str) -> Option<(BeamId, &str)> {
    let (owner, secret) = token.strip_prefix(PREFIX)?.split_once('.')?;
    Some((String::from_utf8(URL_SAFE_NO_PAD.decode(owner).ok()?).ok()?.parse().ok()?, secret))
}

/// 256 random bits that are safe in a URL.
pub fn random_token() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// A fast hash is enough for a secret that is too random to guess.
pub fn hash_token(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
