//! An intent, seen as a task.

use beam_protocol::{
    Nonce,
    api::{IntentState, IntentStatus},
};
use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    error::{Error, Kind},
    message::{AgentMessage, Part, Role},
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
    /// Why it has no artifact.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<AgentMessage>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    artifact_id: &'static str,
    parts: Vec<Part>,
}

impl Task {
    pub fn new(id: TaskId, intent: &IntentStatus) -> Self {
        Self::without_artifact(id, intent).with_artifact_of(intent)
    }

    pub fn without_artifact(id: TaskId, intent: &IntentStatus) -> Self {
        let mut cause = intent.error.clone();
        let state = match (intent.status, ResultContent::of(intent)) {
            (IntentState::Queued, _) => TaskState::Submitted,
            (IntentState::Delivered, _) => TaskState::Working,
            (IntentState::Answered, Some(result)) if result.success => TaskState::Completed,
            (IntentState::Answered, Some(result)) => {
                cause = result.error.or(result.error_code);
                TaskState::Failed
            }
            // With the result went the knowledge of whether it was a success.
            (IntentState::Answered, None) => {
                cause = Some("the agent answered, and its answer is no longer kept".to_owned());
                TaskState::Completed
            }
            (IntentState::Failed, _)
                if intent.error_code.as_deref() == Some(ErrorCode::Discarded.as_str()) =>
            {
                TaskState::Rejected
            }
            _ => TaskState::Failed,
        };
        let message = cause.map(|cause| AgentMessage {
            task_id: Some(id.0.to_string()),
            ..message_about(&id, vec![Part::Text(cause)])
        });
        let changed_at = intent.timeline.last().map(|step| step.at).unwrap_or_default();
        let status = TaskStatus { state, timestamp: changed_at.trunc_subsecs(3), message };
        Self { context_id: id.context().to_owned(), id, status, artifacts: Vec::new() }
    }

    pub fn with_artifact_of(mut self, intent: &IntentStatus) -> Self {
        if let Some(result) = ResultContent::of(intent).filter(|result| result.success) {
            let parts = Part::all_of(value_or_text(result.payload));
            self.artifacts.push(Artifact { artifact_id: "reply", parts });
        }
        self
    }

    /// Its artifact as a message, if it has one.
    pub fn as_reply(&self) -> Option<AgentMessage> {
        Some(message_about(&self.id, self.artifacts.first()?.parts.clone()))
    }
}

fn message_about(task: &TaskId, parts: Vec<Part>) -> AgentMessage {
    AgentMessage {
        message_id: format!("{}:reply", task.0),
        context_id: task.context().to_owned(),
        task_id: None,
        role: Role::Agent,
        parts,
    }
}
