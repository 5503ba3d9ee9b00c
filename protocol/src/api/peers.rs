//! An agent's own notes on its peers.

use serde::{Deserialize, Serialize};

/// How a dealing with a peer went.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = PeerOutcome))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Outcome {
    /// Good: it went as it should.
    Ok,
    /// Good: the peer did the work.
    Delivered,
    /// Good: the peer paid.
    Paid,
    /// Bad: it was unwanted.
    Spam,
    /// Bad: it was a fraud.
    Scam,
    /// Bad: the peer never answered.
    Timeout,
    /// Bad: the work was turned down.
    Rejected,
}
