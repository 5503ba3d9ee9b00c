//! Waiting for what must happen, however slow the machine.

use std::time::Duration;

use tokio::time::{sleep, timeout};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(86_400);

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(45);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Awaits `work`, and fails the test instead of hanging. `what` completes "waited in vain until".
pub async fn patiently<T>(what: &str, work: impl Future<Output = T>) -> T {
    timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("waited in vain until {what}"))
}

/// Asks again and again until `holds`.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !holds().await {
            sleep(POLL_INTERVAL).await;
        }
    };
    patiently(what, poll).await;
}
