//! API keys: `bk_<base64url of the ID>.<random>`. Only their hashes are stored.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

const PREFIX: &str = "bk_";

/// `run` cannot rotate, delete or revoke, nor set webhooks, delegations, orgs or invitations.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Full,
    Run,
}

#[derive(Debug, Clone, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ApiKey {
    pub id: Uuid,
    pub scope: Scope,
    /// Its sockets form a pool.
    pub shared: bool,
    pub created_at: DateTime<Utc>,
    #[serde(skip)]
    pub(super) hash: [u8; 32],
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
    pub(super) fn generate(id: &BeamId, scope: Scope, shared: bool, now: DateTime<Utc>) -> Self {
        let api_key = format!("{PREFIX}{}.{}", URL_SAFE_NO_PAD.encode(id.as_str()), random_token());
        let hash = hash_token(&api_key);
        Self { api_key, key: ApiKey { id: Uuid::new_v4(), scope, shared, created_at: now, hash } }
    }
}

/// Whose key `token` claims to be.
pub(super) fn owner_of(token: &str) -> Option<BeamId> {
    let (id, _) = token.strip_prefix(PREFIX)?.split_once('.')?;
    String::from_utf8(URL_SAFE_NO_PAD.decode(id).ok()?).ok()?.parse().ok()
}

/// 256 random bits that are safe in a URL.
pub fn random_token() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// A fast hash is enough for a secret that is too random to guess.
pub fn hash_token(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
