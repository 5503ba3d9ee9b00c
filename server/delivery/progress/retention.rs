//! A task's progress goes ten minutes after its end, and its writer is refunded. Progress that
//! another directory has yet to hear stays until it has, or until the task's deadline.

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use tokio::time::Instant;

use super::{
    Progress,
    store::{self, Kept},
};
use crate::{
    delivery::{
        federation::waiting,
        ledger::{HeldUntil, IntentId},
    },
    directory::agents::AgentId,
    platform::{
        database::{SWEEP_BATCH, column, rest_after},
        error::Result,
        tasks::{Job, RunsOn},
    },
};

const KEPT_AFTER_END: Duration = Duration::from_secs(600);

/// A charge lapses by itself at this time, in case a crash loses its refund.
pub(super) fn charged_until(deadline: DateTime<Utc>) -> HeldUntil {
    HeldUntil::to_the_hour(deadline + KEPT_AFTER_END)
}

impl Progress {
    pub(super) fn start_retention(self: &Arc<Self>) {
        let period = Duration::from_secs(30);
        let job = Job { name: "forget_progress", period, runs_on: RunsOn::OneNode };
        job.start(&self.platform, self, |progress| async move { progress.remove_ended().await });
    }

    /// Removes all that `writer` has reported, also on tasks that go on.
    pub async fn purge(&self, writer: AgentId) -> Result<()> {
        let (pool, mut after) = (&self.platform.db.pool().patient(), IntentId(0));
        loop {
            let tasks = store::written_by(pool, writer, after).await?;
            let Some(last) = tasks.last() else { return Ok(()) };
            after = last.intent_id;
            self.remove(&tasks).await?;
        }
    }

    async fn remove_ended(&self) -> Result<()> {
        let (pool, mut after) = (&self.platform.db.pool().patient(), IntentId(0));
        let cutoff = self.platform.clock.now() - KEPT_AFTER_END;
        loop {
            let mut tasks = store::silent_since(pool, cutoff, after).await?;
            let Some(last) = tasks.last() else { return Ok(()) };
            after = last.intent_id;
            let ids = column(&tasks, |task| task.intent_id);
            let mut needed = self.ledger.unfinished_at(&ids, cutoff).await?;
            needed.extend(waiting::untold(pool, &ids).await?);
            // A peer can be owed news for longer than progress is charged.
            tasks.retain(|task| task.deadline <= cutoff || !needed.contains(&task.intent_id));
            self.remove(&tasks).await?;
        }
    }

    /// In statements of about [`SWEEP_BATCH`] events.
    async fn remove(&self, mut tasks: &[Kept]) -> Result<()> {
        while !tasks.is_empty() {
            let (started, mut events) = (Instant::now(), 0);
            let fitting = tasks.iter().take_while(|task| {
                let had_room = events < SWEEP_BATCH;
                events += task.events;
                had_room
            });
            let ids = column(fitting, |task| task.intent_id);
            tasks = &tasks[ids.len()..];
            let mut edit = self.platform.edit().await?;
            let removed = store::remove(&mut edit, &ids).await?;
            edit.commit().await?;
            for gone in removed {
                let until = charged_until(gone.deadline);
                self.ledger.meter.refund_rows(gone.writer, gone.events, gone.bytes, until);
            }
            rest_after(started).await;
        }
        Ok(())
    }
}
