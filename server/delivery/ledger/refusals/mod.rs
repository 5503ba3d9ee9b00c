//! Intents that their senders really sent, and that were refused before they had a nonce.
//!
//! No sender waits for this record, and none can make it grow: it is written in the background, and
//! whatever is past a sender's rate or finds the queue full is only logged.

mod store;

use std::time::Duration;

use beam_protocol::{BeamId, Fingerprint, Nonce, TraceParent, VerifiedIntent};
use chrono::{DateTime, TimeDelta, Utc};
pub(super) use store::find;

use super::retention::fair_cap;
use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        batch::{Batch, Batcher},
        database::{Pool, column},
        error::{ErrorCode, Refusal, Result},
        limits::Rate,
        tasks::{Job, RunsOn},
    },
};

const LIFETIME: TimeDelta = TimeDelta::days(7);
const PER_SENDER_AND_MINUTE: i64 = 600;
const MAX_PER_SENDER: f64 = 1000.0;
/// A row has about 600 bytes, and 4 KB at most.
const MAX_IN_ALL: f64 = 200_000.0;

/// How an intent was handed in.
#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    pub sender: AgentId,
    pub queued: bool,
    pub traceparent: Option<TraceParent>,
}

struct NewRefusal {
    attempt: Attempt,
    addressee: BeamId,
    refused_at: DateTime<Utc>,
    nonce: Nonce,
    fingerprint: Fingerprint,
    name: String,
    why: Refusal,
}

#[derive(Debug, sqlx::FromRow)]
pub struct RefusedIntent {
    /// From the same sequence as an accepted intent's.
    pub id: i64,
    pub sender: AgentId,
    #[sqlx(try_from = "String")]
    pub addressee: BeamId,
    pub refused_at: DateTime<Utc>,
    pub queued: bool,
    #[sqlx(try_from = "String")]
    pub nonce: Nonce,
    pub name: String,
    pub error_code: String,
    pub error: String,
    pub refused_by: Option<String>,
    pub traceparent: Option<String>,
}

pub struct Refusals {
    platform: Platform,
    writer: Batcher<WriteRefusals>,
    rate: Rate<AgentId>,
}

impl Refusals {
    pub(super) fn start(platform: &Platform) -> Self {
        let period = Duration::from_secs(60);
        let job = Job { name: "forget_refusals", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move { trim(&platform).await });
        let most = PER_SENDER_AND_MINUTE;
        Self {
            platform: platform.clone(),
            writer: Batcher::start(platform, WriteRefusals(platform.db.pool().clone())),
            rate: Rate::new("listed refusals", most, most, true, &platform.clock),
        }
    }

    /// Returns at once.
    pub fn note(&self, intent: &VerifiedIntent, attempt: Attempt, why: &Refusal) {
        let header = intent.header();
        let (nonce, from, to, code) = (&header.nonce, &header.from, &header.to, why.code.as_str());
        tracing::debug!(%nonce, %from, %to, code, "an intent was refused");
        // These say nothing about the intent, and a node in trouble should write less.
        let is_our_failure = matches!(why.code, ErrorCode::Unavailable | ErrorCode::Internal);
        if is_our_failure || self.rate.charge(&attempt.sender).is_err() {
            return;
        }
        self.writer.offer(NewRefusal {
            attempt,
            addressee: to.clone(),
            refused_at: self.platform.clock.now(),
            nonce: nonce.clone(),
            fingerprint: intent.fingerprint(),
            name: header.name.clone(),
            why: why.clone(),
        });
    }
}

/// Those who were refused most lose their oldest first.
async fn trim(platform: &Platform) -> Result<()> {
    let pool = &platform.db.pool().patient();
    store::remove_before(pool, platform.clock.now() - LIFETIME).await?;
    let counts = store::count_by_sender(pool).await?;
    let sizes = column(&counts, |&(_, count)| count as f64);
    let cap = fair_cap(sizes, MAX_IN_ALL).map_or(MAX_PER_SENDER, |cap| cap.min(MAX_PER_SENDER));
    let over_cap = counts.iter().filter(|&&(_, count)| count as f64 > cap);
    store::keep_newest(pool, &column(over_cap, |&(sender, _)| sender), cap as i64).await
}

struct WriteRefusals(Pool);

impl Batch for WriteRefusals {
    type Request = NewRefusal;
    type Reply = ();

    const NAME: &'static str = "refusals";
    const IS_VITAL: bool = false;

    async fn serve(&mut self, batch: &[NewRefusal]) -> Result<Vec<()>> {
        store::insert(&self.0, batch).await.map(|()| vec![(); batch.len()])
    }
}
