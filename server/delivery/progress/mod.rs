//! Progress: what a recipient reports while it works on a task.
//!
//! A report takes its place in its run, renews the lease, and becomes an event if it has anything
//! for followers to see. All that is one commit, which it shares with every other report that waits.

mod events;
mod retention;
mod state;
mod store;
mod writer;

use std::{collections::HashMap, sync::Arc, time::Duration};

use beam_protocol::{
    Nonce,
    api::{ProgressEvent, ProgressReceipt, ProgressReport},
};
pub use events::{EventPage, StoredEvent};

use self::{
    events::ReadEvents,
    writer::{Source, Submission, WriteProgress},
};
use super::{
    cluster::Cluster,
    ledger::{IntentId, Ledger},
    mail::Mailbox,
    watchers::Watchers,
};
use crate::{
    directory::agents::{Account, AgentId},
    platform::{
        Platform,
        batch::Batcher,
        error::{Refusal, Result},
        turns::Turns,
    },
};

/// One agent's part of the writer's queue. Further reports wait outside it.
const MAX_QUEUED_PER_AGENT: usize = 1024;

pub struct Progress {
    platform: Platform,
    ledger: Arc<Ledger>,
    writer: Batcher<WriteProgress>,
    reader: Batcher<ReadEvents>,
    queued: Arc<Turns<AgentId>>,
    /// Two reports that were numbered at once would get one `seq`, and the second be dropped.
    pub numbering: Arc<Turns<IntentId>>,
    /// Told of a task's new events. Where they are small and were committed on this node, it is
    /// told the events themselves, which saves a follower that has kept up its query.
    pub watchers: Watchers<Arc<[StoredEvent]>>,
}

impl Progress {
    pub fn start(
        platform: &Platform,
        ledger: &Arc<Ledger>,
        mailbox: &Arc<Mailbox>,
        cluster: &Arc<Cluster>,
    ) -> Arc<Self> {
        let watchers = Watchers::default();
        let writer = WriteProgress {
            platform: platform.clone(),
            meter: ledger.meter.clone(),
            mailbox: mailbox.clone(),
            cluster: cluster.clone(),
            watchers: watchers.clone(),
        };
        let progress = Arc::new(Self {
            platform: platform.clone(),
            ledger: ledger.clone(),
            writer: Batcher::start(platform, writer),
            reader: Batcher::start(platform, ReadEvents(platform.db.pool().clone())),
            queued: Turns::new(MAX_QUEUED_PER_AGENT),
            numbering: Turns::new(1),
            watchers,
        });
        progress.start_retention();
        progress
    }

    /// Queues a report, and returns the wait for its commit. Reports commit in the order queued.
    pub async fn submit(
        &self,
        writer: &Arc<Account>,
        nonce: Nonce,
        report: ProgressReport,
    ) -> Result<impl Future<Output = Result<ProgressReceipt>> + Send + use<>> {
        self.queue(writer, nonce, report, Source::Worker).await
    }

    /// Like [`submit`](Self::submit), for an event that another directory has numbered. Without one,
    /// it notes that the remote agent has begun.
    pub async fn relay(
        &self,
        stand_in: &Arc<Account>,
        nonce: Nonce,
        event: Option<(i64, ProgressEvent)>,
    ) -> Result<impl Future<Output = Result<ProgressReceipt>> + Send + use<>> {
        let (event_id, report) = match event {
            Some((id, ProgressEvent { run, seq, text, note, data, .. })) => {
                let mut report = ProgressReport::new(run, seq);
                (report.text, report.note, report.data) = (text, note, data);
                (Some(id), report)
            }
            None => (None, ProgressReport::new("peer", 1)),
        };
        self.queue(stand_in, nonce, report, Source::Peer { event_id }).await
    }

    async fn queue(
        &self,
        writer: &Arc<Account>,
        nonce: Nonce,
        report: ProgressReport,
        source: Source,
    ) -> Result<impl Future<Output = Result<ProgressReceipt>> + Send + use<>> {
        writer.check_not_suspended()?;
        let lease = check(&report)?;
        let _turn = self.queued.take(writer.id).await;
        let submission = Submission { writer: writer.clone(), nonce, report, lease, source, _turn };
        let committed = self.writer.submit(submission).await?;
        Ok(async { committed.await? })
    }

    /// An empty report with the `run` and `seq` that come next, for a recipient that keeps neither.
    pub async fn next_report(
        &self,
        task: IntentId,
        worker: &str,
        starts_over: bool,
    ) -> Result<ProgressReport> {
        let state = store::state(self.platform.db.pool(), task).await?;
        Ok(state.unwrap_or_default().next_report(worker, starts_over))
    }

    /// The next of a task's events after the one with the ID `after`.
    pub async fn events_after(&self, task: IntentId, after: i64) -> Result<EventPage> {
        self.reader.call((task, after)).await
    }

    /// The latest note of each task that has one.
    pub async fn notes(&self, tasks: &[IntentId]) -> Result<HashMap<IntentId, String>> {
        store::notes(self.platform.db.pool(), tasks).await
    }

    pub async fn has_any(&self, task: IntentId) -> Result<bool> {
        store::has_any(self.platform.db.pool(), task).await
    }
}

/// Returns the length of the report's lease.
fn check(report: &ProgressReport) -> Result<Duration> {
    let (most_in_run, most_in_note) =
        (ProgressReport::MAX_RUN_CHARS, ProgressReport::MAX_NOTE_CHARS);
    let (shortest, longest) = ProgressReport::LEASE_SECONDS.into_inner();
    let fault = if !(1..=most_in_run).contains(&report.run.chars().count()) {
        format!("`run` has 1 to {most_in_run} characters")
    } else if report.seq == 0 {
        "`seq` counts from 1".to_owned()
    } else if report.note.as_ref().is_some_and(|note| note.chars().count() > most_in_note) {
        format!("a `note` may have {most_in_note} characters: put more in `text` or `data`")
    } else if report.data.as_ref().is_some_and(|data| !data.get().starts_with('{')) {
        "`data` must be an object".to_owned()
    } else if report.lease.is_some_and(|lease| !ProgressReport::LEASE_SECONDS.contains(&lease)) {
        format!("`lease` is {shortest} to {longest} seconds")
    } else {
        return Ok(report.lease.map_or(ProgressReport::DEFAULT_LEASE, Duration::from_secs_f64));
    };
    Err(Refusal::invalid(fault))
}
