//! The activities in force. Every change is journalled and announced from here.

mod remote;

use std::{io, sync::Arc};

use parking_lot::{Mutex, MutexGuard};
pub use remote::Remote;
use tokio::sync::watch;

use super::{
    journal::Journal,
    log::Log,
    record::{Rejection, now},
};
use crate::{
    home::Home,
    rules::{Footprint, Place, RepositoryPath},
    wire::Activity,
};

const MAX_ACTIVITIES: usize = 2000;
/// So that a watcher that sees a whole tree rewritten leaves room for the others.
const MAX_PER_ACTOR: usize = 500;

/// Work on this machine.
#[derive(Debug, Clone)]
pub struct Entry {
    pub activity: Activity,
    pub footprint: Footprint,
    /// What other machines know its target by, if they are told of it.
    pub shared_as: Option<RepositoryPath>,
}

impl Entry {
    /// Whether its actor should be warned about `other`.
    pub fn collides_with(&self, other: &Self) -> bool {
        self.activity.actor != other.activity.actor
            && (self.footprint.collides_with(&other.footprint) || self.is_barred_by(other))
    }

    /// Whether both are one actor's one action on one target, however that is spelt.
    pub fn is_same_work(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.activity, &other.activity);
        (&ours.actor, &ours.action) == (&theirs.actor, &theirs.action)
            && self.footprint.has_target_of(&other.footprint)
    }

    /// Whether `other` holds the lease on this target, be it through another clone.
    fn is_barred_by(&self, other: &Self) -> bool {
        let is_one_file = self.shared_as.is_some() && self.shared_as == other.shared_as;
        other.activity.exclusive
            && self.activity.actor != other.activity.actor
            && (is_one_file || self.footprint.has_target_of(&other.footprint))
    }
}

struct Slot {
    entry: Entry,
    /// The edition in which it was last reported.
    edition: u64,
    /// Whether the directory has granted the lease, as last reported.
    is_confirmed: bool,
}

/// The board behind its lock.
#[derive(Clone)]
pub struct SharedBoard(Arc<Mutex<Board>>);

impl SharedBoard {
    /// Nobody ever sees an activity that has expired.
    pub fn lock(&self) -> MutexGuard<'_, Board> {
        let mut board = self.0.lock();
        board.expire(now());
        board
    }
}

pub struct Board {
    /// In order of first report.
    slots: Vec<Slot>,
    remote: Vec<Remote>,
    journal: Journal,
    log: Arc<Log>,
    changes: watch::Sender<()>,
    /// Counts the changes that the directory must hear of.
    edition: watch::Sender<u64>,
}

impl Board {
    /// Starts a new journal, which holds `restored`.
    pub fn open(home: &Home, log: &Arc<Log>, restored: Vec<Entry>) -> io::Result<SharedBoard> {
        let slots: Vec<Slot> = restored
            .into_iter()
            .take(MAX_ACTIVITIES)
            .map(|entry| Slot { entry, edition: 0, is_confirmed: false })
            .collect();
        let journal = Journal::create(home, slots.iter().map(|slot| &slot.entry.activity))?;
        let (changes, edition) = Default::default();
        let board = Self { slots, remote: Vec::new(), journal, log: log.clone(), changes, edition };
        Ok(SharedBoard(Arc::new(Mutex::new(board))))
    }

    /// Stores or renews an activity. It keeps `exclusive` only if nobody here holds that lease.
    pub fn put(&mut self, mut entry: Entry) -> Result<(), Rejection> {
        let known = self.position(&entry.activity.id);
        match known {
            Some(index) => entry.activity.started_at = self.slots[index].entry.activity.started_at,
            None => self.check_room(&entry.activity.actor)?,
        }
        if entry.activity.exclusive && self.entries().any(|other| entry.is_barred_by(other)) {
            entry.activity.exclusive = false;
        }
        let was_shared = known.is_some_and(|index| self.slots[index].entry.shared_as.is_some());
        if was_shared || entry.shared_as.is_some() {
            self.next_edition();
        }
        let written = self.journal.put(&entry.activity);
        let slot = Slot { entry, edition: self.edition(), is_confirmed: false };
        match known {
            Some(index) => self.slots[index] = slot,
            None => self.slots.push(slot),
        }
        self.finish_change(written);
        Ok(())
    }

