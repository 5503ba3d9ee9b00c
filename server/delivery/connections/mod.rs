//! The sockets and polls through which agents can be reached, here or on another node.

mod agent;
mod outbox;

use std::{
    collections::{HashMap, HashSet},
    iter,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::BeamId;
pub use outbox::{Outbox, OutboxEvent, Outgoing, Reservation, recipient_left};
use parking_lot::Mutex;
use rand::seq::IteratorRandom;

use self::agent::AgentConnections;
use super::{
    cluster::{Cluster, Notice, Reach, ReceiveMode},
    route::{Nodes, Route},
};
use crate::{
    directory::agents::{ConnectedAgents, Connectivity},
    platform::{
        Platform,
        changes::Change,
        error::{Because, ErrorCode, Result},
    },
};

/// Anyone may ask who is connected, and listing them takes the lock that delivery needs. So a
/// list of more agents than this is reused for a while.
const SHORT_LIST: usize = 1000;
const LIST_REUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Local {
    by_agent: HashMap<BeamId, AgentConnections>,
    /// How many agents have a receiving socket.
    connected: usize,
}

type LastList = Mutex<Option<(Arc<HashSet<BeamId>>, Instant)>>;

pub struct Connections {
    platform: Platform,
    pub(super) cluster: Arc<Cluster>,
    local: Mutex<Local>,
    last_list: LastList,
    last_list_with_polls: LastList,
}

impl Connections {
    /// Comes before the rest of delivery, because the directory shows who is connected.
    pub async fn start(platform: &Platform) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            platform: platform.clone(),
            cluster: Cluster::connect(platform).await?,
            local: Mutex::default(),
            last_list: Mutex::default(),
            last_list_with_polls: Mutex::default(),
        }))
    }

    /// Has sockets and polls check their proof whenever their account changes. The caches that
    /// they check against must have subscribed before.
    pub(super) fn reauth_on_changes(self: &Arc<Self>) {
        let connections = Arc::downgrade(self);
        self.platform.changes.subscribe(move |change| {
            let Some(connections) = connections.upgrade() else { return };
            let reauth = |of: &AgentConnections| of.outboxes().for_each(|it| it.request_reauth());
            match change {
                Change::Account(id) => {
                    connections.local.lock().by_agent.get(id).into_iter().for_each(reauth)
                }
                Change::Everything => connections.local.lock().by_agent.values().for_each(reauth),
                _ => {}
            }
        });
    }

    pub(super) fn add_unproven(&self, agent: &BeamId, socket: &Arc<Outbox>) {
        self.change(agent, |own| own.unproven.push(socket.clone()));
    }

    /// Makes `socket` one that intents go to.
    pub(super) fn add_receiving(
        &self,
        agent: &BeamId,
        socket: &Arc<Outbox>,
        shared: bool,
        assumed: bool,
    ) {
        // The new socket must be the newest, whatever the other nodes' clocks say.
        let elsewhere = self.cluster.reaches(agent).iter().map(|(_, reach)| reach.mode.since).max();
        let now = self.platform.clock.now().timestamp_micros();
        self.change(agent, |own| {
            let since = now.max(elsewhere.unwrap_or_default().max(own.reach().mode.since) + 1);
            if socket.is_open() {
                own.add_receiving(socket, ReceiveMode { shared, assumed, since });
            }
        });
    }

    pub(super) fn drain(&self, agent: &BeamId, socket: &Arc<Outbox>) {
        self.change(agent, |own| own.drain(socket));
    }

    pub(super) fn add_poll(&self, agent: &BeamId, poll: &Arc<Outbox>) {
        self.change(agent, |own| own.poll = Some(poll.clone()));
    }

    /// Closes the agent's sockets here that a newer one on another node displaces.
    pub(super) fn yield_to(&self, agent: &BeamId, newer: ReceiveMode) {
        if self.local_reach(agent).sockets > 0 {
            self.change(agent, |own| own.yield_to(newer));
        }
    }

    /// Closes `outbox`, and returns what it never handed over.
    pub(super) fn remove(&self, agent: &BeamId, outbox: &Arc<Outbox>) -> Vec<Outgoing> {
        self.change(agent, |own| own.remove(outbox));
        outbox.close()
    }

    /// The route to one of the agent's sockets, else to its poll. `None` if it has neither.
    pub(super) fn find(
        &self,
        agent: &BeamId,
        frame_size: usize,
        nodes: Nodes,
    ) -> Result<Option<Route>> {
        let elsewhere = match nodes {
            Nodes::All => self.cluster.reaches(agent),
            Nodes::ThisOnly => Vec::new(),
        };
        let mut local = self.local.lock();
        let mut none = AgentConnections::default();
        let own = local.by_agent.get_mut(agent).unwrap_or(&mut none);
        let here = own.reach();
        let with_sockets = || {
            let all = elsewhere.iter().map(|&(node, reach)| (Some(node), reach));
            all.chain([(None, here)]).filter(|(_, reach)| reach.sockets > 0)
        };
        let modes = with_sockets().map(|(_, reach)| reach.mode);
        let Some(newest) = modes.max_by_key(|mode| mode.since) else {
            let polled_elsewhere = elsewhere.iter().find(|(_, reach)| reach.polling);
            let polled_elsewhere = polled_elsewhere.map(|&(node, _)| Route::Node(node));
            return Ok(own.poll.clone().map(Route::Poll).or(polled_elsewhere));
        };

        // A displaced socket on a node that has died stays on the roster until its lease ends.
        let current = || with_sockets().filter(|(_, reach)| !newest.displaces(reach.mode));
        let fitting = current().filter(|(_, reach)| reach.max_frame >= frame_size);
        let sockets = fitting.flat_map(|(node, reach)| iter::repeat_n(node, reach.sockets));
        let other_node =
            if elsewhere.is_empty() { None } else { sockets.choose(&mut rand::rng()).flatten() };
        let route = other_node.map(Route::Node).or_else(|| own.pick(frame_size).map(Route::Socket));
        route.map(Some).ok_or_else(|| {
            let most = current().map(|(_, reach)| reach.max_frame).max().unwrap_or_default();
            ErrorCode::TooLargeForRecipient.because(format!(
                "this frame has {frame_size} bytes, and the socket of {agent} takes {most}: send \
                 less, or have it connect with a larger `maxFrame`"
            ))
        })
    }

    /// Sends `message` to a socket of `agent`, if it has one with room.
    pub(super) fn push(&self, agent: &BeamId, message: String, nodes: Nodes) {
        if let Ok(Some(Route::Node(node))) = self.find(agent, 0, nodes) {
            return self.cluster.tell(node, Notice::Push { agent: agent.clone(), message });
        }
        if let Some(socket) = self.local_socket(agent, 0) {
            socket.offer(message);
        }
    }

    /// Sends `message` to each socket on this node that may have one of the agent's tasks.
    pub(super) fn push_to_local_sockets(&self, agent: &BeamId, message: &str) {
        let sockets = self
            .local
            .lock()
            .by_agent
            .get(agent)
            .map(|own| [&own.receiving[..], &own.draining].concat());
        sockets.iter().flatten().for_each(|socket| socket.offer(message.to_owned()));
    }

    /// The socket on this node whose turn it is, among those that take a frame of this size.
    pub(super) fn local_socket(&self, agent: &BeamId, frame_size: usize) -> Option<Arc<Outbox>> {
        self.local.lock().by_agent.get_mut(agent)?.pick(frame_size)
    }

    /// The socket on this node that takes the largest frames.
    pub(super) fn widest_local_socket(&self, agent: &BeamId) -> Option<Arc<Outbox>> {
        let local = self.local.lock();
        local.by_agent.get(agent)?.receiving.iter().max_by_key(|socket| socket.max_frame).cloned()
    }

    pub(super) fn local_reach(&self, agent: &BeamId) -> Reach {
        self.local.lock().by_agent.get(agent).map(AgentConnections::reach).unwrap_or_default()
    }

    /// What the agent holds on each node, this one included.
    pub(super) fn reaches(&self, agent: &BeamId) -> impl Iterator<Item = Reach> + use<> {
        let elsewhere = self.cluster.reaches(agent).into_iter().map(|(_, reach)| reach);
        elsewhere.chain([self.local_reach(agent)])
    }

    /// The agents with any socket or poll on this node.
    pub(super) fn local_agents(&self) -> Vec<BeamId> {
        self.local.lock().by_agent.keys().cloned().collect()
    }

    /// The agents that are `wanted` for what they hold on some node.
    fn list_those(&self, last_list: &LastList, wanted: fn(&Reach) -> bool) -> Arc<HashSet<BeamId>> {
        let mut last_list = last_list.lock();
        if let Some((agents, _)) = last_list.as_ref().filter(|(_, at)| at.elapsed() < LIST_REUSE) {
            return agents.clone();
        }
        let mut agents = self.cluster.agents_with(wanted);
        let local = self.local.lock();
        let here = local.by_agent.iter().filter(|(_, own)| wanted(&own.reach()));
        let here: Vec<_> = here.map(|(id, _)| id.clone()).collect();
        drop(local);
        agents.extend(here);
        let agents = Arc::new(agents);
        *last_list = (agents.len() > SHORT_LIST).then(|| (agents.clone(), Instant::now()));
        agents
    }

    fn change(&self, agent: &BeamId, change: impl FnOnce(&mut AgentConnections)) {
        let mut local = self.local.lock();
        let own = local.by_agent.entry(agent.clone()).or_default();
        let was_connected = !own.receiving.is_empty();
        change(own);
        let is_connected = !own.receiving.is_empty();
        if own.outboxes().next().is_none() {
            local.by_agent.remove(agent);
        }
        local.connected = local.connected + usize::from(is_connected) - usize::from(was_connected);
        metrics::gauge!("beam_connected_agents").set(local.connected as f64);
        drop(local);
        self.cluster.reach_changed(agent);
    }
}

impl ConnectedAgents for Connections {
    fn connectivity(&self, id: &BeamId) -> Connectivity {
        let [mut connected, mut proven, mut unproven, mut polling] = [false; 4];
        for reach in self.reaches(id) {
            connected |= reach.sockets > 0;
            proven |= reach.sockets > 0 && !reach.mode.assumed;
            unproven |= reach.unproven;
            polling |= reach.polling;
        }
        Connectivity { connected, unproven_socket: (unproven || connected) && !proven, polling }
    }

    fn list(&self) -> Arc<HashSet<BeamId>> {
        self.list_those(&self.last_list, |reach| reach.sockets > 0)
    }

    fn list_with_polls(&self) -> Arc<HashSet<BeamId>> {
        self.list_those(&self.last_list_with_polls, |reach| reach.sockets > 0 || reach.polling)
    }

    fn count(&self) -> usize {
        if self.cluster.has_peers() { self.list().len() } else { self.local.lock().connected }
    }
}
