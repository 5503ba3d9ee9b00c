//! The parts of a trust score.

use serde::{Deserialize, Serialize};

/// One part of a trust score.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct TrustPart {
    /// From 0 to 1.
    pub value: f64,
    /// What a value of 1 adds to the score.
    pub weight: f64,
}

impl TrustPart {
    /// A part that adds `value` times `weight` to the score.
    pub fn new(value: f64, weight: f64) -> Self {
        Self { value, weight }
    }
}

/// The part of a trust score that signatures earn, with its evidence from 30 days.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct SignaturesPart {
    /// Its value and weight.
    #[serde(flatten)]
    pub part: TrustPart,
    /// How many verified.
    pub succeeded: u64,
    /// How many did not.
    pub failed: u64,
}

impl SignaturesPart {
    /// `part`, with the counts that it was computed from.
    pub fn new(part: TrustPart, succeeded: u64, failed: u64) -> Self {
        Self { part, succeeded, failed }
    }
}
