//! One live intent, from the choice of its way to its committed outcome.

use std::{sync::Arc, time::Instant};

use beam_protocol::{BeamId, Delivery, Nonce, PayloadName, VerifiedIntent};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::{
    Admitted, Contact, Outgoing, Relay, Reservation, echo, flights::Landing, nonce_taken,
    recipient_left,
};
use crate::{
    agents::{Account, AgentId, Presence},
    cluster::NodeId,
    ledger::{Claim, Entry, State, Ticket},
    platform::error::{Code, Refusal, Result},
    webhooks::WebhookTurn,
};

/// How an intent reaches its recipient from this node.
enum Way {
    Echo,
    Line(Reservation),
    Webhook(WebhookTurn),
}

enum Plan {
    Deliver(AgentId, Way),
    /// The node that holds the recipient does everything, the claim included.
    Forward(NodeId),
    Object(Refusal),
}

/// An intent that is ready to go. Everything that reads a cache has been done, so a socket can
/// hold many of these without one ever waiting for another.
pub struct Dispatch {
    relay: Arc<Relay>,
    intent: Box<VerifiedIntent>,
    sender: AgentId,
    plan: Plan,
    _under_way: TaskTrackerToken,
}

pub struct Reply {
    /// The result frame, as the recipient sent it.
    pub frame: Arc<str>,
    /// False for a stored result, which anyone with a copy of the intent can ask for.
    pub first_use: bool,
}

impl Relay {
    /// `other_nodes` is false for an intent that another node has forwarded.
    pub async fn dispatch(self: &Arc<Self>, admitted: Admitted, other_nodes: bool) -> Dispatch {
        let _under_way = self.under_way.token();
        let Admitted { intent, sender, recipient } = admitted;
        let plan = match recipient {
            Ok(recipient) => {
                self.plan(&intent, &recipient, other_nodes).await.unwrap_or_else(Plan::Object)
            }
            Err(objection) => Plan::Object(objection),
        };
        Dispatch {
            relay: self.clone(),
            intent: Box::new(intent),
            sender: sender.id,
            plan,
            _under_way,
        }
    }

    async fn plan(
        &self,
        intent: &VerifiedIntent,
        recipient: &Account,
        other_nodes: bool,
    ) -> Result<Plan> {
        if self.platform.tasks.draining.is_cancelled() {
            return Err(Refusal::shutting_down());
        }
        if recipient.beam_id.is_echo() {
            return Ok(Plan::Deliver(recipient.id, Way::Echo));
        }
        let size = intent.frame_size();
        let way = match self.switchboard.find(&recipient.beam_id, size, other_nodes)? {
            Some(Contact::Line(line)) => Way::Line(line.reserve(size)?),
            Some(Contact::Node(node)) => return Ok(Plan::Forward(node)),
            None => match self.webhooks.of(recipient).await? {
                Some(webhook) => Way::Webhook(self.webhooks.reserve(webhook)?),
                None => return Err(self.offline(&recipient.beam_id)),
            },
        };
        Ok(Plan::Deliver(recipient.id, way))
    }

    fn offline(&self, recipient: &BeamId) -> Refusal {
        if let Err(cut_off) = self.cluster.check_connected() {
            return cut_off;
        }
        Code::Offline.because(if self.switchboard.of(recipient).unproven_socket {
            format!(
                "{recipient} has only an unproven socket, which is handed nothing: it must connect \
                 with its API key, or first send an intent to echo@beam.directory"
            )
        } else {
            format!("{recipient} is not connected: send this again later, or queue it with POST /intents")
        })
    }

    async fn deliver(
        &self,
        intent: Box<VerifiedIntent>,
        ticket: Ticket,
        way: Way,
    ) -> Result<Arc<str>> {
        let nonce = intent.header().nonce.clone();
        let mut flight = self.flights.take_off(&nonce, ticket);
        let landing = self.platform.db.unless_away(async {
            Ok(tokio::select! {
                biased;
                Ok(landing) = &mut flight.landing => landing,
                landing = self.hand_over(intent, ticket, way) => landing,
                () = self.platform.clock.sleep_until(ticket.deadline) => Landing::Lost(ticket.lapse()),
                () = self.platform.tasks.abandoning.cancelled() => Landing::Lost(
                    Code::DeliveryFailed.because("the directory shut down before the recipient answered"),
                ),
            })
        });
        match landing.await? {
            Landing::Answered(frame) => Ok(frame),
            Landing::Lost(why) if self.finish(ticket, &nonce, Err(why.clone())).await? => Err(why),
            // A result has won the race to the ledger.
            Landing::Lost(_) | Landing::Settled => self.stored_outcome(&nonce).await,
        }
    }

