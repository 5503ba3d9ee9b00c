//! The one source of the time.

use std::time::Duration;

use chrono::{DateTime, SubsecRound, Utc};
use tokio::sync::watch;

/// The system's time plus an offset, which only tests change. Clones share the offset.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    offset: watch::Sender<Duration>,
}

impl Clock {
    /// The present, to the microsecond that Postgres can store.
    pub fn now(&self) -> DateTime<Utc> {
        (Utc::now() + *self.offset.borrow()).trunc_subsecs(6)
    }

    /// Jumps ahead, and wakes whatever was waiting for the time in between.
    pub fn advance(&self, by: Duration) {
        self.offset.send_modify(|offset| *offset += by);
    }

    pub(crate) async fn sleep_until(&self, moment: DateTime<Utc>) {
        let mut jumps = self.offset.subscribe();
        while let Ok(remaining) = (moment - self.now()).to_std() {
            if tokio::time::timeout(remaining, jumps.changed()).await.is_err() {
                break;
            }
        }
    }

    /// Never ends without a `moment`.
    pub(crate) async fn sleep_until_any(&self, moment: Option<DateTime<Utc>>) {
        match moment {
            Some(moment) => self.sleep_until(moment).await,
            None => std::future::pending().await,
        }
    }
}
