//! The record of who changed what. An entry commits with the change that it describes.

use std::{
    fmt::{self, Display},
    time::Duration,
};

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    Platform,
    changes::Edit,
    database::{Pool, sweep},
    error::Result,
    http::Page,
    tasks::{Job, RunsOn},
};

/// How many entries are kept of one actor doing one thing to one subject. An agent that repeats a
/// change without end fills no disk, and pushes out no entry about anything else.
const MAX_ALIKE: i64 = 1000;

/// Who made a change.
#[derive(Debug, Clone, Copy)]
pub enum Actor<'a> {
    Agent(&'a BeamId),
    Operator,
    /// The directory itself, as when a domain's record is found or lost.
    Directory,
    /// A caller who showed no proof.
    Anonymous,
}

impl Display for Actor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent(id) => id.fmt(f),
            Self::Operator => f.write_str("operator"),
            Self::Directory => f.write_str("directory"),
            Self::Anonymous => f.write_str("anonymous"),
        }
    }
}

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime<Utc>,
    /// A Beam ID, `operator`, `directory` or `anonymous`.
    pub actor: String,
    /// Such as `key.rotate`.
    pub action: String,
    /// The Beam ID or the org that was changed.
    pub subject: String,
    #[schema(value_type = Object)]
    pub detail: Value,
}

impl Edit<'_> {
    /// `detail` must hold no secret.
    pub async fn audit(
        &mut self,
        actor: Actor<'_>,
        action: &str,
        subject: &str,
        detail: Value,
    ) -> Result<()> {
        sqlx::query(
            "WITH surplus AS (
                 DELETE FROM audit_log WHERE id = ANY(ARRAY(
                     SELECT id FROM audit_log WHERE subject = $4 AND actor = $2 AND action = $3
                     ORDER BY id DESC OFFSET $6 - 1 LIMIT 10)))
             INSERT INTO audit_log (at, actor, action, subject, detail) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(self.now)
        .bind(actor.to_string())
        .bind(action)
        .bind(subject)
        .bind(detail)
.bind(MAX_ALIKE)
        .execute(&mut **self)
        .await?;
        Ok(())
    }

    /// Audits and announces a change that an agent made to its own account.
    pub async fn audit_own(&mut self, agent: &BeamId, action: &str, detail: Value) -> Result<()> {
        self.touch(agent);
        self.audit(Actor::Agent(agent), action, agent.as_str(), detail).await
    }
}

/// The newest first.
pub async fn list(pool: &Pool, subject: Option<&str>, page: Page) -> Result<Vec<AuditEntry>> {
    let entries = sqlx::query_as(
        "SELECT * FROM audit_log WHERE id < $1 AND ($2::text IS NULL OR subject = $2)
         ORDER BY id DESC LIMIT $3",
    );
    Ok(entries.bind(page.before).bind(subject).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub fn start_retention(platform: &Platform) {
    let period = Duration::from_secs(3600);
    let job = Job { name: "forget_audit_entries", period, runs_on: RunsOn::OneNode };
    job.start(platform, platform, |platform| async move {
        let delete =
            "DELETE FROM audit_log WHERE id IN (SELECT id FROM audit_log WHERE at < $1 LIMIT $2)";
        let cutoff = platform.clock.now() - platform.config.keep_audit_log;
        sweep(platform.db.pool(), delete, cutoff).await
    });
}
