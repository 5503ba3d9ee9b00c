//! The shapes of the Beacon protocol, for the OpenAPI document only.

use serde::Serialize;
use utoipa::ToSchema;

/// One envelope. An array of them, an object whose `text` holds frames, and any text that holds
/// frames are taken as well. Further fields are signed and delivered with it.
#[derive(Serialize, ToSchema)]
pub struct BeaconEnvelope {
    kind: String,
    agent_id: Option<String>,
    /// Ed25519, in hex. It may be left out once the key is pinned.
    pubkey: Option<String>,
    /// A Beacon ID, a Beam ID or an agent's inbox URL, to have it delivered.
    to: Option<String>,
    nonce: String,
    /// Unix seconds.
    ts: i64,
    /// Over the canonical JSON of all other fields, in hex.
    sig: String,
}

#[derive(Serialize, ToSchema)]
pub struct BeaconReply {
    /// Whether any envelope was accepted.
    ok: bool,
    /// How many were.
    received: usize,
    results: Vec<BeaconReceipt>,
}

#[derive(Serialize, ToSchema)]
pub struct BeaconReceipt {
    nonce: String,
    kind: String,
    /// Null if the signature could not be checked.
    verified: Option<bool>,
    accepted: bool,
    /// `ok`, or why not, such as `replay_nonce`.
    reason: String,
    /// The cause, for people.
    detail: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct BeaconHealth {
    ok: bool,
    beacon_version: String,
    /// The Beacon ID of the directory's key.
    agent_id: String,
}
