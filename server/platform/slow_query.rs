//! Answers that anyone may ask for, and that take a whole table to work out.

use std::time::Duration;

use tokio::{sync::Mutex, time::Instant};

use super::{call, error::Result};

const REUSE: u32 = 20;
const TOO_QUICK_TO_REUSE: Duration = Duration::from_millis(50);

/// A value that is worked out by one caller at a time, and reused for twenty times as long as that
/// took. This keeps a small directory exact, and a large one from spending its time counting.
#[derive(Default)]
pub struct SlowQueryCache<T> {
    /// With the time until which it will do.
    latest: Mutex<Option<(T, Instant)>>,
}

impl<T: Clone> SlowQueryCache<T> {
    pub async fn get(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut latest = self.latest.lock().await;
        let started = Instant::now();
        if let Some((value, _)) = latest.as_ref().filter(|(_, good_until)| *good_until > started) {
            return Ok(value.clone());
        }
        let value = call::for_everyone(work).await?;
        let took = started.elapsed();
        *latest = (took > TOO_QUICK_TO_REUSE).then(|| (value.clone(), started + took * REUSE));
        Ok(value)
    }
}
