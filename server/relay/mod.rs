//! Live delivery, at most once: claim the nonce, hand the intent over, commit the result.

mod admission;
mod answer;
mod dispatch;
mod flights;
mod line;
mod seats;
mod switchboard;
mod watchers;

use std::sync::Arc;

pub use admission::{Admission, Admitted, Via, invalid_intent, nonce_taken};
pub use answer::{Answer, echo, failure, invalid_result, result_message};
use beam_protocol::{BeamId, Nonce, REPLAY_WINDOW};
pub use dispatch::{Dispatch, Reply};
pub use line::{Line, LineEvent, Outgoing, Reservation};
pub use switchboard::{Contact, Switchboard};
use tokio_util::task::TaskTracker;

use self::{
    flights::{Flights, Landing},
    watchers::Watchers,
};
use crate::{
    cluster::{Cluster, Notice},
    ledger::{Holding, Ledger, Outcome, Ticket},
    platform::{
        Platform,
        error::{Code, Refusal, Result},
    },
    webhooks::Webhooks,
};

pub struct Relay {
    platform: Platform,
    ledger: Arc<Ledger>,
    webhooks: Arc<Webhooks>,
    cluster: Arc<Cluster>,
    pub admission: Arc<Admission>,
    pub switchboard: Arc<Switchboard>,
    pub watchers: Watchers,
    flights: Flights,
    /// Counts the intents that a shutdown waits for.
    under_way: TaskTracker,
}

impl Relay {
    pub fn start(
        admission: &Arc<Admission>,
        switchboard: &Arc<Switchboard>,
        webhooks: &Arc<Webhooks>,
        cluster: &Arc<Cluster>,
    ) -> Arc<Self> {
        switchboard.doubt_on_changes();
        Arc::new(Self {
            platform: admission.platform.clone(),
            ledger: admission.ledger.clone(),
            webhooks: webhooks.clone(),
            cluster: cluster.clone(),
            admission: admission.clone(),
            switchboard: switchboard.clone(),
            watchers: Watchers::default(),
            flights: Flights::default(),
            under_way: TaskTracker::new(),
        })
    }

    /// The ticket of an intent that waits on this node, which saves asking the ledger.
    pub fn in_flight(&self, nonce: &Nonce) -> Option<Ticket> {
        self.flights.ticket(nonce)
    }

    /// Commits the result of a live intent, and then passes it to whoever waits. False if the
    /// intent had ended already.
    pub async fn answer(&self, ticket: Ticket, answer: &Answer) -> Result<bool> {
        let first = self.finish(ticket, &answer.nonce, Ok(answer.frame.clone())).await?;
        if first {
            self.admission.trust.intent_answered(ticket.recipient, answer.signed);
        }
        let landing =
            if first { Landing::Answered(answer.frame.clone()) } else { Landing::Settled };
        if !self.flights.land(&answer.nonce, landing) {
            self.cluster.tell_all(Notice::Settled { nonce: answer.nonce.clone(), recipient: None });
        }
        Ok(first)
    }

    /// Another node has committed the outcome of `nonce`.
    pub fn settled_elsewhere(&self, nonce: &Nonce) {
        self.flights.land(nonce, Landing::Settled);
        self.watchers.wake(nonce);
    }

    /// Ends a poll's line. What it has fetched can still be answered; the rest fails now.
    pub fn end_poll(&self, agent: &BeamId, line: &Arc<Line>) {
        for unfetched in self.switchboard.remove(agent, line) {
            if let Outgoing::Intent { intent, .. } = unfetched {
                self.flights.land(&intent.header().nonce, Landing::Lost(recipient_left()));
            }
        }
    }

    /// Sends `message` to a socket of `agent`, if it has one with room.
    pub fn push(&self, agent: &BeamId, message: String, other_nodes: bool) {
        match self.switchboard.find(agent, 0, other_nodes) {
            Ok(Some(Contact::Node(node))) => {
                self.cluster.tell(node, Notice::Push { agent: agent.clone(), message })
            }
            _ => {
                let line = self.switchboard.local_socket(agent, 0);
                if let Some(room) = line.and_then(|line| line.reserve(message.len()).ok()) {
                    room.send(Outgoing::Text(message));
                }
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
            self.ledger.meter.charge(ticket.sender, bytes, Holding::for_minutes(keep_result_until));
        }
        self.watchers.wake(nonce);
        Ok(first)
    }
}

fn recipient_left() -> Refusal {
    Code::DeliveryFailed
        .because("the recipient went away before it answered, and may have acted on the intent")
}
