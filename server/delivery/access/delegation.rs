//! One agent's permission for another to speak in its name.

use beam_protocol::{BeamId, api};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::pattern::IntentPattern;

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Delegation {
    pub id: Uuid,
    /// Who is spoken for.
    #[sqlx(try_from = "String")]
    pub source: BeamId,
    /// Who may speak.
    #[sqlx(try_from = "String")]
    pub target: BeamId,
    pub scope: IntentPattern,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

/// A delegation as the API and the audit log show it.
#[derive(Serialize, ToSchema)]
#[schema(as = Delegation)]
pub struct DelegationView {
    #[serde(flatten)]
    delegation: api::Delegation,
    status: DelegationStatus,
}

/// Delegations that have ended or expired are not shown.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum DelegationStatus {
    Active,
}

impl Delegation {
    pub fn view(&self) -> DelegationView {
        let (source, target) = (self.source.clone(), self.target.clone());
        let (scope, term) = (self.scope.as_str().to_owned(), self.created_at..self.expires_at);
        let delegation = api::Delegation::new(self.id, source, target, scope, term);
        DelegationView { delegation, status: DelegationStatus::Active }
    }

    pub fn permits(&self, speaker: &BeamId, intent: &str, now: DateTime<Utc>) -> bool {
        self.target == *speaker && self.scope.covers(intent) && now < self.expires_at
    }

    pub fn bytes(&self) -> usize {
        const TWO_ADDRESSES: usize = 128;
        size_of::<Self>() + TWO_ADDRESSES + self.scope.as_str().len()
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
        };
        assert!(delegation.permits(&id("aide"), "book", start));
        assert!(!delegation.permits(&id("aide"), "pay", start));
        assert!(!delegation.permits(&id("boss"), "book", start));
        assert!(!delegation.permits(&id("aide"), "book", delegation.expires_at));
    }
}
