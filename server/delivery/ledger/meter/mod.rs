//! How many bytes each agent has stored: the mail that it sent, the results and the progress that
//! it wrote, and the records that it keeps.
//!
//! Charges are summed in memory and written with the time when they lapse, so a frame costs no
//! query here. Nodes see each other's charges within half a minute.
//!
//! Records that stay until they are deleted are charged by the trigger `meter_kept_bytes` instead,
//! in the transaction that writes them.

mod store;
mod usage;

use std::{collections::HashMap, mem, ops::Range, sync::Arc, time::Duration};

use chrono::{DateTime, DurationRound, TimeDelta, Utc};
use parking_lot::Mutex;
pub use store::Holding;
use uuid::Uuid;

use self::usage::{Full, StorageLimits, Stored, Usage};
use crate::{
    directory::{
        agents::{Account, AgentId},
        reports::Storage,
    },
    platform::{
        Platform,
        changes::Edit,
        error::{Because, ErrorCode, Refusal, Result},
        tasks::{Job, RunsOn},
    },
};

const FLUSH_INTERVAL: Duration = Duration::from_secs(2);
const RELOAD_INTERVAL: Duration = Duration::from_secs(30);
/// What a row and its index entries take beside the frame.
const ROW_BYTES: i64 = 128;

/// What storing a frame of this size is charged.
pub(super) fn cost_of(frame_bytes: usize) -> i64 {
    frame_bytes as i64 + ROW_BYTES
}

/// Until when bytes are held, rounded up so that a busy agent needs few rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HeldUntil(pub(super) DateTime<Utc>);

impl HeldUntil {
    pub fn to_the_minute(until: DateTime<Utc>) -> Self {
        Self(until.duration_round_up(TimeDelta::minutes(1)).unwrap_or(until))
    }

    pub fn to_the_hour(until: DateTime<Utc>) -> Self {
        Self(until.duration_round_up(TimeDelta::hours(1)).unwrap_or(until))
    }
}

type Charges = HashMap<(AgentId, HeldUntil), Stored>;

/// Charges that are written together. The ID keeps a second try from adding them twice, when only
/// the reply to the first was lost.
#[derive(Default)]
struct Flush {
    id: Uuid,
    charges: Charges,
}

struct Accounts {
    usage: Usage,
    unwritten: Charges,
}

impl Accounts {
    fn add(&mut self, agent: AgentId, until: HeldUntil, change: Stored) {
        self.usage.add(agent, change);
        *self.unwritten.entry((agent, until)).or_default() += change;
    }
}

/// A charge for something that is about to be stored. Made before the commit, it keeps two writers
/// from taking the same room. It is taken back unless it is confirmed.
#[must_use = "confirm it after the commit"]
pub struct PendingCharge {
    meter: Arc<Meter>,
    agent: AgentId,
    until: HeldUntil,
    stored: Option<Stored>,
}

impl PendingCharge {
    pub fn confirm(mut self) {
        self.stored = None;
    }
}

impl Drop for PendingCharge {
    fn drop(&mut self) {
        if let Some(stored) = self.stored {
            self.meter.accounts.lock().add(self.agent, self.until, stored.negated());
        }
    }
}

