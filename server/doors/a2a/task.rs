//! An intent, seen as a task.

use std::fmt::Display;

use beam_protocol::{
    Nonce,
    api::{IntentState, IntentStatus},
};
use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    error::{Error, Kind},
    message::{AgentMessage, Role},
    part::Part,
};
use crate::{
    delivery::{ResultContent, value_or_text},
    platform::error::ErrorCode,
};

/// What a nonce has room for, next to the prefix and a random part.
const MAX_CONTEXT_CHARS: usize = 90;

/// The intent's nonce, `a2a:{random}:{context}`. The context is in it because the ledger keeps no
/// payload.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct TaskId(Nonce);

impl TaskId {
    pub const PREFIX: &'static str = "a2a:";

    /// A new task, in a new context unless one is given.
    pub fn new(context: Option<&str>) -> Result<Self, Error> {
        let context = context.map_or_else(|| Uuid::new_v4().to_string(), str::to_owned);
        let nonce = format!("{}{}:{context}", Self::PREFIX, Uuid::new_v4().simple()).parse().ok();
        nonce.filter(|_| context.len() <= MAX_CONTEXT_CHARS).map(Self).ok_or_else(|| {
            Kind::InvalidParams.because(format_args!(
                "message.contextId may have up to {MAX_CONTEXT_CHARS} of the characters A-Z, a-z, \
                 0-9, _ . : and -"
            ))
        })
    }

    pub fn from_nonce(nonce: Nonce) -> Option<Self> {
        Some(Self(nonce)).filter(|id| id.0.as_str().starts_with(Self::PREFIX))
    }

    pub fn nonce(&self) -> &Nonce {
        &self.0
    }

    pub fn context(&self) -> &str {
        self.0.as_str().splitn(3, ':').nth(2).unwrap_or_default()
    }

    /// A message that goes with a status. `label` sets it apart from the task's other messages.
    pub fn status_message(&self, label: impl Display, parts: Vec<Part>) -> AgentMessage {
        AgentMessage {
            message_id: format!("{}:{label}", self.0),
            context_id: self.context().to_owned(),
            task_id: Some(self.0.to_string()),
            role: Role::Agent,
            parts,
        }
    }
}

/// All of A2A's states, since a caller may filter by any.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskState {
    #[serde(rename = "TASK_STATE_UNSPECIFIED")]
    Unspecified,
    #[serde(rename = "TASK_STATE_SUBMITTED")]
    Submitted,
    #[serde(rename = "TASK_STATE_WORKING")]
    Working,
    #[serde(rename = "TASK_STATE_COMPLETED")]
    Completed,
    #[serde(rename = "TASK_STATE_FAILED")]
    Failed,
    #[serde(rename = "TASK_STATE_REJECTED")]
    Rejected,
    #[serde(rename = "TASK_STATE_CANCELED")]
    Canceled,
    #[serde(rename = "TASK_STATE_INPUT_REQUIRED")]
    InputRequired,
    #[serde(rename = "TASK_STATE_AUTH_REQUIRED")]
    AuthRequired,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: TaskId,
    pub context_id: String,
    pub status: TaskStatus,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
}

#[derive(Debug, Serialize)]
pub struct TaskStatus {
    pub state: TaskState,
    pub timestamp: DateTime<Utc>,
    /// What the agent is doing, or why there is no artifact.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<AgentMessage>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    artifact_id: &'static str,
    pub parts: Vec<Part>,
}

impl TaskStatus {
    pub fn new(state: TaskState, at: DateTime<Utc>, message: Option<AgentMessage>) -> Self {
        Self { state, timestamp: at.trunc_subsecs(3), message }
    }
}

impl Artifact {
    /// A task's only artifact.
    pub fn reply(parts: Vec<Part>) -> Self {
        Self { artifact_id: "reply", parts }
    }
}

impl Task {
    pub fn new(id: TaskId, intent: &IntentStatus) -> Self {
        Self::without_artifact(id, intent).with_artifact_of(intent)
    }

    /// The task as it was when `intent` was accepted.
    pub fn submitted(id: TaskId, intent: &IntentStatus) -> Self {
        let accepted_at = intent.timeline.first().map(|step| step.at).unwrap_or_default();
        Self::with_status(id, TaskStatus::new(TaskState::Submitted, accepted_at, None))
    }

    pub fn without_artifact(id: TaskId, intent: &IntentStatus) -> Self {
        let (state, remark) = state_of(intent);
        let label = if intent.status.is_final() { "reply" } else { "note" };
        let message = remark.map(|remark| id.status_message(label, vec![Part::Text(remark)]));
        let changed_at = intent.timeline.last().map(|step| step.at).unwrap_or_default();
        Self::with_status(id, TaskStatus::new(state, changed_at, message))
    }

    fn with_status(id: TaskId, status: TaskStatus) -> Self {
        Self { context_id: id.context().to_owned(), id, status, artifacts: Vec::new() }
    }

    pub fn with_artifact_of(mut self, intent: &IntentStatus) -> Self {
        if let Some(result) = ResultContent::of(intent).filter(|result| result.success) {
            self.artifacts.push(Artifact::reply(Part::all_of(value_or_text(result.payload))));
        }
        self
    }

    /// Its artifact as a message, if it is completed.
    pub fn as_reply(&self) -> Option<AgentMessage> {
        let artifact =
            self.artifacts.first().filter(|_| self.status.state == TaskState::Completed)?;
        let message = self.id.status_message("reply", artifact.parts.clone());
        Some(AgentMessage { task_id: None, ..message })
    }
}

/// The state, and what there is to say about it.
fn state_of(intent: &IntentStatus) -> (TaskState, Option<String>) {
    let ended_by = |code: ErrorCode| intent.error_code.as_deref() == Some(code.as_str());
    match (intent.status, ResultContent::of(intent)) {
        (IntentState::Queued, _) => (
            TaskState::Submitted,
            intent.waiting_for.as_ref().map(|it| format!("waiting for {it}")),
        ),
        (IntentState::Delivered, _) => (TaskState::Working, intent.note.clone()),
        (IntentState::Answered, Some(result)) if result.success => (TaskState::Completed, None),
        (IntentState::Answered, Some(result)) => {
            (TaskState::Failed, result.error.or(result.error_code))
        }
        (IntentState::Answered, None) => {
            let failed = intent.success == Some(false);
            let remark = "the agent answered, and its answer is no longer kept".to_owned();
            (if failed { TaskState::Failed } else { TaskState::Completed }, Some(remark))
        }
        _ if ended_by(ErrorCode::Discarded) => (TaskState::Rejected, intent.error.clone()),
        _ if ended_by(ErrorCode::Canceled) => (TaskState::Canceled, intent.error.clone()),
        _ => (TaskState::Failed, intent.error.clone()),
    }
}
