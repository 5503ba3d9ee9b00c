//! Trying again after a failure that may pass.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::{Error, Result};

const FIRST: Duration = Duration::from_millis(250);

/// The longest pause that a directory can ask for, and that between two dials.
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The longest pause between two requests. A directory that has come back waits 15 seconds for a
/// worker to renew its lease, so this must stay well below that.
const LONGEST_REQUEST_PAUSE: Duration = Duration::from_secs(5);

/// How long an outage may last before a request that needs its answer gives up.
pub(crate) const PATIENCE: Duration = Duration::from_secs(600);

/// Doubling pauses, each shortened at random so that agents which lost a directory together do
/// not return to it together.
#[derive(Debug)]
pub(crate) struct Backoff {
    ceiling: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn for_dialling() -> Self {
        Self { ceiling: FIRST, longest: LONGEST_PAUSE }
    }

    pub fn for_requests() -> Self {
        Self { ceiling: FIRST, longest: LONGEST_REQUEST_PAUSE }
    }

    pub fn next_pause(&mut self) -> Duration {
        let pause = rand::random_range(self.ceiling / 2..=self.ceiling);
        self.ceiling = (self.ceiling * 2).min(self.longest);
        pause
    }

    /// The next pause, on top of any that the refusal in `error` asks for.
    pub fn pause_after(&mut self, error: &Error) -> Duration {
        let asked = match error {
            Error::Refused(refusal) => refusal.retry_after.unwrap_or_default(),
            _ => Duration::ZERO,
        };
        asked.min(LONGEST_PAUSE) + self.next_pause()
    }
}

/// The attempts at one request.
#[derive(Debug)]
pub(crate) struct Retry {
    backoff: Backoff,
    patience: Duration,
    first_failure: Option<Instant>,
}

impl Retry {
    pub fn new(patience: Duration) -> Self {
        Self { backoff: Backoff::for_requests(), patience, first_failure: None }
    }

    /// Waits for the next attempt, or returns `error` if there is to be none.
    pub async fn after(&mut self, error: Error) -> Result<()> {
        let failing_for = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        if !error.is_transient() || failing_for >= self.patience {
            return Err(error);
        }
        let pause = self.backoff.pause_after(&error);
        tracing::debug!("{error}; trying again in {pause:.1?}");
        sleep(pause).await;
        Ok(())
    }
}

/// Repeats `attempt` for as long as it fails in a way that may pass, and `patience` lasts.
pub(crate) async fn persist<T, Attempt>(
    patience: Duration,
    mut attempt: impl FnMut() -> Attempt,
) -> Result<T>
where
    Attempt: Future<Output = Result<T>>,
{
    let mut retry = Retry::new(patience);
    loop {
        let error = match attempt().await {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        retry.after(error).await?;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn pauses_grow_to_a_ceiling_and_differ() {
        let mut backoff = Backoff::for_dialling();
        let pauses: Vec<Duration> = (0..100).map(|_| backoff.next_pause()).collect();
        assert!(pauses[0] <= FIRST);
        let at_the_ceiling = LONGEST_PAUSE / 2..=LONGEST_PAUSE;
        assert!(pauses[10..].iter().all(|pause| at_the_ceiling.contains(pause)));
        assert!(pauses.iter().collect::<HashSet<_>>().len() > 90);
    }
}
