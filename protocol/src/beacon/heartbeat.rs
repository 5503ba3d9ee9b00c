//! Signs of life.

use serde::{Deserialize, Serialize};

use super::{Draft, Rejection, fields::Fields};
use crate::api::AgentStatus;

/// How an agent says it is doing.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Status {
    /// It is well.
    #[default]
    Alive,
    /// It works, but not well.
    Degraded,
    /// It is stopping on purpose.
    ShuttingDown,
}

impl From<Status> for AgentStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Alive => Self::Alive,
            Status::Degraded => Self::Degraded,
            Status::ShuttingDown => Self::ShuttingDown,
        }
    }
}

/// An envelope of kind `heartbeat`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Heartbeat {
    /// The agent's display name, or empty.
    pub name: String,
    /// How it is doing.
    pub status: Status,
    /// The sender's own count of its beats, or 0.
    pub beat_count: u64,
    /// How many seconds it has been running, or 0.
    pub uptime_s: u64,
}

impl Heartbeat {
    /// The envelope's `kind`.
    pub const KIND: &str = "heartbeat";

    pub(super) fn read(fields: Fields<'_, '_>) -> Result<Self, Rejection> {
        Ok(Self {
            name: fields.text("name")?,
            status: fields
                .parsed("status", "alive, degraded or shutting_down")?
                .unwrap_or_default(),
            beat_count: fields.count("beat_count")?,
            uptime_s: fields.count("uptime_s")?,
        })
    }
}

impl From<Heartbeat> for Draft {
    fn from(beat: Heartbeat) -> Self {
        Self::new(Heartbeat::KIND)
            .with("name", beat.name)
            .with("status", beat.status.to_string())
            .with("beat_count", beat.beat_count)
            .with("uptime_s", beat.uptime_s)
    }
}
