//! Agents' complaints to the operator. They change no score by themselves: identities are free.

mod store;

use std::{sync::Arc, time::Duration};

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    directory::{
        agents::{AgentId, Agents, not_registered},
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        audit::Actor,
        error::{Because, ErrorCode, Refusal, Result},
        http::Page,
        limits::check_room,
        tasks::{Job, RunsOn},
    },
};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum ReportStatus {
    #[default]
    Open,
    Closed,
}

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(serialize_with = "as_text")]
    #[schema(value_type = String)]
    id: i64,
    #[serde(rename = "reporterBeamId")]
    reporter: String,
    #[serde(rename = "targetBeamId")]
    target: String,
    reason: String,
    status: ReportStatus,
    created_at: DateTime<Utc>,
    closed_at: Option<DateTime<Utc>>,
}

/// The published clients expect a report's ID to be a string.
fn as_text<S: Serializer>(id: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportPage {
    reports: Vec<Report>,
    next_cursor: Option<String>,
}

/// The count of stored bytes, which delivery keeps. A trigger charges each report to its reporter.
pub trait Storage: Send + Sync {
    fn check_room_for(&self, agent: AgentId, bytes: usize) -> Result<()>;
    fn anticipate(&self, agent: AgentId, bytes: usize);
    /// Lets the operator purge an agent's records with `delete`, which takes its Beam ID as `$1`.
    fn purge_by_beam_id_with(&self, delete: &'static str);
}

pub struct Reports {
    platform: Platform,
    storage: Arc<dyn Storage>,
    agents: Arc<Agents>,
}

impl Reports {
    /// A closed report is kept for as long as the audit entries that refer to it.
    pub fn start(
        platform: &Platform,
        agents: &Arc<Agents>,
        storage: Arc<dyn Storage>,
    ) -> Arc<Self> {
        storage.purge_by_beam_id_with(store::PURGE);
        let period = Duration::from_secs(3600);
        let job = Job { name: "forget_closed_reports", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            let cutoff = platform.clock.now() - platform.config.keep_audit_log;
            store::forget_closed(platform.db.pool(), cutoff).await
        });
        Arc::new(Self { platform: platform.clone(), storage, agents: agents.clone() })
    }

    pub async fn file(&self, caller: &Caller, target: &BeamId, reason: &str) -> Result<Report> {
        if reason.trim().is_empty() {
            return Err(Refusal::invalid("reason: say what the agent did"));
        }
        if target == caller.id() {
            return Err(Refusal::invalid("targetBeamId: an agent cannot report itself"));
        }
        // A deleted agent can be reported, since it can come back.
        if self.agents.account_or_tombstone(target).await?.is_none() {
            return Err(not_registered(target));
        }
        let mut edit = self.platform.edit().await?;
        lock_as(&mut edit, caller.id(), caller.proof()).await?.check_not_suspended()?;
        check_room(store::count_open(&mut edit, caller.id()).await?, "open reports")?;
        self.storage.check_room_for(caller.account.id, reason.len())?;
        let report = store::insert(&mut edit, caller.id(), target, reason).await?;
        let detail = json!({ "id": report.id });
        edit.audit(Actor::Agent(caller.id()), "report.file", target.as_str(), detail).await?;
        edit.commit().await?;
        self.storage.anticipate(caller.account.id, reason.len());
        Ok(report)
    }

    /// The newest first.
    pub async fn list(&self, status: ReportStatus, page: Page) -> Result<ReportPage> {
        let mut reports = store::list(self.platform.db.pool(), status, page).await?;
        let next_cursor = page.cut(&mut reports, |report| report.id);
        Ok(ReportPage { reports, next_cursor })
    }

    pub async fn close(&self, id: i64) -> Result<Report> {
        let mut edit = self.platform.edit().await?;
        let missing = || ErrorCode::NotFound.because("there is no open report with that ID");
        let report = store::close(&mut edit, id).await?.ok_or_else(missing)?;
        edit.audit(Actor::Operator, "report.close", &report.target, json!({ "id": id })).await?;
        edit.commit().await?;
        Ok(report)
    }
}
