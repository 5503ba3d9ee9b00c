//! Keeps the log of intents within its age and its size.
//!
//! A log that is too large refuses nobody. Those who sent most lose their oldest entries early,
//! but never one that could still be replayed. Mail from another directory can be for days, so
//! what is older than a lost entry of its sender is refused.

mod store;

use std::time::Duration;

use beam_protocol::REPLAY_WINDOW;
pub(super) use store::forgotten_until;
use tokio::time::Instant;

use self::store::Step;
use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        database::rest_after,
        error::Result,
        tasks::{Job, RunsOn},
    },
};

pub(super) fn start(platform: &Platform) {
    trimmed().increment(0);
    let period = Duration::from_secs(60);
    let job = Job { name: "forget_intents", period, runs_on: RunsOn::OneNode };
    job.start(platform, platform, |platform| async move {
        remove_expired(&platform).await?;
        trim_to_size(&platform).await
    });
}

async fn remove_expired(platform: &Platform) -> Result<()> {
    let pool = &platform.db.pool().patient();
    let cutoff = platform.clock.now() - platform.config.keep_intent_log;
    let (mut after, mut started) = (0, Instant::now());
    while let Some(last_id) = store::remove_expired(pool, after, cutoff).await?.last_id {
        rest_after(started).await;
        (after, started) = (last_id, Instant::now());
    }
    Ok(())
}

async fn trim_to_size(platform: &Platform) -> Result<()> {
    let (pool, limit) = (&platform.db.pool().patient(), platform.config.max_log_bytes.as_u64());
    if store::file_bytes(pool).await?.unsigned_abs() <= limit {
        return Ok(());
    }
    let logs = store::size_by_sender(pool).await?;
    let Some(cap) = fair_cap(logs.iter().map(|log| log.bytes).collect(), limit as f64) else {
        return Ok(());
    };
    for log in logs.iter().filter(|log| log.bytes > cap) {
        let surplus = log.entries * (1.0 - cap / log.bytes);
        trim_sender(platform, log.sender, surplus.ceil() as i64).await?;
    }
    Ok(())
}

async fn trim_sender(platform: &Platform, sender: AgentId, mut surplus: i64) -> Result<()> {
    let pool = &platform.db.pool().patient();
    // A frame may be dated one window ahead, and is then good for another.
    let (cutoff, mut after) = (platform.clock.now() - REPLAY_WINDOW * 2, Some(0));
    while let Some(id) = after.filter(|_| surplus > 0) {
        let started = Instant::now();
        let Step { last_id, removed } =
            store::remove_sent_by(pool, sender, id, cutoff, surplus).await?;
        trimmed().increment(removed.unsigned_abs());
        (after, surplus) = (last_id, surplus - removed);
        rest_after(started).await;
    }
    Ok(())
}

/// The largest cap on each of `sizes` that brings their sum down to `limit`. `None` if they fit.
pub(super) fn fair_cap(mut sizes: Vec<f64>, mut limit: f64) -> Option<f64> {
    sizes.sort_by(|a, b| b.total_cmp(a));
    while let Some(smallest) = sizes.pop() {
        let equal_part = limit / (sizes.len() + 1) as f64;
        if smallest > equal_part {
            return Some(equal_part);
        }
        limit -= smallest;
    }
    None
}

fn trimmed() -> metrics::Counter {
    metrics::counter!("beam_log_trimmed_total")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cap_spares_the_small_and_levels_the_large() {
        let sizes = || vec![10.0, 500.0, 20.0, 90.0];
        assert_eq!(fair_cap(sizes(), 620.0), None);
        assert_eq!(fair_cap(sizes(), 320.0), Some(200.0));
        assert_eq!(fair_cap(sizes(), 130.0), Some(50.0));
    }
}
