//! How many bytes are held for each agent: its mail, its results, and the records that it keeps.
//!
//! Charges are summed in memory and written with the time when they lapse, so neither a frame nor
//! a clean-up costs a query here. Nodes see each other's charges within half a minute.
//!
//! Records that stay until they are deleted are charged by the trigger `meter_kept_bytes` instead,
//! in the transaction that writes them.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

use bytesize::ByteSize;
use chrono::{DateTime, DurationRound, TimeDelta, Utc};
use parking_lot::Mutex;

use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        changes::Edit,
        database::column,
        error::{Because, ErrorCode, Result},
        tasks::{Job, RunsOn},
    },
};

const FLUSH_INTERVAL: Duration = Duration::from_secs(2);
const RELOAD_INTERVAL: Duration = Duration::from_secs(30);

/// What a row and its index entries take beside the frame.
const ROW_BYTES: i64 = 128;

/// A sender below this share of its limit is not worth keeping in memory between reloads.
const NEGLIGIBLE_SHARE: u64 = 256;

/// Until when bytes are held, rounded up so that a busy sender needs few rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HeldUntil(DateTime<Utc>);

impl HeldUntil {
    pub fn to_the_minute(until: DateTime<Utc>) -> Self {
        Self(until.duration_round_up(TimeDelta::minutes(1)).unwrap_or(until))
    }

    pub fn to_the_hour(until: DateTime<Utc>) -> Self {
        Self(until.duration_round_up(TimeDelta::hours(1)).unwrap_or(until))
    }
}

type Charges = HashMap<(AgentId, HeldUntil), i64>;

#[derive(Default)]
struct Usage {
    by_sender: HashMap<AgentId, i64>,
    total: i64,
    unwritten: Charges,
}

impl Usage {
    fn count(&mut self, sender: AgentId, bytes: i64) {
        self.total += bytes;
        *self.by_sender.entry(sender).or_default() += bytes;
    }
}

pub struct Meter {
    platform: Platform,
    usage: Mutex<Usage>,
    /// What a flush is writing. It stays here until the commit, so a failed one loses nothing.
    flushing: tokio::sync::Mutex<Charges>,
}

impl Meter {
    pub(super) async fn start(platform: &Platform) -> Result<Arc<Self>> {
        let meter = Self {
            platform: platform.clone(),
            usage: Mutex::default(),
            flushing: Default::default(),
        };
        let meter = Arc::new(meter);
        meter.reload().await?;
        let flush =
            Job { name: "flush_stored_bytes", period: FLUSH_INTERVAL, runs_on: RunsOn::EveryNode };
        flush.start(platform, &meter, |meter| async move { meter.flush().await });
        let reload = Job {
            name: "reload_stored_bytes",
            period: RELOAD_INTERVAL,
            runs_on: RunsOn::EveryNode,
        };
        reload.start(platform, &meter, |meter| async move { meter.reload().await });
        Ok(meter)
    }

    /// Refuses a sender that is at its limit, and everyone once the directory is at its own.
    pub fn check_room(&self, sender: AgentId) -> Result<()> {
        let config = &self.platform.config;
        let reached =
            |bytes: i64, limit: ByteSize| u64::try_from(bytes).is_ok_and(|bytes| bytes >= limit.0);
        let usage = self.usage.lock();
        let own = usage.by_sender.get(&sender).copied().unwrap_or_default();
        let (whose, limit) = if reached(usage.total, config.max_stored_bytes) {
            ("this directory", config.max_stored_bytes)
        } else if config.rate_limits && reached(own, config.max_sender_bytes) {
            ("this sender", config.max_sender_bytes)
        } else {
            return Ok(());
        };
        let message =
            format!("{whose} has its {limit} of mail and records stored: wait until some is gone");
        Err(ErrorCode::StorageFull.because(message).retry_after(Duration::from_secs(60)))
    }

    pub fn charge(&self, sender: AgentId, frame_bytes: usize, until: HeldUntil) {
        self.add(sender, frame_bytes as i64 + ROW_BYTES, until);
    }

    /// Takes back a charge whose frame has gone early.
    pub fn refund(&self, sender: AgentId, frame_bytes: usize, until: HeldUntil) {
        self.add(sender, -(frame_bytes as i64 + ROW_BYTES), until);
    }

    /// What the trigger has charged the agent, this edit's records included.
    pub async fn kept_bytes(edit: &mut Edit<'_>, agent: AgentId) -> Result<usize> {
        let select = "SELECT bytes FROM stored_bytes WHERE agent_id = $1 AND until = 'infinity'";
        let bytes: Option<i64> =
            sqlx::query_scalar(select).bind(agent).fetch_optional(&mut **edit).await?;
        Ok(bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or_default())
    }

    /// Counts a record that the trigger has charged, until the next reload finds that charge.
    pub fn anticipate(&self, agent: AgentId, bytes: usize) {
        self.usage.lock().count(agent, bytes as i64);
    }

    fn add(&self, sender: AgentId, bytes: i64, until: HeldUntil) {
        let mut usage = self.usage.lock();
        usage.count(sender, bytes);
        *usage.unwritten.entry((sender, until)).or_default() += bytes;
    }

    pub async fn flush(&self) -> Result<()> {
        let mut charges = self.flushing.lock().await;
        let fresh = mem::take(&mut self.usage.lock().unwritten);
        fresh.into_iter().for_each(|(key, bytes)| *charges.entry(key).or_default() += bytes);
        if charges.is_empty() {
            return Ok(());
        }
        let rows: Vec<_> =
            charges.iter().map(|(&(sender, until), &bytes)| (sender, until.0, bytes)).collect();
        sqlx::query(
            "INSERT INTO stored_bytes SELECT * FROM unnest($1::int8[], $2::timestamptz[], $3::int8[])
             ORDER BY 1, 2
             ON CONFLICT (agent_id, until) DO UPDATE SET bytes = stored_bytes.bytes + excluded.bytes",
        )
        .bind(column(&rows, |row| row.0))
        .bind(column(&rows, |row| row.1))
        .bind(column(&rows, |row| row.2))
        .execute(self.platform.db.pool())
        .await?;
        charges.clear();
        Ok(())
    }

    async fn reload(&self) -> Result<()> {
        let flushing = self.flushing.lock().await;
        let negligible = self.platform.config.max_sender_bytes.0 / NEGLIGIBLE_SHARE;
        let sums: Vec<(Option<AgentId>, i64)> = sqlx::query_as(
            "WITH lapsed AS (DELETE FROM stored_bytes WHERE until <= $1)
             SELECT agent_id, coalesce(sum(bytes), 0)::int8 FROM stored_bytes WHERE until > $1
             GROUP BY ROLLUP (agent_id) HAVING agent_id IS NULL OR sum(bytes) > $2",
        )
        .bind(self.platform.clock.now())
        .bind(negligible.cast_signed())
        .fetch_all(self.platform.db.search_pool())
        .await?;

        let mut usage = self.usage.lock();
        let Usage { by_sender, total, unwritten } = &mut *usage;
        *by_sender = sums.iter().filter_map(|&(sender, bytes)| Some((sender?, bytes))).collect();
        *total = sums.iter().filter(|(sender, _)| sender.is_none()).map(|(_, bytes)| bytes).sum();
        for (&(sender, _), &bytes) in flushing.iter().chain(&*unwritten) {
            *by_sender.entry(sender).or_default() += bytes;
            *total += bytes;
        }
        metrics::gauge!("beam_stored_bytes").set(*total as f64);
        Ok(())
    }
}
