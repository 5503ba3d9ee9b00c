//! The board's side of sharing: what the directory is offered, and what its answers change.

use std::cmp::Reverse;

use beam_client::{SharedWork, Work};
use tokio::sync::watch;

use super::{Board, Entry, Slot};
use crate::{
    daemon::record::{MAX_TTL, derived_id, now},
    rules::RepositoryPath,
    wire::{Activity, Lease},
};

/// Work on another machine.
#[derive(Debug, Clone)]
pub struct Remote {
    pub activity: Activity,
    target: RepositoryPath,
}

impl Remote {
    /// `skew` is how far this machine's clock is ahead of the directory's.
    pub fn new(position: usize, work: &SharedWork, skew: i64) -> Self {
        let (machine, heartbeat) = (work.agent.to_string(), now());
        let expires_at = work.expires_at.timestamp_millis() + skew;
        let activity = Activity {
            id: derived_id(&[&machine, &work.repository, &work.path, &position.to_string()]),
            actor: machine.clone(),
            actor_label: machine.clone(),
            action: if work.editing { "editing" } else { "working" }.to_owned(),
            target: work.path.clone(),
            exclusive: work.exclusive,
            started_at: work.started_at.timestamp_millis() + skew,
            heartbeat,
            ttl_ms: millis_between(heartbeat, expires_at),
            machine: Some(machine),
            repository: Some(work.repository.clone()),
            ..Activity::default()
        };
        let (repository, path) = (work.repository.clone(), work.path.clone());
        Self { activity, target: RepositoryPath { repository, path } }
    }

    pub fn collides_with(&self, entry: &Entry) -> bool {
        entry.shared_as.as_ref() == Some(&self.target)
    }
}

/// All that the directory should know of this machine, as of one edition.
pub struct Offer {
    pub edition: u64,
    pub work: Vec<Work>,
    /// The IDs of the activities that ask for a lease.
    leases: Vec<String>,
}

impl Board {
    pub fn remote(&self) -> &[Remote] {
        &self.remote
    }

    pub fn edition(&self) -> u64 {
        *self.edition.borrow()
    }

    pub fn editions(&self) -> watch::Receiver<u64> {
        self.edition.subscribe()
    }

    /// If there is more than the directory takes, leases go first, and then the latest.
    pub fn offer(&self) -> Offer {
        let now = now();
        let mut shared: Vec<(&Slot, Work)> =
            self.slots.iter().filter_map(|slot| Some((slot, work(&slot.entry, now)?))).collect();
        shared.sort_by_key(|(slot, work)| {
            Reverse((slot.is_confirmed, work.exclusive, slot.entry.activity.heartbeat))
        });
        shared.truncate(Work::MAX_PER_MACHINE);
        let leases = shared.iter().filter(|(_, work)| work.exclusive);
        let leases = leases.map(|(slot, _)| slot.entry.activity.id.clone()).collect();
        let work = shared.into_iter().map(|(_, work)| work).collect();
        Offer { edition: self.edition(), work, leases }
    }

    /// Replaces the other machines' work. A lease that the directory has passed on is given up.
    pub fn see(&mut self, remote: Vec<Remote>) {
        self.remote = remote;
        for index in 0..self.slots.len() {
            if self.slots[index].is_confirmed {
                self.yield_if_held_elsewhere(index);
            }
        }
        self.announce();
    }

    /// After [`see`](Self::see): the directory granted each offered lease that nobody else holds.
    pub fn settle(&mut self, offer: &Offer) {
        for id in &offer.leases {
            // One that was reported again since then waits for the next offer.
            let offered = self.position(id).filter(|&at| self.slots[at].edition <= offer.edition);
            if let Some(index) = offered {
                self.slots[index].is_confirmed = !self.yield_if_held_elsewhere(index);
            }
        }
    }

    /// How the activity's request for a lease stands, by all that is known now.
    pub fn lease(&mut self, id: &str) -> Lease {
        let Some(index) = self.position(id) else { return Lease::Refused };
        self.yield_if_held_elsewhere(index);
        let Slot { entry, is_confirmed, .. } = &self.slots[index];
        match entry.activity.exclusive {
            false => Lease::Refused,
            true if *is_confirmed || entry.shared_as.is_none() => Lease::Granted,
            true => Lease::Unconfirmed,
        }
    }

    pub(super) fn next_edition(&self) {
        self.edition.send_modify(|edition| *edition += 1);
    }

    /// Returns whether it did.
    fn yield_if_held_elsewhere(&mut self, index: usize) -> bool {
        let slot = &mut self.slots[index];
        let holds_it =
            |other: &Remote| other.activity.exclusive && other.collides_with(&slot.entry);
        if !slot.entry.activity.exclusive || !self.remote.iter().any(holds_it) {
            return false;
        }
        (slot.entry.activity.exclusive, slot.is_confirmed) = (false, false);
        let written = self.journal.put(&slot.entry.activity);
        self.next_edition();
        self.finish_change(written);
        true
    }
}

/// All that ever leaves the machine about an activity.
fn work(entry: &Entry, now: i64) -> Option<Work> {
    let RepositoryPath { repository, path } = entry.shared_as.clone()?;
    let work = Work {
        repository,
        path,
        editing: entry.footprint.is_editing(),
        exclusive: entry.activity.exclusive,
        age_ms: millis_between(entry.activity.started_at, now),
        ttl_ms: millis_between(now, entry.activity.expires_at()),
    };
    // One that the directory would refuse must not keep the rest from it.
    work.fits().then_some(work)
}

fn millis_between(from: i64, to: i64) -> u64 {
    u64::try_from(to.saturating_sub(from)).unwrap_or(0).min(MAX_TTL.as_millis() as u64)
}
