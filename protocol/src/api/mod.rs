//! The types of a directory's REST API that are the same for the server and for its clients.
//!
//! Where the two need different things, each keeps a type of its own: the server reads a row or
//! checks a request, and the client holds a secret or shows only what it could verify.
//!
//! The features `utoipa` and `sqlx` add what a server needs to document and to store them.

mod access;
mod agents;
mod error_code;
mod federation;
mod files;
mod intents;
mod keys;
mod log;
mod members;
mod peers;
mod progress;
mod stats;
mod storage;
mod trust;

pub use access::{Delegation, Effect, Rule, Scope};
pub use agents::{AgentStatus, KeyStatus, Liveness, RankedBy, ReachableBy, Rotation, Visibility};
pub use error_code::ErrorCode;
pub use federation::{Peer, PinnedBy, ProposedPin};
pub use files::StoredFile;
pub use intents::{IntentState, IntentStatus, Queued, TimelineEntry};
pub use keys::{EncryptionKey, Successor};
pub use log::LoggedIntent;
pub use members::OrgAgent;
pub use peers::Outcome;
pub use progress::{ProgressEvent, ProgressReceipt, ProgressReport};
pub use stats::{ListedCounts, Stats};
pub use storage::StorageHolder;
pub use trust::{SignaturesPart, TrustPart};
