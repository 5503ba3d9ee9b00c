//! A key in an agent's history: as it is stored, and as it is shown.

use beam_federation::RemoteKey;
use beam_protocol::{
    BeamId, PublicKey,
    api::{KeyStatus, Successor},
};
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::types::Json;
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
    successor: Option<Json<Successor>>,
}

impl FormerKey {
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.successor.as_ref().map_or(0, |word| word.text.len())
    }

    pub fn if_made_by(&self, moment: DateTime<Utc>) -> Option<PublicKey> {
        self.public_key.as_slice().try_into().ok().filter(|_| self.created_at <= moment)
    }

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
    /// Its own word for the next key, if it signed its rotation.
    #[serde(skip_serializing_if = "Option::is_none")]
    successor: Option<Successor>,
}

impl KeyEntry {
    /// An entry of an agent at another directory, under its `stand_in`.
    pub fn from_remote(stand_in: BeamId, key: RemoteKey) -> Self {
        let RemoteKey { public_key, status, created_at, retired_at, successor } = key;
        Self {
            beam_id: stand_in,
            public_key: public_key.to_string(),
            status,
            created_at,
            retired_at,
            successor,
        }
    }

    pub fn into_remote(self) -> Option<RemoteKey> {
        let Self { public_key, status, created_at, retired_at, successor, .. } = self;
        Some(RemoteKey {
            public_key: public_key.parse().ok()?,
            status,
            created_at,
            retired_at,
            successor,
        })
    }

    pub fn current(account: &Account) -> Self {
        Self {
            beam_id: account.beam_id.clone(),
            public_key: account.public_key.to_string(),
            status: KeyStatus::Active,
            created_at: account.key_created_at,
            retired_at: None,
            successor: None,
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
            successor: key.successor.clone().map(|Json(word)| word),
        }
    }
}
