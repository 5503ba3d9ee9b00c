//! What an agent holds on one node. Nodes of different releases exchange these, so their JSON names
//! are fixed.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// How many sockets intents may go to.
    pub sockets: usize,
    /// The largest frame that any of them takes.
    pub max_frame: usize,
    /// The mode of the newest of them.
    #[serde(rename = "seating")]
    pub mode: ReceiveMode,
    pub polling: bool,
    /// It has a socket that is handed nothing.
    #[serde(rename = "bare")]
    pub unproven: bool,
}

impl Reach {
    pub fn is_empty(&self) -> bool {
        self.sockets == 0 && !self.polling && !self.unproven
    }
}

/// How a socket receives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceiveMode {
    pub shared: bool,
    /// Let in without proof, by `--allow-unproven`.
    pub assumed: bool,
    /// Orders an agent's sockets across nodes. Roughly microseconds since 1970.
    pub since: i64,
}

impl ReceiveMode {
    /// Sockets without proof never share a pool with proven ones.
    pub fn displaces(self, other: Self) -> bool {
        let pooled = self.shared && other.shared && self.assumed == other.assumed;
        self.since > other.since && !pooled
    }
}
