//! What a directory stores for its agents.

use serde::{Deserialize, Serialize};

use crate::BeamId;

/// An agent, and the bytes that are charged to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StorageHolder {
    /// Its address.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub beam_id: BeamId,
    /// The mail that it sent and that still waits, the results and the progress that it wrote, and
    /// its records. In a list of files, its files.
    pub bytes: u64,
    /// The part of `bytes` that is results.
    pub result_bytes: u64,
}

impl StorageHolder {
    /// An agent that holds `bytes`, of which `result_bytes` are results.
    pub fn new(beam_id: BeamId, bytes: u64, result_bytes: u64) -> Self {
        Self { beam_id, bytes, result_bytes }
    }
}
