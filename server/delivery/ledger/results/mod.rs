//! How long results are kept, and which go early when their writer has stored too much.
//!
//! A result is charged to its writer and is never refused, so neither a sender nor a recipient can
//! stop the other. The outcome of an intent stays when its result goes.

mod store;

use std::{sync::Arc, time::Duration};

use beam_protocol::REPLAY_WINDOW;
use tokio::time::Instant;

use super::{HeldUntil, IntentId, Meter, PendingCharge, meter::cost_of};
use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        database::{SWEEP_BATCH, rest_after},
        error::{Refusal, Result},
        tasks::{Job, RunsOn},
        turns::Turns,
    },
};

/// A result frame that is to be stored.
pub struct NewResult {
    pub frame: Arc<str>,
    pub success: bool,
    /// That of a failure.
    pub error_code: Option<Arc<str>>,
    /// Who pays for it.
    pub writer: AgentId,
}

/// A result frame that has its room.
#[derive(Debug, Clone)]
pub struct ChargedResult {
    pub frame: Arc<str>,
    pub(super) success: bool,
    pub(super) error_code: Option<Arc<str>>,
    pub(super) writer: AgentId,
    pub(super) cost: i64,
    pub(super) keep_until: HeldUntil,
}

pub struct Results {
    platform: Platform,
    meter: Arc<Meter>,
    /// One at a time for each writer, or each would drop what all of them need.
    dropping: Arc<Turns<AgentId>>,
}

impl Results {
    pub(super) fn start(platform: &Platform, meter: &Arc<Meter>) -> Arc<Self> {
        let results = Arc::new(Self {
            platform: platform.clone(),
            meter: meter.clone(),
            dropping: Turns::new(1),
        });
        dropped().increment(0);
        let period = Duration::from_secs(30);
        let job = Job { name: "forget_results", period, runs_on: RunsOn::OneNode };
        job.start(platform, &results, |results| async move { results.tidy().await });
        results
    }

    /// Charges a result to its writer, and returns once there is room for it.
    pub async fn charge(
        self: &Arc<Self>,
        NewResult { frame, success, error_code, writer }: NewResult,
        queued: bool,
    ) -> Result<(ChargedResult, PendingCharge)> {
        let until = self.platform.clock.now() + self.retention(queued);
        let keep_until =
            if queued { HeldUntil::to_the_hour(until) } else { HeldUntil::to_the_minute(until) };
        let cost = cost_of(frame.len());
        let charge = self.meter.charge_result(writer, cost, keep_until);
        if self.meter.results_to_drop(writer, cost) > 0 {
            // In a task of its own, since a socket does not always drive the work that it holds.
            let results = self.clone();
            let room = tokio::spawn(async move {
                results.platform.db.cancel_on_outage(results.make_room(writer, cost)).await
            });
            room.await.map_err(Refusal::internal)??;
        }
        Ok((ChargedResult { frame, success, error_code, writer, cost, keep_until }, charge))
    }

    /// Notes that the sender of mail has had its result. That of a live intent counts as fetched.
    pub async fn mark_fetched(&self, intent: IntentId) -> Result<()> {
        store::mark_fetched(self.platform.db.pool(), intent).await
    }

    /// Drops every result that `writer` has stored.
    pub async fn purge(&self, writer: AgentId) -> Result<()> {
        self.drop_bytes(writer, i64::MAX).await
    }

    async fn make_room(&self, writer: AgentId, incoming: i64) -> Result<()> {
        let _turn = self.dropping.take(writer).await;
        if self.meter.results_to_drop(writer, incoming) == 0 {
            return Ok(());
        }
        // The count in memory may be half a minute old, and nothing is dropped on a guess.
        self.meter.recount(writer).await?;
        self.drop_bytes(writer, self.meter.results_to_drop(writer, incoming)).await?;
        self.meter.recount(writer).await
    }

    async fn drop_bytes(&self, writer: AgentId, mut bytes: i64) -> Result<()> {
        let pool = &self.platform.db.pool().patient();
        while bytes > 0 {
            let mut removed = store::remove_fetched(pool, writer, bytes).await?;
            if removed.count == 0 {
                removed = store::remove_unfetched(pool, writer, bytes).await?;
            }
            if removed.count == 0 {
                break;
            }
            dropped().increment(removed.count.unsigned_abs());
            bytes -= removed.bytes;
        }
        Ok(())
    }

    /// Goes by the retention as it is set now, so that a shorter one frees old results too.
    async fn tidy(&self) -> Result<()> {
        let (pool, now) = (&self.platform.db.pool().patient(), self.platform.clock.now());
        for queued in [false, true] {
            let (cutoff, mut started) = (now - self.retention(queued), Instant::now());
            while store::remove_older(pool, queued, cutoff).await?.count == SWEEP_BATCH {
                rest_after(started).await;
                started = Instant::now();
            }
        }
        store::remove_undated(pool, now).await?;

        // Their own mail, or a lower limit, has put these past their share.
        for writer in self.meter.writers_past_their_share() {
            self.make_room(writer, 0).await?;
        }
        Ok(())
    }

    fn retention(&self, queued: bool) -> Duration {
        let config = &self.platform.config;
        let replayable = REPLAY_WINDOW.to_std().unwrap_or_default();
        if queued { config.keep_mail_results } else { replayable + config.keep_live_results }
    }
}

fn dropped() -> metrics::Counter {
    metrics::counter!("beam_results_dropped_total")
}
