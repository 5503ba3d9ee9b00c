//! Live delivery, at most once: claim the nonce, hand the intent over, commit the result.

mod dispatch;
mod orphans;
mod outbound;
mod pending;

use std::sync::Arc;

use beam_protocol::{BeamId, Nonce};
pub use dispatch::{DispatchResult, LiveResult};
use tokio_util::task::TaskTracker;

use self::pending::{Completion, PendingIntents};
use super::{
    admission::{Admission, VerifiedResult},
    cluster::{Cluster, Notice},
    connections::{Connections, Outbox, Outgoing, recipient_left},
    federation::Federation,
    ledger::{Ledger, NewResult, Outcome, PendingCharge, Ticket, report_ending},
    route::Routes,
    webhooks::Webhooks,
};
use crate::{
    directory::trust::Trust,
    platform::{
        Platform,
        error::{Refusal, Result},
    },
};

pub struct Relay {
    platform: Platform,
    trust: Arc<Trust>,
    admission: Arc<Admission>,
    cluster: Arc<Cluster>,
    connections: Arc<Connections>,
    federation: Arc<Federation>,
    ledger: Arc<Ledger>,
    routes: Arc<Routes>,
    webhooks: Arc<Webhooks>,
    pending: PendingIntents,
    /// Counts the intents that a shutdown waits for.
    under_way: TaskTracker,
}

impl Relay {
    pub fn new(
        routes: &Arc<Routes>,
        ledger: &Arc<Ledger>,
        trust: &Arc<Trust>,
        federation: &Arc<Federation>,
    ) -> Arc<Self> {
        Arc::new(Self {
            platform: routes.platform.clone(),
            trust: trust.clone(),
            admission: routes.admission.clone(),
            cluster: routes.connections.cluster.clone(),
            connections: routes.connections.clone(),
            federation: federation.clone(),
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
    pub async fn answer(&self, ticket: Ticket, answer: &VerifiedResult) -> Result<bool> {
        let first = self.finish(ticket, &answer.nonce, Ok(answer.for_ledger())).await?;
        if first {
            self.trust.intent_answered(ticket.recipient, answer.signed);
        }
        let completion =
            if first { Completion::Answered(answer.frame.clone()) } else { Completion::InLedger };
        self.complete(&answer.nonce, completion);
        Ok(first)
    }

    /// Like [`answer`](Self::answer), for an intent that ends without a result.
    pub async fn fail(&self, ticket: Ticket, nonce: &Nonce, why: Refusal) -> Result<bool> {
        let first = self.finish(ticket, nonce, Err(why)).await?;
        self.complete(nonce, Completion::InLedger);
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
            if let Outgoing::Intent { handover, .. } = unfetched {
                self.pending.complete(handover.nonce(), Completion::Failed(recipient_left()));
            }
        }
    }

    /// Resolves once no intent is under way. Only for a shutdown.
    pub async fn drained(&self) {
        self.under_way.close();
        self.under_way.wait().await;
    }

    /// Tells whichever node waits for the intent that its outcome is committed.
    fn complete(&self, nonce: &Nonce, completion: Completion) {
        if !self.pending.complete(nonce, completion) {
            self.cluster.tell_all(Notice::Settled { nonce: nonce.clone(), recipient: None });
        }
    }

    async fn finish(
        &self,
        ticket: Ticket,
        nonce: &Nonce,
        result: Result<NewResult>,
    ) -> Result<bool> {
        let (result, charge) = match result {
            Ok(result) => {
                let (result, charge) = self.ledger.results.charge(result, false).await?;
                (Ok(result), Some(charge))
            }
            Err(why) => (Err(why), None),
        };
        let outcome = Outcome {
            intent: ticket.id,
            sender: ticket.sender,
            queued: false,
            finished_at: self.platform.clock.now(),
            delivered_at: None,
            result: result.clone(),
        };
        let first = self.ledger.finish(outcome).await?;
        if first {
            charge.into_iter().for_each(PendingCharge::confirm);
            report_ending(nonce, &result);
        }
        self.ledger.watchers.wake(nonce);
        Ok(first)
    }
}
