//! Several nodes on one Postgres and a real NATS.

mod delivery;
mod failures;
mod notices;

use crate::support::{Agent, Caller, Directory, Nats, eventually};

struct Pair {
    east: Directory,
    west: Directory,
    nats: Nats,
}

impl Pair {
    async fn start() -> Self {
        let nats = Nats::start().await;
        let east = Directory::with_flags(&[&nats.flag(), "--shutdown-grace=1"]).await;
        Self { west: east.second_node(&[]).await.unwrap(), east, nats }
    }

    /// Alice calls the east node, and Bob the west one.
    async fn agents(&self) -> [Agent; 2] {
        [self.east.agent("alice").await, self.west.agent("bob").await]
    }
}

/// Waits until `node` shows `agent` as connected, or as not.
async fn seen(node: &Caller, agent: &Agent, connected: bool) {
    let shown = async || agent.at(node).record().await["connected"] == connected;
    eventually("the other node knows", shown).await;
}