    /// Ends the activities that `has_ended` picks, and counts them.
    pub fn end(&mut self, has_ended: impl Fn(&Entry) -> bool) -> usize {
        let ended: Vec<Slot> = self.slots.extract_if(.., |slot| has_ended(&slot.entry)).collect();
        if ended.iter().any(|slot| slot.entry.shared_as.is_some()) {
            self.next_edition();
        }
        if !ended.is_empty() {
            let written =
                ended.iter().try_for_each(|slot| self.journal.end(&slot.entry.activity.id));
            self.finish_change(written);
        }
        ended.len()
    }

    /// Whether `report` renews an activity that holds a lease.
    pub fn renews_a_lease(&self, report: &Activity) -> bool {
        self.entries().map(|entry| &entry.activity).any(|held| {
            held.exclusive
                && (&held.id, &held.actor, &held.target)
                    == (&report.id, &report.actor, &report.target)
        })
    }

    /// Other actors' work that `entry` collides with, here and on other machines.
    pub fn conflicts(&self, entry: &Entry) -> Vec<Activity> {
        let here = self.entries().filter(|other| entry.collides_with(other));
        let elsewhere = self.remote.iter().filter(|other| other.collides_with(entry));
        let here = here.map(|other| &other.activity);
        here.chain(elsewhere.map(|other| &other.activity)).cloned().collect()
    }

    /// This machine's activities, then the others'.
    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        let here = self.entries().map(|entry| &entry.activity);
        here.chain(self.remote.iter().map(|other| &other.activity))
    }

    /// Those of [`activities`](Self::activities) in the repository that holds `project`.
    pub fn activities_in(&self, project: &Place) -> impl Iterator<Item = &Activity> {
        let here = self.entries().filter(|entry| {
            entry.footprint.place().is_some_and(|place| project.has_in_project(place))
        });
        let elsewhere = self.remote.iter().map(|other| &other.activity);
        let elsewhere =
            elsewhere.filter(|other| other.repository.as_deref() == project.repository());
        here.map(|entry| &entry.activity).chain(elsewhere)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.slots.iter().map(|slot| &slot.entry)
    }

    /// Tells of every change. One that is slow to look finds the changes merged.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn announce(&self) {
        self.changes.send_replace(());
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.entries().position(|entry| entry.activity.id == id)
    }

    fn check_room(&self, actor: &str) -> Result<(), Rejection> {
        if self.slots.len() >= MAX_ACTIVITIES {
            return Err(Rejection::Full("a machine", MAX_ACTIVITIES));
        }
        if self.entries().filter(|entry| entry.activity.actor == actor).count() >= MAX_PER_ACTOR {
            return Err(Rejection::Full("an actor", MAX_PER_ACTOR));
        }
        Ok(())
    }

    /// The journal and the directory need not be told: both know when each activity expires.
    fn expire(&mut self, now: i64) {
        let before = self.slots.len() + self.remote.len();
        self.slots.retain(|slot| slot.entry.activity.expires_at() >= now);
        self.remote.retain(|other| other.activity.expires_at() >= now);
        if self.slots.len() + self.remote.len() < before {
            self.announce();
        }
    }

    /// A full disk costs the journal, not the warnings.
    fn finish_change(&mut self, written: io::Result<()>) {
        let live = self.slots.iter().map(|slot| &slot.entry.activity);
        if let Err(error) = written.and(self.journal.compact(live)) {
            self.log.error(format_args!("cannot write the journal: {error}"));
        }
        self.announce();
    }
}
