//! Lists that come in parts.

use serde::{Deserialize, Serialize};

use crate::RankedBy;

/// One part of a list.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Page<T> {
    /// What is on it.
    // The directory names each list after what it holds.
    #[serde(alias = "agents", alias = "apiKeys", alias = "claims", alias = "delegations")]
    #[serde(alias = "entries", alias = "intents", alias = "keys", alias = "reports")]
    #[serde(alias = "connections", alias = "invitations", alias = "mail", alias = "rules")]
    #[serde(alias = "accords", alias = "comps", alias = "maydays", alias = "peers")]
    pub items: Vec<T>,
    /// Pass it as the cursor to get the next part. `None` on the last.
    pub next_cursor: Option<String>,
    /// What its order goes by, if it answers a [`need`](crate::Search::need).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranked_by: Option<RankedBy>,
}
