//! Evidence that has not been written yet. It grows with the number of agents, not of events.

use std::collections::HashMap;

use super::score::UptimeSlot;
use crate::directory::agents::{Activity, AgentId};

#[derive(Debug, Default)]
pub struct DayTally {
    /// Slots within the day that had a beat.
    pub slots: Vec<i32>,
    pub succeeded: i64,
    pub failed: i64,
}

impl DayTally {
    pub fn mark(&mut self, slot_within_day: i32) {
        if !self.slots.contains(&slot_within_day) {
            self.slots.push(slot_within_day);
        }
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub days: HashMap<(AgentId, i32), DayTally>,
    pub activity: HashMap<AgentId, Activity>,
    pub intents: i64,
}

impl Tally {
    pub fn day(&mut self, agent: AgentId, slot: UptimeSlot) -> &mut DayTally {
        self.days.entry((agent, slot.day())).or_default()
    }

    pub fn activity(&mut self, agent: AgentId) -> &mut Activity {
        self.activity.entry(agent).or_default()
    }

    pub fn agents(&self) -> Vec<AgentId> {
        let with_evidence = self.days.keys().map(|(agent, _)| agent);
        let mut agents: Vec<_> = with_evidence.chain(self.activity.keys()).copied().collect();
        agents.sort_unstable();
        agents.dedup();
        agents
    }

    /// Adds what has happened since.
    pub fn absorb(&mut self, newer: Self) {
        self.intents += newer.intents;
        for (key, newer) in newer.days {
            let day = self.days.entry(key).or_default();
            newer.slots.into_iter().for_each(|slot| day.mark(slot));
            day.succeeded += newer.succeeded;
            day.failed += newer.failed;
        }
        for (agent, newer) in newer.activity {
            let activity = self.activity(agent);
            activity.last_seen = activity.last_seen.max(newer.last_seen);
            activity.status = newer.status.or(activity.status);
            activity.health = newer.health.or(activity.health.take());
            activity.proved_socket |= newer.proved_socket;
            activity.intents_handled += newer.intents_handled;
        }
    }
}
