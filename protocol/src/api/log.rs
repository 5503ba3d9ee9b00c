//! The log of calls, as its lists show it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{IntentState, IntentStatus};
use crate::TraceParent;

/// An intent that was accepted or refused. It has no payload, and nothing of a result but its code.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LoggedIntent {
    /// Who asked whom for what, and how it stands.
    #[serde(flatten)]
    pub status: IntentStatus,
    /// When it was accepted or refused.
    pub at: DateTime<Utc>,
    /// How long it took from then to its end, if it was accepted and has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// It was refused, it failed or expired, or its result is a failure.
    pub failed: bool,
    /// It was never accepted, so its nonce is still free.
    pub refused: bool,
    /// The rules that kept it out, for people. Its sender is not told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_by: Option<String>,
    /// The trace that its sender named.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(value_type = Option<String>))]
    pub traceparent: Option<TraceParent>,
}

impl LoggedIntent {
    /// An intent that was accepted `at` that time.
    pub fn accepted(status: IntentStatus, at: DateTime<Utc>) -> Self {
        let end = status.timeline.last().filter(|step| step.status.is_final());
        Self {
            duration_ms: end.map(|end| (end.at - at).num_milliseconds().max(0).unsigned_abs()),
            failed: end.is_some_and(|end| end.status != IntentState::Answered)
                || status.success == Some(false),
            status,
            at,
            refused: false,
            refused_by: None,
            traceparent: None,
        }
    }

    /// An intent that was refused `at` that time.
    pub fn refused(status: IntentStatus, at: DateTime<Utc>) -> Self {
        Self { duration_ms: None, failed: true, refused: true, ..Self::accepted(status, at) }
    }
}
