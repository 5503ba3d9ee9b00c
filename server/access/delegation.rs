//! One agent's permission for another to speak in its name.

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::pattern::Intents;

/// Delegations that have ended or expired are not shown.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DelegationStatus {
    #[default]
    Active,
}

#[derive(Debug, Clone, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Delegation {
    pub id: Uuid,
    /// Who is spoken for.
    #[serde(rename = "sourceBeamId")]
    #[schema(value_type = String)]
    #[sqlx(try_from = "String")]
    pub source: BeamId,
    /// Who may speak.
    #[serde(rename = "targetBeamId")]
    #[schema(value_type = String)]
    #[sqlx(try_from = "String")]
    pub target: BeamId,
    #[schema(value_type = String)]
    pub scope: Intents,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
    #[sqlx(skip)]
    pub status: DelegationStatus,
}

impl Delegation {
    pub fn permits(&self, speaker: &BeamId, intent: &str, now: DateTime<Utc>) -> bool {
        self.target == *speaker && self.scope.covers(intent) && now < self.expires_at
    }

    pub fn bytes(&self) -> usize {
        const TWO_ADDRESSES: usize = 128;
        size_of::<Self>() + TWO_ADDRESSES + self.scope.bytes()
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn it_holds_for_its_target_and_scope_until_it_expires() {
        let id = |name: &str| format!("{name}@beam.directory").parse::<BeamId>().unwrap();
        let start = DateTime::UNIX_EPOCH;
        let delegation = Delegation {
            id: Uuid::nil(),
            source: id("boss"),
            target: id("aide"),
            scope: serde_json::from_value("book".into()).unwrap(),
            created_at: start,
            expires_at: start + TimeDelta::hours(1),
            status: DelegationStatus::Active,
        };
        assert!(delegation.permits(&id("aide"), "book", start));
        assert!(!delegation.permits(&id("aide"), "pay", start));
        assert!(!delegation.permits(&id("boss"), "book", start));
        assert!(!delegation.permits(&id("aide"), "book", delegation.expires_at));
    }
}
