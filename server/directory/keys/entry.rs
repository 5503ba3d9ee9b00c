//! A key in an agent's history: as it is stored, and as it is shown.

use beam_protocol::{BeamId, PublicKey, api::KeyStatus};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::directory::agents::Account;

#[derive(Debug, sqlx::FromRow)]
pub struct FormerKey {
    pub id: i64,
    #[sqlx(try_from = "String")]
    agent: BeamId,
    /// Not a [`PublicKey`], which is costly to decompress and is not needed to compare.
    public_key: [u8; 32],
    created_at: DateTime<Utc>,
    retired_at: DateTime<Utc>,
    revoked: bool,
}

impl FormerKey {
    pub fn bans(&self, key: &PublicKey) -> bool {
        self.revoked && self.public_key == *key.as_bytes()
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyEntry {
    #[schema(value_type = String)]
    beam_id: BeamId,
    public_key: String,
    status: KeyStatus,
    created_at: DateTime<Utc>,
    retired_at: Option<DateTime<Utc>>,
}

impl KeyEntry {
    pub fn current(account: &Account) -> Self {
        Self {
            beam_id: account.beam_id.clone(),
            public_key: account.public_key.to_string(),
            status: KeyStatus::Active,
            created_at: account.key_created_at,
            retired_at: None,
        }
    }
}

impl From<&FormerKey> for KeyEntry {
    fn from(key: &FormerKey) -> Self {
        Self {
            beam_id: key.agent.clone(),
            public_key: PublicKey::spell(&key.public_key).to_string(),
            status: if key.revoked { KeyStatus::Revoked } else { KeyStatus::Rotated },
            created_at: key.created_at,
            retired_at: Some(key.retired_at),
        }
    }
}
