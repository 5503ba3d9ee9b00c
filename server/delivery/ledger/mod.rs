//! The durable record of intents: which nonce belongs to which frame, and how each one ended.
//!
//! An intent costs two inserts and no update. Claims and outcomes of everything in flight share
//! their commits.

mod entry;
mod meter;
mod store;
mod watchers;

use std::{sync::Arc, time::Duration};

use beam_protocol::Nonce;
pub use entry::{Claim, Entry, EntryState, IntentId, Outcome, Ticket};
pub use meter::{HeldUntil, Meter};
use sqlx::PgPool;
pub use store::write as write_within;

use self::watchers::Watchers;
use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        batch::{Batch, Batcher},
        database::column,
        error::Result,
        http::Page,
        tasks::{Job, RunsOn},
    },
};

pub struct Ledger {
    platform: Platform,
    writer: Batcher<Write>,
    reader: Batcher<Recall>,
    pub meter: Arc<Meter>,
    pub watchers: Watchers,
}

impl Ledger {
    pub async fn start(platform: &Platform) -> Result<Arc<Self>> {
        let job = Job {
            name: "forget_intents",
            period: Duration::from_secs(60),
            runs_on: RunsOn::OneNode,
        };
        job.start(platform, platform, |platform| async move {
            let (pool, now) = (platform.db.pool(), platform.clock.now());
            store::forget_results(pool, now).await?;
            store::forget_intents(pool, now - platform.config.keep_intent_log).await
        });
        let pool = platform.db.pool();
        Ok(Arc::new(Self {
            platform: platform.clone(),
            writer: Batcher::start(platform, Write(pool.clone())),
            reader: Batcher::start(platform, Recall(pool.clone())),
            meter: Meter::start(platform).await?,
            watchers: Watchers::default(),
        }))
    }

    pub fn is_backed_up(&self) -> bool {
        self.writer.is_backed_up()
    }

    /// Commits the claim to a nonce. `None` if the nonce is taken.
    pub async fn claim(&self, claim: Claim) -> Result<Option<Ticket>> {
        let ticket = claim.ticket();
        Ok(self.writer.call(Record::Claim(claim)).await?.map(ticket))
    }

    /// Commits how an intent ended. False if it had ended already.
    pub async fn finish(&self, outcome: Outcome) -> Result<bool> {
        Ok(self.writer.call(Record::Outcome(outcome)).await?.is_some())
    }

    pub async fn recall(&self, nonce: &Nonce) -> Result<Option<Entry>> {
        self.reader.call(nonce.clone()).await
    }

    /// What the agent sent, received or both: the newest first, and without their results.
    pub async fn list(
        &self,
        sender: Option<AgentId>,
        recipient: Option<AgentId>,
        page: Page,
    ) -> Result<Vec<Entry>> {
        store::list(self.platform.db.pool(), sender, recipient, page).await
    }

    /// The latest intents of one agent to another whose nonces start with `prefix`: up to 1,000,
    /// and no more than have 16 MiB of results together.
    pub async fn between(
        &self,
        sender: AgentId,
        recipient: AgentId,
        prefix: &str,
    ) -> Result<Vec<Entry>> {
        store::between(self.platform.db.search_pool(), sender, recipient, prefix).await
    }
}

enum Record {
    Claim(Claim),
    Outcome(Outcome),
}

/// Replies with the intent's ID to each record that was the first of its kind.
struct Write(PgPool);

impl Batch for Write {
    type Request = Record;
    type Reply = Option<IntentId>;

    const NAME: &'static str = "ledger";

    async fn serve(&mut self, records: &[Record]) -> Result<Vec<Option<IntentId>>> {
        let (mut claims, mut outcomes) = (Vec::new(), Vec::new());
        for record in records {
            match record {
                Record::Claim(claim) => claims.push(claim),
                Record::Outcome(outcome) => outcomes.push(outcome),
            }
        }
        let mut written = store::write(&self.0, claims, outcomes).await?;
        Ok(column(records, |record| match record {
            Record::Claim(claim) => written.take_claim(claim),
            Record::Outcome(outcome) => written.take_outcome(outcome),
        }))
    }
}

struct Recall(PgPool);

impl Batch for Recall {
    type Request = Nonce;
    type Reply = Option<Entry>;

    const NAME: &'static str = "recall";

    async fn serve(&mut self, nonces: &[Nonce]) -> Result<Vec<Option<Entry>>> {
        let found = store::recall(&self.0, nonces).await?;
        Ok(column(nonces, |nonce| found.get(nonce).cloned()))
    }
}
