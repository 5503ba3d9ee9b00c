//! The states of an agent.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::{BeamId, PublicKey};

/// Whether searches find an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Visibility {
    /// They do.
    Public,
    /// It is found by its ID only.
    Unlisted,
}

/// How an intent would get to an agent now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReachableBy {
    /// It holds a socket.
    Socket,
    /// It is asking for its inbox, or has just done so.
    Poll,
    /// It has a webhook, whose last post did not fail.
    Webhook,
}

/// What a search by need has gone by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RankedBy {
    /// The words that the need and the profiles have in common.
    Words,
    /// Those, and how alike a model finds them.
    Meaning,
}

/// What a heartbeat announces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[cfg_attr(
    feature = "sqlx",
    derive(sqlx::Type),
    sqlx(type_name = "text", rename_all = "snake_case")
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentStatus {
    /// All is well.
    #[default]
    Alive,
    /// It works, but badly.
    Degraded,
    /// It is about to stop.
    ShuttingDown,
}

/// What an agent's heartbeats say about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Liveness {
    /// It was heard from in the last 15 minutes.
    Healthy,
    /// It has been silent for longer.
    Concerning,
    /// It has been silent for an hour.
    PresumedDead,
    /// It announced that it is stopping.
    ShuttingDown,
    /// It has never sent one.
    #[serde(other)]
    Unknown,
}

impl Liveness {
    /// The silence after which an agent is [`Concerning`](Self::Concerning).
    pub const CONCERNING_AFTER: TimeDelta = TimeDelta::minutes(15);

    /// The silence after which an agent is [`PresumedDead`](Self::PresumedDead).
    pub const PRESUMED_DEAD_AFTER: TimeDelta = TimeDelta::hours(1);

    /// Judges an agent by the time since its last heartbeat, and by what that announced.
    pub fn after(silence: Option<TimeDelta>, status: Option<AgentStatus>) -> Self {
        match silence {
            None => Self::Unknown,
            Some(_) if status == Some(AgentStatus::ShuttingDown) => Self::ShuttingDown,
            Some(silence) if silence >= Self::PRESUMED_DEAD_AFTER => Self::PresumedDead,
            Some(silence) if silence >= Self::CONCERNING_AFTER => Self::Concerning,
            Some(_) => Self::Healthy,
        }
    }
}

/// A change of key that has taken effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rotation {
    /// The agent.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub beam_id: BeamId,
    /// Its key now.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub public_key: PublicKey,
    /// Its key before.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub previous_key: PublicKey,
    /// When it changed.
    pub rotated_at: DateTime<Utc>,
}

impl Rotation {
    /// The agent went from `previous_key` to `public_key` at `rotated_at`.
    pub fn new(
        beam_id: BeamId,
        previous_key: PublicKey,
        public_key: PublicKey,
        rotated_at: DateTime<Utc>,
    ) -> Self {
        Self { beam_id, public_key, previous_key, rotated_at }
    }
}

/// What the signatures of a key are worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum KeyStatus {
    /// The agent signs with it now.
    Active,
    /// It signs nothing new, and what it signed stands.
    Rotated,
    /// It is compromised: believe nothing that it signed.
    Revoked,
}
