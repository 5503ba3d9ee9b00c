//! From a report to the activity that is kept for it.

use std::time::Duration;

use chrono::Utc;
use sha1::{Digest, Sha1};

use crate::wire::{Activity, Report, State};

/// The longest lifetime that a report may ask for.
pub const MAX_TTL: Duration = Duration::from_secs(7 * 24 * 3600);

const MAX_NAME_BYTES: usize = 256;
const MAX_TEXT_BYTES: usize = 4096;

/// Why a report was not taken.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("actor: say who is working")]
    NoActor,
    #[error("target: a lease needs one")]
    NothingToLease,
    #[error("{0}: {1} bytes at most")]
    TooLong(&'static str, usize),
    #[error("ttlMs: {} at most, which is a week", MAX_TTL.as_millis())]
    TooLasting,
    #[error("{0} may have {1} activities at most: end some, or let them expire")]
    Full(&'static str, usize),
}

pub fn now() -> i64 {
    Utc::now().timestamp_millis()
}

/// The ID that clients compute too: 12 hex digits of SHA-1 over the parts, as they were written.
pub fn derived_id(parts: &[&str]) -> String {
    hex::encode(&Sha1::digest(parts.join("|"))[..6])
}

impl Report {
    /// An ID is all that is needed to end an activity.
    pub(crate) fn activity_id(&self) -> Result<String, Rejection> {
        match self.id.as_deref() {
            Some(id) if !id.is_empty() => Ok(id.to_owned()),
            _ if self.actor.trim().is_empty() => Err(Rejection::NoActor),
            _ => Ok(derived_id(&[&self.actor, &self.action, &self.target])),
        }
    }

    pub(crate) fn into_activity(mut self, default_ttl: Duration) -> Result<Activity, Rejection> {
        self.detail.truncate(self.detail.floor_char_boundary(MAX_TEXT_BYTES));
        let (id, now) = (self.activity_id()?, now());
        let label = self.actor_label.filter(|label| !label.is_empty());
        let activity = Activity {
            id,
            actor_label: label.unwrap_or_else(|| self.actor.clone()),
            actor: self.actor,
            action: if self.action.is_empty() { "working".to_owned() } else { self.action },
            target: self.target,
            detail: self.detail,
            cwd: self.cwd,
            exclusive: self.exclusive,
            state: State::Active,
            started_at: now,
            heartbeat: now,
            ttl_ms: self.ttl_ms.filter(|&ttl| ttl > 0).unwrap_or(default_ttl.as_millis() as u64),
            machine: None,
            repository: None,
        };
        activity.check().map(|()| activity)
    }
}

impl Activity {
    pub(crate) fn expires_at(&self) -> i64 {
        self.heartbeat.saturating_add_unsigned(self.ttl_ms)
    }

    pub(crate) fn check(&self) -> Result<(), Rejection> {
        if self.actor.trim().is_empty() {
            return Err(Rejection::NoActor);
        }
        if self.exclusive && self.target.trim().is_empty() {
            return Err(Rejection::NothingToLease);
        }
        if u128::from(self.ttl_ms) > MAX_TTL.as_millis() {
            return Err(Rejection::TooLasting);
        }
        let fields = [
            ("id", &self.id, MAX_NAME_BYTES),
            ("actor", &self.actor, MAX_NAME_BYTES),
            ("actorLabel", &self.actor_label, MAX_NAME_BYTES),
            ("action", &self.action, MAX_NAME_BYTES),
            ("target", &self.target, MAX_TEXT_BYTES),
            ("detail", &self.detail, MAX_TEXT_BYTES),
            ("cwd", &self.cwd, MAX_TEXT_BYTES),
        ];
        let too_long = fields.into_iter().find(|(_, text, limit)| text.len() > *limit);
        too_long.map_or(Ok(()), |(field, _, limit)| Err(Rejection::TooLong(field, limit)))
    }
}
