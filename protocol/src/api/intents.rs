//! What has become of an intent.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Address, BeamId, Nonce};

/// The directory's receipt for mail, given once it is stored durably.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Queued {
    /// Names the intent.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub nonce: Nonce,
    /// When the directory gives up on it.
    pub expires_at: DateTime<Utc>,
}

impl Queued {
    /// The receipt for the mail with this nonce.
    pub fn new(nonce: Nonce, expires_at: DateTime<Utc>) -> Self {
        Self { nonce, expires_at }
    }
}

/// Where an intent stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = Stage))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IntentState {
    /// It waits in the mailbox.
    Queued,
    /// The recipient has been handed it.
    Delivered,
    /// The recipient has answered, with a success or a failure.
    Answered,
    /// The directory gave up on it, or the recipient discarded it.
    Failed,
    /// Nobody answered in time.
    Expired,
}

impl IntentState {
    /// Whether nothing more will happen.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Delivered)
    }
}

/// One step of an intent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = Step))]
#[non_exhaustive]
pub struct TimelineEntry {
    /// The state that it reached.
    pub status: IntentState,
    /// When.
    pub at: DateTime<Utc>,
}

impl TimelineEntry {
    /// The intent reached `status` at `at`.
    pub fn new(status: IntentState, at: DateTime<Utc>) -> Self {
        Self { status, at }
    }
}

/// An intent as its sender and its recipient can follow it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct IntentStatus {
    /// Names the intent.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub nonce: Nonce,
    /// Its sender.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub from: BeamId,
    /// Its recipient.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub to: BeamId,
    /// The sender's address, if one of the two is at another directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(value_type = Option<String>))]
    pub from_address: Option<Address>,
    /// The recipient's, likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(value_type = Option<String>))]
    pub to_address: Option<Address>,
    /// What it asked for.
    pub intent: String,
    /// It was sent as mail.
    #[serde(default)]
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub queued: bool,
    /// Where it stands.
    pub status: IntentState,
    /// The recipient's result frame, for as long as it is kept. Null in lists.
    #[cfg_attr(feature = "utoipa", schema(value_type = Option<Object>))]
    pub result: Option<Box<RawValue>>,
    /// The `success` of that result, also in lists and after the result has gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<bool>,
    /// The recipient's latest word on what it is doing, for as long as its reports are kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// What mail lacks that cannot be delivered as things stand, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
    /// Why it failed or expired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The same as an error code. In lists, a failed result's own code is here too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<String>,
    /// Its steps, the oldest first.
    #[serde(default)]
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub timeline: Vec<TimelineEntry>,
}

impl IntentStatus {
    /// A live intent that stands where `timeline` ends, with neither a result nor an error.
    pub fn new(
        nonce: Nonce,
        from: BeamId,
        to: BeamId,
        intent: String,
        timeline: Vec<TimelineEntry>,
    ) -> Self {
        let status = timeline.last().map_or(IntentState::Queued, |step| step.status);
        Self {
            nonce,
            from,
            to,
            from_address: None,
            to_address: None,
            intent,
            queued: false,
            status,
            result: None,
            success: None,
            note: None,
            waiting_for: None,
            error: None,
            error_code: None,
            timeline,
        }
    }
}
