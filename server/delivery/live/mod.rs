//! Live delivery, at most once: claim the nonce, hand the intent over, commit the result.

mod dispatch;
mod pending;

use std::sync::Arc;

use beam_protocol::{BeamId, Nonce, REPLAY_WINDOW};
pub use dispatch::Reply;
use tokio_util::task::TaskTracker;

use self::pending::{Completion, PendingIntents};
use super::{
    admission::{Admission, Answer},
    cluster::{Cluster, Notice},
    connections::{Connections, Outbox, Outgoing},
    ledger::{HeldUntil, Ledger, Outcome, Ticket},
    route::Routes,
    webhooks::Webhooks,
};
use crate::{
    directory::trust::Trust,
    platform::{
        Platform,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

pub struct Relay {
    platform: Platform,
    trust: Arc<Trust>,
    admission: Arc<Admission>,
    cluster: Arc<Cluster>,
    connections: Arc<Connections>,
    ledger: Arc<Ledger>,
    routes: Arc<Routes>,
    webhooks: Arc<Webhooks>,
    pending: PendingIntents,
    /// Counts the intents that a shutdown waits for.
    under_way: TaskTracker,
}

impl Relay {
    pub fn new(routes: &Arc<Routes>, ledger: &Arc<Ledger>, trust: &Arc<Trust>) -> Arc<Self> {
        Arc::new(Self {
            platform: routes.platform.clone(),
            trust: trust.clone(),
            admission: routes.admission.clone(),
            cluster: routes.connections.cluster.clone(),
            connections: routes.connections.clone(),
            ledger: ledger.clone(),
            routes: routes.clone(),
            webhooks: routes.webhooks.clone(),
            pending: PendingIntents::default(),
            under_way: TaskTracker::new(),
        })
    }

    /// The ticket of an intent that waits on this node, which saves asking the ledger.
    pub fn pending_ticket(&self, nonce: &Nonce) -> Option<Ticket> {
        self.pending.ticket(nonce)
    }

    /// Commits the result of a live intent, and then passes it to whoever waits. False if the
    /// intent had ended already.
    pub async fn answer(&self, ticket: Ticket, answer: &Answer) -> Result<bool> {
        let first = self.finish(ticket, &answer.nonce, Ok(answer.frame.clone())).await?;
        if first {
            self.trust.intent_answered(ticket.recipient, answer.signed);
        }
        let completion =
            if first { Completion::Answered(answer.frame.clone()) } else { Completion::InLedger };
        if !self.pending.complete(&answer.nonce, completion) {
            self.cluster.tell_all(Notice::Settled { nonce: answer.nonce.clone(), recipient: None });
        }
        Ok(first)
    }

    /// Another node has committed the outcome of `nonce`.
    pub fn settled_elsewhere(&self, nonce: &Nonce) {
        self.pending.complete(nonce, Completion::InLedger);
        self.ledger.watchers.wake(nonce);
    }

    /// Ends a poll. What it has fetched can still be answered; the rest fails now.
    pub fn end_poll(&self, agent: &BeamId, outbox: &Arc<Outbox>) {
        for unfetched in self.connections.remove(agent, outbox) {
            if let Outgoing::Intent { intent, .. } = unfetched {
                self.pending.complete(&intent.header().nonce, Completion::Failed(recipient_left()));
            }
        }
    }

    /// Resolves once no intent is under way. Only for a shutdown.
    pub async fn drained(&self) {
        self.under_way.close();
        self.under_way.wait().await;
    }

    async fn finish(
        &self,
        ticket: Ticket,
        nonce: &Nonce,
        result: Result<Arc<str>>,
    ) -> Result<bool> {
        let finished_at = self.platform.clock.now();
        let keep_result_until =
            finished_at + REPLAY_WINDOW + self.platform.config.keep_live_results;
        let bytes = result.as_ref().map(|frame| frame.len()).ok();
        let outcome = Outcome {
            intent: ticket.id,
            finished_at,
            delivered_at: None,
            result,
            keep_result_until,
        };
        let first = self.ledger.finish(outcome).await?;
        if let Some(bytes) = bytes.filter(|_| first) {
            self.ledger.meter.charge(
                ticket.sender,
                bytes,
                HeldUntil::to_the_minute(keep_result_until),
            );
        }
        self.ledger.watchers.wake(nonce);
        Ok(first)
    }
}

fn recipient_left() -> Refusal {
    ErrorCode::DeliveryFailed
        .because("the recipient went away before it answered, and may have acted on the intent")
}
