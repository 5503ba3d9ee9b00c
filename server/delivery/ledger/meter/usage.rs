//! The arithmetic of storage: who holds how much, and what each may add.

use std::{collections::HashMap, ops::AddAssign};

use crate::{directory::agents::AgentId, platform::config::Config};

/// Dropping this much more than is needed spares the next results a wait.
const MOST_DROPPED_AHEAD: i64 = 16 << 20;
/// What an agent may store in a directory whose reserve has run out. Its profile can take as much.
const FLOOR_BYTES: i64 = 16 << 10;

/// Bytes that are held, or a change in them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Stored {
    pub bytes: i64,
    /// The part of `bytes` that is results.
    pub result_bytes: i64,
}

impl Stored {
    pub fn kept(bytes: i64) -> Self {
        Self { bytes, result_bytes: 0 }
    }

    pub fn results(bytes: i64) -> Self {
        Self { bytes, result_bytes: bytes }
    }

    pub fn negated(self) -> Self {
        Self { bytes: -self.bytes, result_bytes: -self.result_bytes }
    }

    /// Mail and records, which unlike results are never dropped to make room.
    fn kept_bytes(self) -> i64 {
        self.bytes - self.result_bytes
    }

    /// Results may have what the rest leaves of `share`, and always an eighth of it. So an agent
    /// whose mail nobody answers can still give answers.
    fn room_for_results(self, share: i64) -> i64 {
        share.saturating_sub(self.kept_bytes()).max(share / 8)
    }
}

impl AddAssign for Stored {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.result_bytes += other.result_bytes;
    }
}

#[derive(Debug, Clone, Copy)]
pub struct StorageLimits {
    pub per_agent: i64,
    pub total: i64,
}

impl StorageLimits {
    /// An agent that holds no more than this is not worth keeping in memory between reloads.
    pub fn negligible(self) -> i64 {
        self.per_agent.min(self.total / 64) / 256
    }

    pub fn of(config: &Config) -> Self {
        let signed = |bytes: u64| bytes.try_into().unwrap_or(i64::MAX);
        let per_agent = if config.rate_limits { config.max_sender_bytes.0 } else { u64::MAX };
        Self { per_agent: signed(per_agent), total: signed(config.max_stored_bytes.0) }
    }
}

/// Which limit is in the way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Full {
    Agent,
    Directory,
}

pub struct Usage<Agent = AgentId> {
    pub limits: StorageLimits,
    /// Agents that hold next to nothing may be missing.
    pub by_agent: HashMap<Agent, Stored>,
    pub total: i64,
    /// How many agents hold more than that.
    pub large_holders: i64,
}

impl<Agent: Copy + Eq + std::hash::Hash> Usage<Agent> {
    pub fn new(limits: StorageLimits) -> Self {
        Self { limits, by_agent: HashMap::new(), total: 0, large_holders: 0 }
    }

    pub fn add(&mut self, agent: Agent, change: Stored) {
        self.total += change.bytes;
        let own = self.by_agent.entry(agent).or_default();
        let is_large = |own: &Stored| i64::from(own.bytes > self.limits.negligible());
        self.large_holders -= is_large(own);
        *own += change;
        self.large_holders += is_large(own);
    }

    pub fn of(&self, agent: Agent) -> Stored {
        self.by_agent.get(&agent).copied().unwrap_or_default()
    }

    /// Whether `bytes` more of mail or records fit. Results are not in their way.
    pub fn check_room(&self, agent: Agent, bytes: i64) -> Result<(), Full> {
        let wanted = self.of(agent).kept_bytes() + bytes;
        if wanted > self.limits.per_agent {
            return Err(Full::Agent);
        }
        if self.share_while_full().is_some_and(|share| wanted > share) {
            return Err(Full::Directory);
        }
        Ok(())
    }

    pub fn fits_in_half(&self, agent: Agent, bytes: i64) -> bool {
        self.of(agent).kept_bytes() + bytes <= self.limits.per_agent / 2
    }

    /// How many bytes of the agent's results must go, now that it has been charged `incoming` for
    /// a new one. In a full directory it only has to stop growing.
    pub fn results_to_drop(&self, agent: Agent, incoming: i64) -> i64 {
        let own = self.of(agent);
        let room = own.room_for_results(self.limits.per_agent);
        let room_now =
            self.share_while_full().map_or(room, |it| own.room_for_results(it).min(room));
        let past = |room| own.result_bytes.saturating_sub(room);
        match past(room).max(past(room_now).min(incoming)) {
            ..=0 => 0,
            needed => needed + MOST_DROPPED_AHEAD.min(room_now / 16),
        }
    }

    /// A full directory has a reserve of an eighth of its limit for those who hold little. Each
    /// gets a part of what is left of it, so newcomers cannot empty it at a stroke.
    fn share_while_full(&self) -> Option<i64> {
        let excess = Some(self.total.saturating_sub(self.limits.total)).filter(|it| *it >= 0)?;
        let part = (self.limits.total / 8 - excess) / (self.large_holders + 1);
        Some(part.max(FLOOR_BYTES.min(self.limits.total / 1024)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage() -> Usage<char> {
        Usage::new(StorageLimits { per_agent: 1600, total: 3200 })
    }

    #[test]
    fn results_give_way_to_mail_down_to_an_eighth_of_the_share() {
        let mut usage = usage();
        usage.add('a', Stored::results(1600));
        assert_eq!(usage.results_to_drop('a', 100), 0);
        assert_eq!(usage.check_room('a', 1600), Ok(()));

        usage.add('a', Stored::kept(1500));
        assert_eq!(usage.results_to_drop('a', 0), 1400 + 200 / 16);
        assert_eq!(usage.check_room('a', 101), Err(Full::Agent));
    }

    #[test]
    fn a_full_directory_stops_only_those_who_hold_much() {
        let mut usage = usage();
        usage.add('a', Stored::kept(1500));
        usage.add('b', Stored::results(1600));
        usage.add('c', Stored::results(100));
        assert_eq!(usage.check_room('a', 1), Err(Full::Directory));
        assert_eq!(usage.results_to_drop('b', 50), 50 + 100 / 16);
        assert_eq!(usage.results_to_drop('c', 50), 0);
        assert_eq!(usage.check_room('d', 100), Ok(()));

        usage.add('e', Stored::kept(400));
        assert_eq!(
            [3, 4].map(|bytes| usage.check_room('d', bytes)),
            [Ok(()), Err(Full::Directory)]
        );
    }
}
