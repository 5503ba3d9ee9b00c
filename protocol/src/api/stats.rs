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
    /// How many of them a search finds: those that are neither unlisted nor suspended.
    #[serde(default)]
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub listed_agents: u64,
    /// How many have a verified domain.
    pub verified_agents: u64,
    /// How many hold a proven socket.
    pub connected_agents: u64,
    /// How many a socket, a poll or a webhook reaches.
    #[serde(default)]
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub reachable_agents: u64,
    /// How many intents have been accepted.
    pub intents_processed: u64,
    /// The server's version.
    pub version: String,
}