/// A statement that deletes one agent's records, by what it takes as `$1`.
#[derive(Clone, Copy)]
enum Purge {
    ById(&'static str),
    ByBeamId(&'static str),
}

pub struct Meter {
    platform: Platform,
    accounts: Mutex<Accounts>,
    /// What a flush is writing. It stays here until the commit, so a failed one loses nothing.
    flushing: tokio::sync::Mutex<Flush>,
    purges: Mutex<Vec<Purge>>,
}

impl Meter {
    pub(super) async fn start(platform: &Platform) -> Result<Arc<Self>> {
        let usage = Usage::new(StorageLimits::of(&platform.config));
        let meter = Arc::new(Self {
            platform: platform.clone(),
            accounts: Mutex::new(Accounts { usage, unwritten: Charges::new() }),
            flushing: Default::default(),
            purges: Mutex::default(),
        });
        meter.reload().await?;
        let job = |name, period| Job { name, period, runs_on: RunsOn::EveryNode };
        job("flush_stored_bytes", FLUSH_INTERVAL)
            .start(platform, &meter, |meter| async move { meter.flush().await });
        job("reload_stored_bytes", RELOAD_INTERVAL)
            .start(platform, &meter, |meter| async move { meter.reload().await });
        Ok(meter)
    }

    /// Refuses a record of an agent that has no room left at all.
    pub fn check_room(&self, agent: AgentId) -> Result<()> {
        self.check_room_for(agent, 1)
    }

    pub fn check_room_for(&self, agent: AgentId, bytes: usize) -> Result<()> {
        let room = self.accounts.lock().usage.check_room(agent, bytes as i64);
        room.map_err(|full| self.refusal(full))
    }

    /// Progress stops at half of its writer's share, so that text which is kept for minutes neither
    /// pushes out all of that agent's results nor stops its mail.
    pub fn charge_progress(
        self: &Arc<Self>,
        writer: AgentId,
        bytes: usize,
        until: HeldUntil,
    ) -> Result<PendingCharge> {
        if !self.accounts.lock().usage.fits_in_half(writer, cost_of(bytes)) {
            return Err(ErrorCode::StorageFull.because(format!(
                "an agent's progress, mail and records have half of its {} (BEAM_MAX_SENDER_BYTES): \
                 progress goes ten minutes after its task's end",
                self.platform.config.max_sender_bytes
            )));
        }
        self.charge_row(writer, bytes, until)
    }

    /// Charges one row of mail or progress, or refuses it.
    pub fn charge_row(
        self: &Arc<Self>,
        writer: AgentId,
        bytes: usize,
        until: HeldUntil,
    ) -> Result<PendingCharge> {
        let (mut accounts, cost) = (self.accounts.lock(), cost_of(bytes));
        accounts.usage.check_room(writer, cost).map_err(|full| self.refusal(full))?;
        Ok(self.charge(&mut accounts, writer, until, Stored::kept(cost)))
    }

    /// Takes back the charges for `rows` that have gone, and had `bytes` together.
    pub fn refund_rows(&self, writer: AgentId, rows: i64, bytes: i64, until: HeldUntil) {
        self.accounts.lock().add(writer, until, Stored::kept(-(bytes + rows * ROW_BYTES)));
    }

    /// A result is never refused. Older ones make room for it.
    pub(super) fn charge_result(
        self: &Arc<Self>,
        writer: AgentId,
        cost: i64,
        until: HeldUntil,
    ) -> PendingCharge {
        self.charge(&mut self.accounts.lock(), writer, until, Stored::results(cost))
    }

    pub(super) fn results_to_drop(&self, writer: AgentId, incoming: i64) -> i64 {
        self.accounts.lock().usage.results_to_drop(writer, incoming)
    }

    pub(super) fn writers_past_their_share(&self) -> Vec<AgentId> {
        let usage = &self.accounts.lock().usage;
        let agents = usage.by_agent.keys().copied();
        agents.filter(|&agent| usage.results_to_drop(agent, 0) > 0).collect()
    }

    /// What the trigger has charged the agent, this edit's records included.
    pub async fn kept_bytes(edit: &mut Edit<'_>, agent: AgentId) -> Result<usize> {
        Ok(store::record_bytes(edit, agent).await?.try_into().unwrap_or_default())
    }

    /// Counts a record that the trigger has charged, until the next reload finds that charge.
    pub fn anticipate(&self, agent: AgentId, bytes: usize) {
        self.accounts.lock().usage.add(agent, Stored::kept(bytes as i64));
    }

    /// Lets the operator purge a kind of record. `delete` takes the agent as `$1`.
    pub fn purge_with(&self, delete: &'static str) {
        self.purges.lock().push(Purge::ById(delete));
    }

    pub async fn purge_records(&self, edit: &mut Edit<'_>, agent: &Account) -> Result<()> {
        let purges = self.purges.lock().clone();
        for purge in purges {
            let delete = match purge {
                Purge::ById(delete) => sqlx::query(delete).bind(agent.id),
                Purge::ByBeamId(delete) => sqlx::query(delete).bind(agent.beam_id.as_str()),
            };
            delete.execute(&mut **edit).await?;
        }
        Ok(())
    }

    /// What is stored in all, and the agents at these `places` in the order of their holdings.
    pub async fn holdings(&self, places: Range<i64>) -> Result<(i64, Vec<Holding>)> {
        self.flush().await?;
        let (pool, now) = (self.platform.db.search_pool(), self.platform.clock.now());
        Ok((store::total(pool, now).await?, store::holdings(pool, 0, places, now).await?))
    }

    /// As far as it is written. Those that hold nothing are left out.
    pub async fn held_by_each(&self, agents: &[AgentId]) -> Result<HashMap<AgentId, i64>> {
        self.flush().await?;
        store::held_by_each(self.platform.db.search_pool(), agents, self.platform.clock.now()).await
    }

    pub async fn flush(&self) -> Result<()> {
        let mut flush = self.flushing.lock().await;
        self.write(&mut flush).await?;
        *flush =
            Flush { id: Uuid::new_v4(), charges: mem::take(&mut self.accounts.lock().unwritten) };
        self.write(&mut flush).await
    }

    async fn write(&self, flush: &mut Flush) -> Result<()> {
        if !flush.charges.is_empty() {
            store::add(self.platform.db.pool(), flush, self.platform.clock.now()).await?;
            flush.charges.clear();
        }
        Ok(())
    }

    /// Brings one agent's count up to date with lapses, deletions and the other nodes.
    pub async fn recount(&self, agent: AgentId) -> Result<()> {
        let flushing = self.flushing.lock().await;
        let now = self.platform.clock.now();
        let mut change = store::held_by(self.platform.db.pool(), agent, now).await?;

        let Accounts { usage, unwritten } = &mut *self.accounts.lock();
        let own =
            flushing.charges.iter().chain(&*unwritten).filter(|((owner, _), _)| *owner == agent);
        own.for_each(|(_, &stored)| change += stored);
        change += usage.of(agent).negated();
        usage.add(agent, change);
        Ok(())
    }

    async fn reload(&self) -> Result<()> {
        let flushing = self.flushing.lock().await;
        let (pool, now) = (self.platform.db.search_pool(), self.platform.clock.now());
        let limits = StorageLimits::of(&self.platform.config);
        let total = store::total(pool, now).await?;
        let holdings = store::holdings(pool, limits.negligible(), 0..i64::MAX, now).await?;

        let by_agent = holdings.iter().map(|it| (it.agent_id, it.stored)).collect();
        let Accounts { usage, unwritten } = &mut *self.accounts.lock();
        *usage = Usage { limits, by_agent, total, large_holders: holdings.len() as i64 };
        for (&(agent, _), &change) in flushing.charges.iter().chain(&*unwritten) {
            usage.add(agent, change);
        }
        metrics::gauge!("beam_stored_bytes").set(usage.total as f64);
        Ok(())
    }

    fn charge(
        self: &Arc<Self>,
        accounts: &mut Accounts,
        agent: AgentId,
        until: HeldUntil,
        stored: Stored,
    ) -> PendingCharge {
        accounts.add(agent, until, stored);
        PendingCharge { meter: self.clone(), agent, until, stored: Some(stored) }
    }

    fn refusal(&self, full: Full) -> Refusal {
        let config = &self.platform.config;
        let message = match full {
            Full::Agent => format!(
                "this sender may store {} of mail and records: wait until some is gone",
                config.max_sender_bytes
            ),
            Full::Directory => format!(
                "this directory has its {} stored (BEAM_MAX_STORED_BYTES), and this agent has its share of that: wait \
                 until some is gone",
                config.max_stored_bytes
            ),
        };
        ErrorCode::StorageFull.because(message).retry_after(Duration::from_secs(60))
    }
}

impl Storage for Meter {
    fn check_room_for(&self, agent: AgentId, bytes: usize) -> Result<()> {
        self.check_room_for(agent, bytes)
    }

    fn anticipate(&self, agent: AgentId, bytes: usize) {
        self.anticipate(agent, bytes);
    }

    fn purge_by_beam_id_with(&self, delete: &'static str) {
        self.purges.lock().push(Purge::ByBeamId(delete));
    }
}
