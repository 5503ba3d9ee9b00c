//! Mail is hidden until a stored time. If the system's clock is set back, mail that was hidden for
//! a minute would stay hidden for as long as the step, so it is all made due, as is the news
//! for other directories. For the same reason leases are cut to their usual length.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::api::ProgressReport;
use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;

use super::store;
use crate::{
    delivery::federation::waiting,
    platform::{
        Platform,
        changes::Change,
        error::Result,
        tasks::{Job, RunsOn},
    },
};

/// A smaller step only delays a redelivery by as much.
const TOLERATED_STEP: TimeDelta = TimeDelta::seconds(5);

struct Watch {
    platform: Platform,
    last_reading: Mutex<(Instant, DateTime<Utc>)>,
}

pub(super) fn start_watching(platform: &Platform) {
    let last_reading = Mutex::new((platform.clock.instant(), platform.clock.now()));
    let watch = Arc::new(Watch { platform: platform.clone(), last_reading });
    let job =
        Job { name: "watch_clock", period: Duration::from_secs(1), runs_on: RunsOn::EveryNode };
    job.start(platform, &watch, |watch| async move { watch.look().await });
}

impl Watch {
    async fn look(&self) -> Result<()> {
        let (instant, now) = (self.platform.clock.instant(), self.platform.clock.now());
        let (last_instant, last_date) = *self.last_reading.lock();
        let step = last_date + (instant - last_instant) - now;
        if step > TOLERATED_STEP {
            store::unhide_all(
                &self.platform.db.pool().patient(),
                now,
                now + ProgressReport::DEFAULT_LEASE,
            )
            .await?;
            waiting::make_all_due(&self.platform.db.pool().patient()).await?;
            // Every node's sockets and polls look for their mail after this.
            let mut edit = self.platform.edit().await?;
            edit.announce(Change::Everything);
            edit.commit().await?;
            tracing::warn!(seconds = step.num_seconds(), "the system's clock was set back");
        }
        *self.last_reading.lock() = (instant, now);
        Ok(())
    }
}
