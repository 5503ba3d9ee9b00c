//! The parts of a directory's REST API that both the server and its clients need.
//!
//! The features `utoipa` and `sqlx` add what a server needs to document and to store them.

mod access;
mod agents;
mod error_code;
mod intents;
mod peers;
mod storage;

pub use access::{Delegation, Effect, Rule, Scope};
pub use agents::{AgentStatus, Liveness, Rotation, Visibility};
pub use error_code::ErrorCode;
pub use intents::{IntentState, IntentStatus, Queued, TimelineEntry};
pub use peers::Outcome;
pub use storage::StorageHolder;