    /// Resolves only if the way itself brings the intent to an end.
    async fn hand_over(&self, intent: Box<VerifiedIntent>, ticket: Ticket, way: Way) -> Landing {
        // Boxed, so that the many intents that go to sockets need no room for these.
        let ended = match way {
            Way::Line(room) => {
                let line = room.line().clone();
                if room.send(Outgoing::Intent { intent, until: ticket.deadline }) {
                    line.ended.cancelled().await;
                }
                Err(recipient_left())
            }
            Way::Echo => Box::pin(self.answer_as_echo(&intent, ticket)).await,
            Way::Webhook(turn) => Box::pin(self.call_webhook(&intent, ticket, turn)).await,
        };
        ended.unwrap_or_else(Landing::Lost)
    }

    async fn answer_as_echo(&self, intent: &VerifiedIntent, ticket: Ticket) -> Result<Landing> {
        let frame = echo(&self.platform, intent)?;
        let first = self.finish(ticket, &intent.header().nonce, Ok(frame.clone())).await?;
        Ok(if first { Landing::Answered(frame) } else { Landing::Settled })
    }

    async fn call_webhook(
        &self,
        intent: &VerifiedIntent,
        ticket: Ticket,
        turn: WebhookTurn,
    ) -> Result<Landing> {
        let header = intent.header();
        let delivery = Delivery::new(intent, &self.platform.key.secret, self.platform.clock.now());
        let body =
            self.webhooks.post(turn, &header.nonce, delivery.to_json(PayloadName::Payload)).await?;
        // In a task of its own: it may load an account, which this socket could be waiting for.
        let (admission, to, nonce) =
            (self.admission.clone(), header.to.clone(), header.nonce.clone());
        let read = tokio::spawn(async move { admission.result_in_reply(&body, &to, &nonce).await });
        match read.await.map_err(Refusal::internal)? {
            Ok(Some(answer)) => self.answer(ticket, &answer).await.map(|_| Landing::Settled),
            Ok(None) | Err(_) => std::future::pending().await,
        }
    }

    async fn stored_outcome(&self, nonce: &Nonce) -> Result<Arc<str>> {
        self.outcome_in(&self.ledger.recall(nonce).await?.ok_or_else(nonce_taken)?)
    }

    fn outcome_in(&self, entry: &Entry) -> Result<Arc<str>> {
        match entry.state(self.platform.clock.now()) {
            State::Answered(Some(frame)) => Ok(frame.into()),
            State::Answered(None) => Err(Code::AlreadySent
                .because("this intent was answered, and its result is no longer kept")),
            State::Waiting => {
                Err(Code::InProgress
                    .because("this intent is waiting for its result: ask again later"))
            }
            State::Failed(refusal) => Err(refusal),
        }
    }
}

impl Dispatch {
    /// Delivers the intent and waits for its result. Dropping this early leaves the intent to
    /// time out in the ledger.
    pub async fn run(self) -> Result<Reply> {
        let Self { relay, intent, sender, plan, _under_way } = self;
        let objection = match plan {
            Plan::Object(objection) => objection,
            Plan::Forward(node) => {
                let forward = Box::pin(relay.cluster.forward(node, &intent));
                return relay
                    .platform
                    .db
                    .unless_away(forward)
                    .await
                    .map(|frame| Reply { frame, first_use: false });
            }
            Plan::Deliver(recipient, way) => {
                let (started, now) = (Instant::now(), relay.platform.clock.now());
                let claim = Claim::new(
                    &intent,
                    sender,
                    recipient,
                    now..now + relay.platform.config.intent_timeout,
                );
                match relay.ledger.claim(claim).await? {
                    None => nonce_taken(),
                    Some(ticket) => {
                        relay.admission.trust.intent_accepted(sender, intent.is_signed());
                        let frame = relay.deliver(intent, ticket, way).await?;
                        metrics::histogram!("beam_intent_seconds").record(started.elapsed());
                        return Ok(Reply { frame, first_use: true });
                    }
                }
            }
        };
        let entry = relay.admission.recall_or(&intent, objection).await?;
        relay.outcome_in(&entry).map(|frame| Reply { frame, first_use: false })
    }
}
