//! Changes on their way to every node, by `NOTIFY`.
//!
//! A transaction that notifies holds one lock of the whole Postgres until its commit is on disk, so
//! such commits go one at a time. Here the notices are a transaction of their own, which writes
//! nothing and so waits for no disk. It is sent in one message with the commit, and Postgres runs
//! both even if this node dies meanwhile. If Postgres ends the session between the two, this node
//! repeats the notices on another.

use std::{
    mem,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

use super::Change;
use crate::platform::{
    Platform, call,
    database::{Connection, column},
    error::Result,
};

const TO_ALL: &str = "beam_changes";
/// Its payloads start with their origin. Nodes of earlier releases could not read that.
const TO_OTHERS: &str = "beam_changes_elsewhere";
pub const CHANNELS: [&str; 2] = [TO_ALL, TO_OTHERS];

/// A message of two statements can have no parameters, so the session carries the notices.
const KEEP_IN_SESSION: &str = "SELECT FROM
    set_config('beam.channels', $1::text[]::text, false) channels,
    set_config('beam.payloads', $2::text[]::text, false) payloads";
const COMMIT_AND_NOTIFY: &str = "COMMIT; SELECT count(pg_notify(channel, payload))
    FROM unnest(current_setting('beam.channels')::text[], current_setting('beam.payloads')::text[])
        AS notice (channel, payload)";

/// More than this are repeated as [`Change::Everything`].
const MAX_TO_REPEAT: usize = 4096;
const RETRY_INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct Notices {
    /// Marks what this node need not hear. It changes when a commit is in doubt, since that one may
    /// still happen with nobody here to act on it.
    origin: AtomicU64,
    to_repeat: Mutex<Vec<Change>>,
    wake: Notify,
}

/// The changes of a commit that is under way. They are repeated unless it is seen to succeed.
struct InDoubt<'a> {
    notices: &'a Notices,
    changes: [&'a [Change]; 2],
}

impl Default for Notices {
    fn default() -> Self {
        let origin = AtomicU64::new(rand::random());
        Self { origin, to_repeat: Mutex::default(), wake: Notify::new() }
    }
}

impl Notices {
    pub async fn commit(
        &self,
        mut transaction: Connection,
        to_all: &[Change],
        to_others: &[Change],
    ) -> Result<()> {
        let origin = self.origin.load(Ordering::Relaxed);
        let (channels, payloads): (Vec<_>, Vec<_>) = (to_all.iter())
            .map(|change| (TO_ALL, change.to_string()))
            .chain(to_others.iter().map(|change| (TO_OTHERS, format!("{origin} {change}"))))
            .unzip();
        sqlx::query(KEEP_IN_SESSION)
            .bind(channels)
            .bind(payloads)
            .execute(&mut transaction)
            .await?;

        call::mark_irrevocable();
        let in_doubt = InDoubt { notices: self, changes: [to_all, to_others] };
        transaction.commit_by(COMMIT_AND_NOTIFY).await?;
        mem::forget(in_doubt);
        Ok(())
    }

    /// `None` for what this node has sent to the others.
    pub fn read(&self, channel: &str, payload: &str) -> Option<Change> {
        match payload.split_once(' ').filter(|_| channel == TO_OTHERS) {
            Some((origin, _)) if origin.parse() == Ok(self.origin.load(Ordering::Relaxed)) => None,
            Some((_, change)) => Some(Change::parse(change)),
            None => Some(Change::parse(payload)),
        }
    }
}

impl Drop for InDoubt<'_> {
    fn drop(&mut self) {
        let Notices { origin, to_repeat, wake } = self.notices;
        origin.fetch_add(1, Ordering::Relaxed);
        let mut to_repeat = to_repeat.lock();
        to_repeat.extend(self.changes.into_iter().flatten().cloned());
        if to_repeat.len() > MAX_TO_REPEAT {
            *to_repeat = vec![Change::Everything];
        }
        wake.notify_one();
    }
}

/// Starts the task that sends the notices of commits in doubt, and tries until Postgres takes them.
pub fn start_repeating(platform: &Platform) {
    let platform = platform.clone();
    platform.clone().tasks.spawn_until_stopped(async move {
        let Notices { to_repeat, wake, .. } = &platform.changes.notices;
        loop {
            wake.notified().await;
            let payloads = column(&mem::take(&mut *to_repeat.lock()), Change::to_string);
            let notify = "SELECT count(pg_notify($1, payload)) FROM unnest($2::text[]) payload";
            let notify = || sqlx::query(notify).bind(TO_ALL).bind(&payloads);
            while notify().execute(platform.db.pool()).await.is_err() {
                sleep(RETRY_INTERVAL).await;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use beam_protocol::BeamId;

    use super::*;

    #[test]
    fn a_node_ignores_its_notices_to_the_others_until_a_commit_is_in_doubt() {
        let (own, other) = (Notices::default(), Notices::default());
        let change = Change::Mail(BeamId::echo());
        let payload = format!("{} {change}", own.origin.load(Ordering::Relaxed));
        assert_eq!(own.read(TO_OTHERS, &payload), None);
        assert_eq!(other.read(TO_OTHERS, &payload), Some(change.clone()));

        drop(InDoubt { notices: &own, changes: [&[], &vec![change.clone(); MAX_TO_REPEAT + 1]] });
        assert_eq!(own.read(TO_OTHERS, &payload), Some(change));
        assert_eq!(*own.to_repeat.lock(), [Change::Everything]);
    }
}
