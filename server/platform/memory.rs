//! How `BEAM_MAX_MEMORY` is divided: a fixed part for each cache and for webhooks, and a budget
//! for everything that callers make the node hold.

use std::sync::Arc;

use beam_protocol::BeamId;

use super::{
    budget::{Allowance, Budget, Holder, Share, Terms},
    config::Config,
    error::{ErrorCode, Refusal},
    limits::Address,
};

const ADDRESS: Share = Share::of_free(
    1.0 / 5.0,
    "this address has its share of the node's memory in use: finish requests and read replies",
);
const AGENT: Share = Share::of_free(
    1.0 / 14.0,
    "this agent has its share of the node's memory in use: finish requests and read replies",
);
/// Less than their address has, which leaves room for the agents behind the same proxy.
const STRANGERS: Share = Share::of_free(
    1.0 / 14.0,
    "requests without an API key from this address have their share of the node's memory in \
     use: finish some, or send a key",
);
const PEER: Share = Share::of_free(
    1.0 / 14.0,
    "this peer has its share of the node's memory in use: try again shortly",
);
const ALL_PEERS: Share = Share::of_free(
    1.0 / 3.0,
    "other directories have their share of the node's memory in use: try again shortly",
);
/// Enough for one message of the largest size, in the copies that handling it takes.
const FLOOR_BYTES: usize = 2 << 20;

/// In 128ths of the whole. Eight small caches, two large ones and the other parts make 118, and
/// the rest is for work that finishes past the callers' limit.
#[derive(Debug, Clone, Copy)]
#[repr(usize)]
pub enum Part {
    SmallCache = 1,
    LargeCache = 5,
    KnowledgeIndexes = 6,
    WebhookPosts = 8,
    Callers = 86,
}

pub struct Memory {
    whole: usize,
    callers: Arc<Budget>,
    has_shares: bool,
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        let whole = usize::try_from(config.max_memory.as_u64()).unwrap_or(usize::MAX);
        let callers = Budget::new(Terms {
            name: "memory",
            limit: part_of(whole, Part::Callers),
            floor: FLOOR_BYTES,
            full: Refusal::unavailable("this node has no memory to spare: try again shortly"),
            over_share: ErrorCode::RateLimited,
        });
        Self { whole, callers, has_shares: config.rate_limits }
    }

    pub fn bytes_for(&self, part: Part) -> usize {
        part_of(self.whole, part)
    }

    pub fn callers(&self) -> &Budget {
        &self.callers
    }

    /// For what no one caller is behind.
    pub fn of_node(&self) -> Allowance {
        self.callers.allowance([])
    }

    pub fn of_address(&self, address: Address) -> Allowance {
        self.of([address_holder(address)])
    }

    /// For the callers at `address` who have not shown who they are.
    pub fn of_strangers(&self, address: Address) -> Allowance {
        self.of([STRANGERS.held_by(("strangers", address)), address_holder(address)])
    }

    /// There is no `address` for what has come through another node.
    pub fn of_agent(&self, agent: &BeamId, address: Option<Address>) -> Allowance {
        let agent = AGENT.held_by(("agent", agent));
        match address {
            Some(address) => self.of([agent, address_holder(address)]),
            None => self.of([agent]),
        }
    }

    /// For the directories of one registrable domain.
    pub fn of_peer(&self, site: &str) -> Allowance {
        self.of([PEER.held_by(("peer", site)), ALL_PEERS.held_by("peers")])
    }

    fn of<const N: usize>(&self, holders: [Holder; N]) -> Allowance {
        if self.has_shares { self.callers.allowance(holders) } else { self.of_node() }
    }
}

fn part_of(whole: usize, part: Part) -> usize {
    whole / 128 * part as usize
}

fn address_holder(address: Address) -> Holder {
    ADDRESS.held_by(("address", address))
}

/// The most that the values in `json` take once they are parsed, beside their text. A few
/// kilobytes of brackets become megabytes of maps and lists.
pub fn parsed_bytes(json: &[u8]) -> usize {
    const MAP_BYTES: usize = 640;
    const LIST_BYTES: usize = 224;
    const ITEM_BYTES: usize = 112;

    let (mut bytes, mut in_string, mut rest) = (0, false, json.iter());
    while let Some(byte) = rest.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = rest.next(),
            // An empty map or list takes only its place as an item.
            (b'{' | b'[', false) if matches!(rest.as_slice(), [b'}' | b']', ..]) => {}
            (b'{', false) => bytes += MAP_BYTES,
            (b'[', false) => bytes += LIST_BYTES,
            (b',', false) => bytes += ITEM_BYTES,
            _ => {}
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_cost_only_outside_strings() {
        assert_eq!(parsed_bytes(br#"["{\"[,\\"]"#), parsed_bytes(b"[0]"));
        assert!(parsed_bytes(br#"["\\",{}]"#) > parsed_bytes(b"[{}]"));
    }
}
