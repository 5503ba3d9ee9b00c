//! The budget of open connections, and whose each one is.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use beam_protocol::BeamId;
use parking_lot::Mutex;

use crate::platform::{
    Platform,
    budget::{Allowance, Budget, Charge, Holder, Need, Share, Terms},
    error::{ErrorCode, Refusal, Result},
    limits::Address,
};

const DEFAULT_UNPROVEN_PER_ADDRESS: usize = 1024;
/// Room for an agent's 1,000 sockets and 1,000 polls, and as many requests again.
const MAX_PER_AGENT: usize = 4096;
/// All agents may be behind one address, so it gets nine tenths of an empty node.
const ADDRESS: Share =
    Share::of_free(9.0, "this address has its share of the node's connections: close some");
const AGENT: Share =
    Share::of_free(3.0, "this agent has its share of the node's connections: close some");
const UNPROVEN: Share =
    Share::of_free(3.0, "too many connections without proof from one address: close some");

pub(super) struct ConnectionCaps {
    platform: Platform,
    budget: Arc<Budget>,
    agent: Share,
    unproven: Share,
}

impl ConnectionCaps {
    pub(super) fn new(platform: &Platform) -> Arc<Self> {
        let config = &platform.config;
        let cap = |cap| if config.rate_limits { cap } else { usize::MAX };
        let max_unproven = config.max_unproven_per_address.map(|count| count as usize);
        let max_unproven = max_unproven.unwrap_or(cap(DEFAULT_UNPROVEN_PER_ADDRESS));
        let budget = Budget::new(Terms {
            name: "connections",
            limit: config.max_connections as usize,
            floor: 16,
            full: Refusal::unavailable(
                "this node has all the connections that it takes: try again",
            ),
            over_share: ErrorCode::RateLimited,
        });
        Arc::new(Self {
            platform: platform.clone(),
            budget,
            agent: Share { at_most: cap(MAX_PER_AGENT), ..AGENT },
            unproven: Share { at_most: max_unproven, ..UNPROVEN },
        })
    }

    /// The connection is nobody's until it is marked.
    pub(super) fn admit(self: &Arc<Self>) -> Result<Arc<Connection>> {
        let place = self.budget.allowance([]).charge(1, Need::New)?;
        metrics::gauge!("beam_connections").increment(1);
        let (caps, place) = (self.clone(), Mutex::new(place));
        let head_buffer = Mutex::new(self.platform.memory.of_node().empty_charge());
        Ok(Arc::new(Connection {
            caps,
            place,
            head_buffer,
            has_unread_body: AtomicBool::new(false),
        }))
    }
}

/// One open TCP connection. A socket keeps it after the upgrade.
pub struct Connection {
    caps: Arc<ConnectionCaps>,
    place: Mutex<Charge>,
    /// What large heads have added to its buffer, paid for by whoever has the connection.
    head_buffer: Mutex<Charge>,
    has_unread_body: AtomicBool,
}

impl Connection {
    /// Counts it among those from `ip` that have shown no proof, if there is room.
    pub fn mark_unproven(&self, ip: IpAddr) -> Result<()> {
        let unproven = self.caps.unproven.held_by(("unproven", Address::from(ip)));
        self.assign([unproven, address(ip)], self.caps.platform.memory.of_strangers(ip.into()))
    }

    /// Counts it among those of `agent`, if there is room.
    pub fn mark_proven(&self, ip: IpAddr, agent: &BeamId) -> Result<()> {
        let memory = self.caps.platform.memory.of_agent(agent, Some(ip.into()));
        self.assign([self.caps.agent.held_by(("agent", agent)), address(ip)], memory)
    }

    /// A proxy's connection carries many clients, and belongs to each while its request lasts.
    pub(super) fn lend_to(&self, client: IpAddr) -> Result<()> {
        self.assign([address(client)], self.caps.platform.memory.of_strangers(client.into()))
    }

    pub(super) fn take_back(&self) {
        // With no holder, there is no share to exceed.
        let _ = self.assign([], self.caps.platform.memory.of_node());
    }

    pub(super) fn hold_head_buffer(&self, bytes: usize) -> Result<()> {
        self.head_buffer.lock().resize(bytes, Need::New)
    }

    pub(super) fn has_unread_body(&self) -> bool {
        self.has_unread_body.load(Relaxed)
    }

    pub(super) fn set_unread_body(&self, unread: bool) {
        self.has_unread_body.store(unread, Relaxed);
    }

    fn assign<const N: usize>(&self, holders: [Holder; N], memory: Allowance) -> Result<()> {
        self.place.lock().transfer(self.caps.budget.allowance(holders), Need::New)?;
        self.head_buffer.lock().transfer(memory, Need::Unavoidable)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        metrics::gauge!("beam_connections").decrement(1);
    }
}

fn address(ip: IpAddr) -> Holder {
    ADDRESS.held_by(("address", Address::from(ip)))
}
