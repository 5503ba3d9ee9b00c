//! Who can be reached right now, here or on another node.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::BeamId;
use parking_lot::Mutex;

use super::{Line, Outgoing, seats::Seats};
use crate::{
    agents::{Connectivity, Presence},
    cluster::{Cluster, NodeId, Reach, Seating},
    platform::{
        Platform,
        changes::Change,
        error::{Code, Result},
    },
};

/// Anyone may ask who is connected, and listing them holds up delivery. A long list is reused.
const SMALL_CENSUS: usize = 1000;
const CENSUS_REUSE: Duration = Duration::from_secs(2);

/// Where an agent takes a frame.
pub enum Contact {
    Line(Arc<Line>),
    Node(NodeId),
}

#[derive(Default)]
struct Board {
    seats: HashMap<BeamId, Seats>,
    /// How many agents have a seated socket.
    connected: usize,
}

pub struct Switchboard {
    platform: Platform,
    cluster: Arc<Cluster>,
    board: Mutex<Board>,
    census: Mutex<Option<(Arc<[BeamId]>, Instant)>>,
}

impl Switchboard {
    pub fn new(platform: &Platform, cluster: &Arc<Cluster>) -> Arc<Self> {
        Arc::new(Self {
            platform: platform.clone(),
            cluster: cluster.clone(),
            board: Mutex::default(),
            census: Mutex::default(),
        })
    }

    /// Has lines check their proof whenever an account changes. The caches that they check against
    /// must have subscribed before.
    pub fn doubt_on_changes(self: &Arc<Self>) {
        let switchboard = Arc::downgrade(self);
        self.platform.changes.subscribe(move |change| {
            let Some(switchboard) = switchboard.upgrade() else { return };
            let doubt = |seats: &Seats| seats.lines().for_each(|line| line.doubt());
            match change {
                Change::Account(id) => {
                    switchboard.board.lock().seats.get(id).into_iter().for_each(doubt)
                }
                Change::Everything => switchboard.board.lock().seats.values().for_each(doubt),
                _ => {}
            }
        });
    }

    pub fn add_bare(&self, agent: &BeamId, line: &Arc<Line>) {
        self.change(agent, |seats| seats.bare.push(line.clone()));
    }

    /// Makes `line` a socket that intents go to.
    pub fn seat(&self, agent: &BeamId, line: &Arc<Line>, shared: bool, assumed: bool) {
        // Newer than every socket that is known, whatever the other nodes' clocks say.
        let elsewhere =
            self.cluster.reaches(agent).iter().map(|(_, reach)| reach.seating.since).max();
        let now = self.platform.clock.now().timestamp_micros();
        self.change(agent, |seats| {
            let since = now.max(elsewhere.unwrap_or_default().max(seats.reach().seating.since) + 1);
            if line.is_open() {
                seats.seat(line, Seating { shared, assumed, since });
            }
        });
    }

    pub fn seat_poll(&self, agent: &BeamId, line: &Arc<Line>) {
        self.change(agent, |seats| seats.poll = Some(line.clone()));
    }

    /// Lets a socket that another node has seated displace the older ones here.
    pub fn yield_to(&self, agent: &BeamId, newer: Seating) {
        if self.local_reach(agent).sockets > 0 {
            self.change(agent, |seats| seats.yield_to(newer));
        }
    }

    /// Closes `line`, and returns what it never handed over.
    pub fn remove(&self, agent: &BeamId, line: &Arc<Line>) -> Vec<Outgoing> {
        self.change(agent, |seats| seats.remove(line));
        line.close()
    }

