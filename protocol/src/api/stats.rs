//! What a directory says about its size.

use serde::{Deserialize, Serialize};

/// A directory in figures.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stats {
    /// How many agents are registered.
    pub total_agents: u64,
    /// How many have a verified domain.
    pub verified_agents: u64,
    /// How many hold a proven socket.
    pub connected_agents: u64,
    /// How many a socket, a poll or a webhook reaches.
    #[serde(default)]
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub reachable_agents: u64,
    /// Counts of those that a search finds.
    #[serde(default)]
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub listed: ListedCounts,
    /// How many intents have been accepted.
    pub intents_processed: u64,
    /// The server's version.
    pub version: String,
}

/// Counts of the agents that are neither unlisted nor suspended.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ListedCounts {
    /// How many there are.
    pub agents: u64,
    /// How many have a verified domain.
    pub verified: u64,
    /// How many a socket, a poll or a webhook reaches.
    pub reachable: u64,
}
