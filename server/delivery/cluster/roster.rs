//! This node's copy of who is connected to the others.
//!
//! Each node numbers its reports. A gap means that the copy may be wrong, and it is replaced when
//! that node next sends a full report. A node that falls silent loses its lease, and its agents with it.

use std::{collections::HashMap, time::Duration};

use beam_protocol::BeamId;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{NodeId, Reach};

const LEASE: Duration = Duration::from_secs(5);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RosterReport {
    pub node: NodeId,
    pub number: u64,
    /// Starts a report of all that the node has, and not only of what has changed.
    #[serde(rename = "afresh")]
    pub full: bool,
    pub agents: Vec<(BeamId, Reach)>,
    /// The next report follows at once, with agents that did not fit in this one.
    #[serde(default)]
    pub more: bool,
    /// Not on a node of an earlier release.
    #[serde(default)]
    pub takes_bundles: bool,
}

struct Node {
    agents: HashMap<BeamId, Reach>,
    /// `None` while the copy may be wrong.
    next_number: Option<u64>,
    awaits_more: bool,
    takes_bundles: bool,
    heard_at: Instant,
    lost: CancellationToken,
}

#[derive(Default)]
pub(super) struct Roster(HashMap<NodeId, Node>);

impl Roster {
    /// False if the node must be asked for a full report.
    pub fn apply(&mut self, report: &RosterReport, now: Instant) -> bool {
        let node = self.0.entry(report.node).or_insert_with(|| Node {
            agents: HashMap::new(),
            next_number: None,
            awaits_more: false,
            takes_bundles: report.takes_bundles,
            heard_at: now,
            lost: CancellationToken::new(),
        });
        let in_step = node.next_number == Some(report.number);
        if report.full && !in_step {
            node.agents.clear();
        }
        node.next_number = (in_step || report.full).then_some(report.number + 1);
        (node.awaits_more, node.heard_at) = (report.more, now);
        for (agent, reach) in &report.agents {
            if reach.is_empty() {
                node.agents.remove(agent);
            } else {
                node.agents.insert(agent.clone(), *reach);
            }
        }
        node.next_number.is_some()
    }

    pub fn end_lapsed_leases(&mut self, now: Instant) {
        for (id, node) in self.0.extract_if(|_, node| now > node.heard_at + LEASE) {
            tracing::info!(node = %id, agents = node.agents.len(), "a node has gone");
            node.lost.cancel();
        }
    }

    /// Cancelled when the node loses its lease.
    pub fn loss_of(&self, node: NodeId) -> Option<CancellationToken> {
        self.0.get(&node).map(|node| node.lost.clone())
    }

    pub fn takes_bundles(&self, node: NodeId) -> bool {
        self.0.get(&node).is_some_and(|node| node.takes_bundles)
    }

    pub fn reaches(&self, agent: &BeamId) -> Vec<(NodeId, Reach)> {
        self.0.iter().filter_map(|(id, node)| Some((*id, *node.agents.get(agent)?))).collect()
    }

    pub fn agents_with(&self, wanted: fn(&Reach) -> bool) -> impl Iterator<Item = &BeamId> {
        let agents = self.0.values().flat_map(|node| &node.agents);
        agents.filter(move |(_, reach)| wanted(reach)).map(|(agent, _)| agent)
    }

    /// How many nodes' agents are all known.
    pub fn complete_nodes(&self) -> usize {
        self.0.values().filter(|node| node.next_number.is_some() && !node.awaits_more).count()
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.0.keys().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(number: u64, full: bool, agents: &[&str]) -> RosterReport {
        let reach = Reach { sockets: 1, ..Reach::default() };
        let agent = |name| (format!("{name}@beam.directory").parse().unwrap(), reach);
        RosterReport {
            node: NodeId(1),
            number,
            full,
            agents: agents.iter().map(agent).collect(),
            more: false,
            takes_bundles: true,
        }
    }

    fn names(roster: &Roster) -> Vec<&str> {
        let mut names: Vec<_> = roster.agents_with(|_| true).map(BeamId::agent).collect();
        names.sort_unstable();
        names
    }

    #[test]
    fn a_gap_is_mended_by_a_full_report_that_leaves_others_undisturbed() {
        let (mut roster, now) = (Roster::default(), Instant::now());
        assert!(roster.apply(&report(0, true, &["ann"]), now));
        assert!(roster.apply(&report(1, true, &["bob"]), now));
        assert_eq!(names(&roster), ["ann", "bob"]);
        assert!(!roster.apply(&report(3, false, &[]), now));
        assert!(!roster.apply(&report(4, false, &[]), now));
        assert_eq!(roster.complete_nodes(), 0);
        assert!(roster.apply(&report(5, true, &["bob"]), now));
        assert_eq!(roster.complete_nodes(), 1);
        assert_eq!(names(&roster), ["bob"]);
    }

    #[test]
    fn a_silent_node_loses_its_agents() {
        let (mut roster, now) = (Roster::default(), Instant::now());
        roster.apply(&report(0, true, &["ann"]), now);
        let lost = roster.loss_of(NodeId(1)).unwrap();
        roster.end_lapsed_leases(now + LEASE);
        assert_eq!(names(&roster), ["ann"]);
        roster.end_lapsed_leases(now + LEASE * 2);
        assert!(names(&roster).is_empty() && lost.is_cancelled());
    }
}