    /// A socket if the agent has any, else its poll. `None` if it has neither.
    pub fn find(
        &self,
        agent: &BeamId,
        frame_size: usize,
        other_nodes: bool,
    ) -> Result<Option<Contact>> {
        let elsewhere = if other_nodes { self.cluster.reaches(agent) } else { Vec::new() };
        let mut board = self.board.lock();
        let mut nobody = Seats::default();
        let seats = board.seats.get_mut(agent).unwrap_or(&mut nobody);
        let here = seats.reach();
        let places =
            || elsewhere.iter().map(|&(node, reach)| (Some(node), reach)).chain([(None, here)]);
        let Some(newest) = places()
            .filter(|(_, reach)| reach.sockets > 0)
            .map(|(_, reach)| reach.seating)
            .max_by_key(|seating| seating.since)
        else {
            let polled_elsewhere = elsewhere.iter().find(|(_, reach)| reach.polling);
            return Ok(seats
                .poll
                .clone()
                .map(Contact::Line)
                .or(polled_elsewhere.map(|&(node, _)| Contact::Node(node))));
        };

        // A displaced socket on a node that has died stays on the roster until its lease ends.
        let current =
            || places().filter(|(_, reach)| reach.sockets > 0 && !newest.displaces(reach.seating));
        let fitting = || current().filter(|(_, reach)| reach.max_frame >= frame_size);
        let sockets =
            || fitting().flat_map(|(node, reach)| std::iter::repeat_n(node, reach.sockets));
        let chosen = if elsewhere.is_empty() {
            None
        } else {
            rand::seq::IteratorRandom::choose(sockets(), &mut rand::rng()).flatten()
        };
        let contact =
            chosen.map(Contact::Node).or_else(|| seats.pick(frame_size).map(Contact::Line));
        contact.map(Some).ok_or_else(|| {
            let most = current().map(|(_, reach)| reach.max_frame).max().unwrap_or_default();
            Code::TooLargeForRecipient.because(format!(
                "this frame has {frame_size} bytes, and the socket of {agent} takes {most}: send less, or have it connect with a larger `maxFrame`"
            ))
        })
    }

    /// The next socket on this node that takes a frame of this size.
    pub fn local_socket(&self, agent: &BeamId, frame_size: usize) -> Option<Arc<Line>> {
        self.board.lock().seats.get_mut(agent)?.pick(frame_size)
    }

    pub fn local_reach(&self, agent: &BeamId) -> Reach {
        self.board.lock().seats.get(agent).map(Seats::reach).unwrap_or_default()
    }

    /// What the agent holds on each node, this one included.
    pub fn reaches(&self, agent: &BeamId) -> impl Iterator<Item = Reach> + use<> {
        let elsewhere = self.cluster.reaches(agent).into_iter().map(|(_, reach)| reach);
        elsewhere.chain([self.local_reach(agent)])
    }

    /// The agents with any line on this node.
    pub fn local_agents(&self) -> Vec<BeamId> {
        self.board.lock().seats.keys().cloned().collect()
    }

    fn seated_agents(&self) -> Vec<BeamId> {
        let board = self.board.lock();
        board
            .seats
            .iter()
            .filter(|(_, seats)| !seats.seated.is_empty())
            .map(|(id, _)| id.clone())
            .collect()
    }

    fn change(&self, agent: &BeamId, change: impl FnOnce(&mut Seats)) {
        let mut board = self.board.lock();
        let seats = board.seats.entry(agent.clone()).or_default();
        let was_connected = !seats.seated.is_empty();
        change(seats);
        let is_connected = !seats.seated.is_empty();
        if seats.lines().next().is_none() {
            board.seats.remove(agent);
        }
        board.connected = board.connected + usize::from(is_connected) - usize::from(was_connected);
        metrics::gauge!("beam_connected_agents").set(board.connected as f64);
        drop(board);
        self.cluster.reach_changed(agent);
    }
}

impl Presence for Switchboard {
    fn of(&self, id: &BeamId) -> Connectivity {
        let (mut connected, mut proven, mut bare) = (false, false, false);
        for reach in self.reaches(id) {
            connected |= reach.sockets > 0;
            proven |= reach.sockets > 0 && !reach.seating.assumed;
            bare |= reach.bare;
        }
        Connectivity { connected, unproven_socket: (bare || connected) && !proven }
    }

    fn connected_agents(&self) -> Arc<[BeamId]> {
        let mut census = self.census.lock();
        if let Some((agents, _)) =
            census.as_ref().filter(|(_, taken)| taken.elapsed() < CENSUS_REUSE)
        {
            return agents.clone();
        }
        let mut agents = self.cluster.connected_agents();
        agents.extend(self.seated_agents());
        let agents: Arc<[BeamId]> = agents.into_iter().collect();
        *census = (agents.len() > SMALL_CENSUS).then(|| (agents.clone(), Instant::now()));
        agents
    }

    fn connected_count(&self) -> usize {
        if self.cluster.has_peers() {
            self.connected_agents().len()
        } else {
            self.board.lock().connected
        }
    }
}
