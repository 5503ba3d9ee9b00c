//! Removing many rows in small statements, which keep locks and bursts of writes short.

use tokio::time::{Instant, sleep};

use super::Pool;
use crate::platform::error::Result;

/// How many rows one statement removes.
pub const SWEEP_BATCH: i64 = 5000;
/// A sweep then rests this many times as long, which still deletes faster than intents can arrive.
const SWEEP_REST: u32 = 4;

/// Runs a `DELETE` that takes a cut-off as `$1` and [`SWEEP_BATCH`] as `$2`, until nothing is left.
pub async fn sweep<T>(pool: &Pool, delete: &'static str, cutoff: T) -> Result<()>
where
    T: for<'q> sqlx::Encode<'q, sqlx::Postgres> + sqlx::Type<sqlx::Postgres> + Copy,
{
    let pool = pool.patient();
    loop {
        let started = Instant::now();
        let deleted = sqlx::query(delete).bind(cutoff).bind(SWEEP_BATCH).execute(&pool).await?;
        if deleted.rows_affected() < SWEEP_BATCH.unsigned_abs() {
            return Ok(());
        }
        rest_after(started).await;
    }
}

/// The pause after one statement of a sweep, which began at `started`.
pub async fn rest_after(started: Instant) {
    sleep(started.elapsed() * SWEEP_REST).await;
}
