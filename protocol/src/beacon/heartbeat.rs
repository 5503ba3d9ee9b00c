//! Signs of life, and what their absence means.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Draft, Rejection, fields::Fields};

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

/// What a peer's last heartbeat says of it now.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Pulse {
    /// It has sent none.
    Unknown,
    /// It said that it was stopping, however long ago.
    ShuttingDown,
    /// It was heard within [`Pulse::CONCERNING_AFTER`].
    Healthy,
    /// It was heard within [`Pulse::PRESUMED_DEAD_AFTER`].
    Concerning,
    /// It was heard before that.
    PresumedDead,
}

impl Pulse {
    /// The longest silence of a healthy peer.
    pub const CONCERNING_AFTER: TimeDelta = TimeDelta::seconds(900);

    /// The longest silence of a peer that is thought to be alive.
    pub const PRESUMED_DEAD_AFTER: TimeDelta = TimeDelta::seconds(3600);

    /// Judges a peer by its last status, if any, and the time since that was received.
    pub fn assess(last_status: Option<Status>, age: TimeDelta) -> Self {
        match last_status {
            None => Self::Unknown,
            Some(Status::ShuttingDown) => Self::ShuttingDown,
            Some(_) if age <= Self::CONCERNING_AFTER => Self::Healthy,
            Some(_) if age <= Self::PRESUMED_DEAD_AFTER => Self::Concerning,
            Some(_) => Self::PresumedDead,
        }
    }

    /// Whether the peer went quiet without saying so.
    pub fn is_silent(self) -> bool {
        matches!(self, Self::Concerning | Self::PresumedDead)
    }
}
