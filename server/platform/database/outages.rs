//! Whether Postgres is there, as the monitor has last found it.

use std::time::{Duration, Instant};

use tokio::sync::watch;

#[derive(Default)]
pub(super) struct Outages(watch::Sender<Status>);

#[derive(Default)]
struct Status {
    is_away: bool,
    last_began: Option<Instant>,
}

impl Outages {
    pub fn begin(&self) {
        self.0.send_replace(Status { is_away: true, last_began: Some(Instant::now()) });
    }

    pub fn end(&self) {
        self.0.send_modify(|status| status.is_away = false);
    }

    pub fn is_on(&self) -> bool {
        self.0.borrow().is_away
    }

    /// Whether one began within the last `span`.
    pub fn any_within(&self, span: Duration) -> bool {
        self.0.borrow().last_began.is_some_and(|began| began.elapsed() <= span)
    }

    /// Resolves once one has begun after `since`, even if it has ended again.
    pub async fn began_after(&self, since: Instant) {
        let _ = self.0.subscribe().wait_for(|status| status.last_began >= Some(since)).await;
    }
}
