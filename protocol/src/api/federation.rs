//! Other directories, as this one's operator sees them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Effect;

/// A domain at another directory.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = FederationPeer))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Peer {
    /// What its addresses end in.
    pub domain: String,
    /// What the operator has said of it.
    pub effect: Option<Effect>,
    /// Its directory's pinned URL.
    pub url: Option<String>,
    /// Its directory's pinned key.
    pub key: Option<String>,
    /// Where those two come from.
    pub pinned_by: Option<PinnedBy>,
    /// Another URL or key that DNS shows, and that the pinned key has not signed for.
    pub proposed: Option<ProposedPin>,
    /// Since when DNS has shown no record for it.
    pub record_missing_since: Option<DateTime<Utc>>,
    /// How many mails, results and cancels it has yet to be sent.
    pub waiting: u64,
    /// Since when the oldest of them has waited.
    pub oldest_waiting_at: Option<DateTime<Utc>>,
    /// Why the last request to it failed, until one succeeds.
    pub last_error: Option<String>,
    /// When.
    pub last_error_at: Option<DateTime<Utc>>,
    /// When what waits is tried again.
    pub retry_at: Option<DateTime<Utc>>,
}

/// Who has named a peer's URL and key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PinnedBy {
    /// The domain's TXT record.
    Dns,
    /// The operator, so that DNS is not asked.
    Operator,
}

/// A URL and a key that wait to replace the pinned ones.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ProposedPin {
    /// The URL.
    pub url: String,
    /// The key.
    pub key: String,
    /// Since when DNS has shown them.
    pub since: DateTime<Utc>,
    /// When they are accepted, if it goes on showing them.
    pub accepted_at: DateTime<Utc>,
}
