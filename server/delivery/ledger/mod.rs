//! The durable record of intents: which nonce belongs to which frame, and how each one ended.
//!
//! An intent costs two inserts and no update. Claims and outcomes of everything in flight share
//! their commits.

mod entry;
mod log;
mod meter;
mod refusals;
mod results;
mod retention;
mod store;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use beam_protocol::Nonce;
use chrono::{DateTime, Utc};
pub use entry::{
    Claim, Entry, EntryState, IntentId, Outcome, Ticket, report_ending, unknown_intent,
};
pub use log::{AcceptedIntent, LogFilter, LogPage, Reader};
pub use meter::{HeldUntil, Meter, PendingCharge};
pub use refusals::{Attempt, RefusedIntent};
pub use results::{ChargedResult, NewResult};
pub use store::{find_without_results as find_within, write as write_within};

use self::{refusals::Refusals, results::Results};
use super::watchers::Watchers;
use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        batch::{Batch, Batcher},
        budget::{Allowance, Budget, Need, Share, Terms},
        database::{Pool, column},
        error::{ErrorCode, Refusal, Result},
    },
};

/// With more claims than this waiting for their commit, the node is overloaded.
const MAX_WAITING_CLAIMS: usize = 2560;
const SENDER: Share = Share::of_free(4.0, OVERLOADED);
const OVERLOADED: &str = "this node is overloaded: send this again shortly";

pub struct Ledger {
    platform: Platform,
    writer: Batcher<Write>,
    reader: Batcher<Find>,
    waiting_claims: Arc<Budget>,
    pub meter: Arc<Meter>,
    pub results: Arc<Results>,
    pub refusals: Refusals,
    /// Woken when an intent ends.
    pub watchers: Watchers,
}

impl Ledger {
    pub async fn start(platform: &Platform) -> Result<Arc<Self>> {
        retention::start(platform);
        let meter = Meter::start(platform).await?;
        let pool = platform.db.pool();
        Ok(Arc::new(Self {
            platform: platform.clone(),
            writer: Batcher::start(platform, Write(pool.clone())),
            reader: Batcher::start(platform, Find(pool.clone())),
            waiting_claims: Budget::new(Terms {
                name: "claims",
                limit: MAX_WAITING_CLAIMS,
                floor: 16,
                full: Refusal::unavailable(OVERLOADED),
                over_share: ErrorCode::Unavailable,
            }),
            results: Results::start(platform, &meter),
            refusals: Refusals::start(platform),
            meter,
            watchers: Watchers::default(),
        }))
    }

    /// Refuses a sender that has its share of the claims that wait, rather than let it wait longer.
    pub fn check_backlog(&self, sender: AgentId) -> Result<()> {
        self.claims_of(sender).charge(1, Need::New).map(drop)
    }

    /// Commits the claim to a nonce. `None` if the nonce is taken.
    pub async fn claim(&self, claim: Claim) -> Result<Option<Ticket>> {
        let ticket = claim.ticket();
        let _waiting = self.claims_of(claim.sender).charge(1, Need::Unavoidable)?;
        Ok(self.writer.call(Record::Claim(claim)).await?.map(ticket))
    }

    /// Commits how an intent ended. False if it had ended already.
    pub async fn finish(&self, outcome: Outcome) -> Result<bool> {
        Ok(self.writer.call(Record::Outcome(outcome)).await?.is_some())
    }

    /// Frees the nonce of an intent that was refused after its claim. False if it has ended already.
    pub async fn release(&self, ticket: Ticket, nonce: &Nonce) -> Result<bool> {
        let released = store::release(self.platform.db.pool(), ticket.id).await?;
        self.watchers.wake(nonce);
        Ok(released)
    }

    /// For those of `senders` that have lost entries early: the latest time at which one of those
    /// can have been signed.
    pub async fn forgotten_until(
        &self,
        senders: &[AgentId],
    ) -> Result<HashMap<AgentId, DateTime<Utc>>> {
        retention::forgotten_until(self.platform.db.pool(), senders).await
    }

    pub async fn find(&self, nonce: &Nonce) -> Result<Option<Entry>> {
        self.reader.call(nonce.clone()).await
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

    pub async fn accepted_at(&self, intent: IntentId) -> Result<Option<DateTime<Utc>>> {
        store::accepted_at(self.platform.db.pool(), intent).await
    }

    /// Those of `intents` that had not ended by `moment`.
    pub async fn unfinished_at(
        &self,
        intents: &[IntentId],
        moment: DateTime<Utc>,
    ) -> Result<HashSet<IntentId>> {
        store::unfinished_at(self.platform.db.pool(), intents, moment).await
    }

    fn claims_of(&self, sender: AgentId) -> Allowance {
        self.waiting_claims.allowance([SENDER.held_by(sender)])
    }
}

enum Record {
    Claim(Claim),
    Outcome(Outcome),
}

/// Replies with the intent's ID to each record that was the first of its kind.
struct Write(Pool);

impl Batch for Write {
    type Request = Record;
    type Reply = Option<IntentId>;

    const NAME: &'static str = "ledger";

    fn bytes(record: &Record) -> usize {
        match record {
            Record::Outcome(Outcome { result: Ok(result), .. }) => result.frame.len(),
            _ => 0,
        }
    }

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

struct Find(Pool);

impl Batch for Find {
    type Request = Nonce;
    type Reply = Option<Entry>;

    const NAME: &'static str = "recall";
    /// Each may bring a result of the largest size.
    const MAX_REQUESTS: usize = 64;

    async fn serve(&mut self, nonces: &[Nonce]) -> Result<Vec<Option<Entry>>> {
        let found = store::find(&self.0, nonces).await?;
        Ok(column(nonces, |nonce| found.get(nonce).cloned()))
    }
}
