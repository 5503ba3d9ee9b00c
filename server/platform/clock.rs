//! The one source of the time.
//!
//! The date is for what is stored or signed. It can jump either way when the system's clock is
//! corrected, so every rate, wait and time-out goes by instants, which only move forward.

use std::time::{Duration, Instant};

use chrono::{DateTime, SubsecRound, Utc};
use tokio::sync::watch;

/// The system's time plus an offset, which only tests change. Clones share the offset.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    offset: watch::Sender<Offset>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Offset {
    advanced: Duration,
    set_back: Duration,
}

impl Clock {
    /// The present, to the microsecond that Postgres can store.
    pub fn now(&self) -> DateTime<Utc> {
        let Offset { advanced, set_back } = *self.offset.borrow();
        (Utc::now() + advanced - set_back).trunc_subsecs(6)
    }

    /// Jumps ahead, and wakes whatever was waiting for the time in between.
    pub fn advance(&self, by: Duration) {
        self.offset.send_modify(|offset| offset.advanced += by);
    }

    /// Corrects the date, as an operator or NTP would. No wait becomes longer.
    pub fn set_back(&self, by: Duration) {
        self.offset.send_modify(|offset| offset.set_back += by);
    }

    pub(crate) fn instant(&self) -> Instant {
        Instant::now() + self.offset.borrow().advanced
    }

    /// When the date will be `moment` unless it is corrected, or now if that has passed.
    pub(crate) fn instant_of(&self, moment: DateTime<Utc>) -> Instant {
        let remaining = (moment - self.now()).to_std().unwrap_or_default();
        self.instant() + remaining
    }

    pub(crate) async fn sleep_until(&self, instant: Instant) {
        let mut jumps = self.offset.subscribe();
        while let Some(remaining) = instant.checked_duration_since(self.instant()) {
            if tokio::time::timeout(remaining, jumps.changed()).await.is_err() {
                break;
            }
        }
    }

    /// Never ends without an `instant`.
    pub(crate) async fn sleep_until_any(&self, instant: Option<Instant>) {
        match instant {
            Some(instant) => self.sleep_until(instant).await,
            None => std::future::pending().await,
        }
    }
}
