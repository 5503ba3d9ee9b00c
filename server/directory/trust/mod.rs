//! Heartbeats and signatures, summed in memory and turned into scores in batches.
//!
//! Recording takes one short lock and no query, so the relay can do it for every frame. A crash
//! loses the last seconds of evidence, and nothing else.

mod explanation;
mod health;
mod score;
mod store;
mod tally;

use std::{mem, sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
pub use explanation::{TrustExplanation, UptimeHistory};
pub use health::Health;
pub use score::UptimeSlot;
pub use store::{TrackRecord, forget};

use self::{score::EarnedTrust, tally::Tally};
use crate::{
    directory::agents::{self, Account, Activity, AgentId, Agents},
    platform::{
        Platform,
        changes::Edit,
        error::Result,
        tasks::{Job, RunsOn},
    },
};
use beam_protocol::api::AgentStatus;

const FLUSH_INTERVAL: Duration = Duration::from_secs(2);
const DECAY_INTERVAL: Duration = Duration::from_secs(300);

pub struct Trust {
    platform: Platform,
    agents: Arc<Agents>,
    fresh: parking_lot::Mutex<Tally>,
    /// What a flush is writing. It stays here until the commit, so a failed one loses nothing.
    flushing: tokio::sync::Mutex<Tally>,
}

impl Trust {
    pub fn start(platform: &Platform, agents: &Arc<Agents>) -> Arc<Self> {
        let trust = Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            fresh: Default::default(),
            flushing: Default::default(),
        });
        let flush =
            Job { name: "flush_evidence", period: FLUSH_INTERVAL, runs_on: RunsOn::EveryNode };
        flush.start(platform, &trust, |trust| async move { trust.flush().await });
        let decay = Job { name: "decay_trust", period: DECAY_INTERVAL, runs_on: RunsOn::OneNode };
        decay.start(platform, &trust, |trust| async move { trust.decay().await });
        trust
    }

    /// Counts a heartbeat and returns its time. `None` leaves what was last announced.
    pub fn beat(
        &self,
        agent: AgentId,
        status: Option<AgentStatus>,
        health: Option<Health>,
    ) -> DateTime<Utc> {
        let now = self.platform.clock.now();
        let (slot, mut tally) = (UptimeSlot::at(now), self.fresh.lock());
        tally.day(agent, slot).mark(slot.within_day());
        let activity = tally.activity(agent);
        activity.last_seen = Some(now);
        activity.status = status.or(activity.status);
        activity.health = health.map(|health| health.0).or(activity.health.take());
        now
    }

    pub fn socket_proven(&self, agent: AgentId) {
        self.beat(agent, Some(AgentStatus::Alive), None);
        self.fresh.lock().activity(agent).proved_socket = true;
    }

    /// The first use of an intent's nonce.
    pub fn intent_accepted(&self, sender: AgentId, signed: bool) {
        let (slot, mut tally) = (self.slot(), self.fresh.lock());
        tally.intents += 1;
        tally.day(sender, slot).succeeded += i64::from(signed);
    }

    /// The first result for an intent.
    pub fn intent_answered(&self, recipient: AgentId, signed: bool) {
        let (slot, mut tally) = (self.slot(), self.fresh.lock());
        tally.activity(recipient).intents_handled += 1;
        tally.day(recipient, slot).succeeded += i64::from(signed);
    }

    /// Only for a frame that came with the agent's own proof, or anyone could ruin a rival by
    /// sending garbage in its name.
    pub fn signature_failed(&self, agent: AgentId) {
        let slot = self.slot();
        self.fresh.lock().day(agent, slot).failed += 1;
    }

    pub async fn intents_processed(&self) -> Result<i64> {
        let flushing = self.flushing.lock().await;
        let written = store::intents_processed(self.platform.db.pool()).await?;
        Ok(written + flushing.intents + self.fresh.lock().intents)
    }

    /// The agent's heartbeats and good signatures, over the days that are kept.
    pub async fn track_record(&self, agent: AgentId) -> Result<TrackRecord> {
        store::track_record(self.platform.db.search_pool(), agent).await
    }

    /// Writes the evidence and the scores that follow from it.
    pub async fn flush(&self) -> Result<()> {
        let mut tally = self.flushing.lock().await;
        let fresh = mem::take(&mut *self.fresh.lock());
        tally.absorb(fresh);
        let agents = tally.agents();
        if !agents.is_empty() {
            rescore(self.platform.edit().await?, &agents, &tally).await?;
            *tally = Tally::default();
        }
        Ok(())
    }

    async fn decay(&self) -> Result<()> {
        let pool = self.platform.db.pool();
        loop {
            let due = store::due(pool, self.platform.clock.now()).await?;
            if due.is_empty() {
                return store::forget_days_before(pool, self.slot().window_start().day()).await;
            }
            rescore(self.platform.edit().await?, &due, &Tally::default()).await?;
        }
    }

    fn slot(&self) -> UptimeSlot {
        UptimeSlot::at(self.platform.clock.now())
    }
}

async fn rescore(mut edit: Edit<'_>, agents: &[AgentId], tally: &Tally) -> Result<()> {
    let created = Account::lock_all(&mut edit, agents).await?;
    store::add(&mut edit, tally).await?;
    let evidence = store::evidence(&mut edit, agents).await?;
    let earned = |(agent, created_at): (AgentId, DateTime<Utc>)| {
        let (slots, succeeded, failed) = evidence.get(&agent).copied().unwrap_or_default();
        (agent, EarnedTrust::new(slots, succeeded, failed, edit.now - created_at))
    };
    let scores: Vec<_> = created.into_iter().map(earned).collect();
    store::save_scores(&mut edit, &scores).await?;

    let idle = Activity::default();
    let rows = scores.iter().map(|(agent, earned)| {
        (*agent, earned.earned_thousandths(), tally.activity.get(agent).unwrap_or(&idle))
    });
    agents::record_activity(&mut edit, &rows.collect::<Vec<_>>()).await?;
    edit.commit().await
}
