//! One live intent, from the choice of its route to its committed outcome.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::{BeamId, Nonce, VerifiedIntent, socket::IntentOptions};
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::{Relay, outbound::Outbound, pending::Completion};
use crate::{
    delivery::{
        admission::{Admitted, nonce_taken},
        cluster::{Forwarded, NodeId},
        connections::{Outgoing, Reservation, recipient_left},
        federation::Crossing,
        handover::Handover,
        ledger::{Attempt, Claim, Entry, EntryState, Ticket},
        results::echo,
        route::{Nodes, Route},
        time_limits,
        webhooks::WebhookPermit,
    },
    directory::agents::{Account, AgentId, ConnectedAgents},
    platform::error::{Because, ErrorCode, Refusal, Result},
};

/// Room for one intent on its route. It is reserved before the nonce is claimed, so that a sender
/// can repeat the same frame after a busy recipient has refused it.
enum ReservedRoute {
    Echo,
    Outbox(Reservation),
    Webhook(WebhookPermit),
    Peer(Box<Outbound>),
}

impl ReservedRoute {
    fn crossing(&self) -> Option<&Crossing> {
        if let Self::Peer(outbound) = self { Some(&outbound.crossing) } else { None }
    }
}

enum Plan {
    Deliver {
        recipient: AgentId,
        reserved: ReservedRoute,
        timeout: Duration,
    },
    /// The node that holds the recipient does everything, the claim included.
    Forward(NodeId),
    Refuse(Refusal),
}

/// An intent that is ready to go. Everything that reads a cache has been done, so a socket can
/// hold many of these without one ever waiting for another.
pub struct Dispatch {
    relay: Arc<Relay>,
    intent: Box<VerifiedIntent>,
    sender: AgentId,
    rate_charged: bool,
    options: IntentOptions,
    else_queued: bool,
    started: Option<oneshot::Sender<()>>,
    plan: Plan,
    _under_way: TaskTrackerToken,
}

/// How a dispatch has ended, if the intent was neither refused nor failed just now.
pub enum DispatchResult {
    Answered(Arc<str>),
    /// Another node has delivered it.
    AnsweredElsewhere(Arc<str>),
    /// The same frame was accepted before, and this is its outcome.
    Replay(Result<Arc<str>>),
}

impl DispatchResult {
    pub fn into_result(self) -> Result<LiveResult> {
        match self {
            Self::Answered(frame) => Ok(LiveResult { frame, first_use: true }),
            Self::AnsweredElsewhere(frame) => Ok(LiveResult { frame, first_use: false }),
            Self::Replay(outcome) => outcome.map(|frame| LiveResult { frame, first_use: false }),
        }
    }
}

pub struct LiveResult {
    /// The result frame, as the recipient sent it.
    pub frame: Arc<str>,
    /// False for a stored result, which anyone with a copy of the intent can ask for.
    pub first_use: bool,
}

impl Relay {
    /// Chooses the intent's route and reserves room on it. Nothing is written or sent yet.
    pub async fn prepare(self: &Arc<Self>, admitted: Admitted, nodes: Nodes) -> Dispatch {
        let _under_way = self.under_way.token();
        let Admitted {
            intent,
            sender,
            recipient,
            rate_charged,
            options,
            else_queued,
            crossing,
            mut started,
        } = admitted;
        let outbound = crossing.filter(|crossing| !crossing.inbound).map(|crossing| {
            Box::new(Outbound { crossing: *crossing, started: started.take(), else_queued })
        });
        let plan = match recipient {
            Ok(recipient) => self
                .plan(&intent, &recipient, options.timeout, nodes, outbound)
                .await
                .unwrap_or_else(Plan::Refuse),
            Err(refusal) => Plan::Refuse(refusal),
        };
        Dispatch {
            relay: self.clone(),
            intent: Box::new(intent),
            sender: sender.id,
            rate_charged,
            options,
            else_queued,
            started,
            plan,
            _under_way,
        }
    }

    async fn plan(
        &self,
        intent: &VerifiedIntent,
        recipient: &Account,
        asked_for: Option<Duration>,
        nodes: Nodes,
        outbound: Option<Box<Outbound>>,
    ) -> Result<Plan> {
        let timeout = time_limits::for_live(&self.platform.config, asked_for)?;
        if self.platform.tasks.draining.is_cancelled() {
            return Err(Refusal::shutting_down());
        }
        if let Some(outbound) = outbound {
            return Ok(Plan::Deliver {
                recipient: recipient.id,
                reserved: ReservedRoute::Peer(outbound),
                timeout,
            });
        }
        let bytes = intent.memory_size();
        let reserved = match self.routes.for_frame(recipient, intent.frame_size(), nodes).await? {
            Some(Route::Echo) => ReservedRoute::Echo,
            Some(Route::Socket(outbox) | Route::Poll(outbox)) => {
                ReservedRoute::Outbox(outbox.reserve(bytes)?)
            }
            Some(Route::Webhook(webhook)) => {
                ReservedRoute::Webhook(self.webhooks.reserve(webhook, bytes)?)
            }
            Some(Route::Node(node)) => return Ok(Plan::Forward(node)),
            None => return Err(self.offline(&recipient.beam_id)),
        };
        Ok(Plan::Deliver { recipient: recipient.id, reserved, timeout })
    }

    fn offline(&self, recipient: &BeamId) -> Refusal {
        if let Err(cut_off) = self.cluster.check_roster() {
            return cut_off;
        }
        ErrorCode::Offline.because(if self.connections.connectivity(recipient).unproven_socket {
            format!(
                "{recipient} has only an unproven socket, which is handed nothing: it must connect \
                 with its API key, or first send an intent to echo@beam.directory"
            )
        } else {
            format!("{recipient} is not connected: send this again later, or queue it as mail")
        })
    }

    async fn deliver(
        &self,
        handover: Handover,
        ticket: Ticket,
        reserved: ReservedRoute,
        until: Instant,
    ) -> Result<Arc<str>> {
        let nonce = handover.nonce().clone();
        let mut pending = self.pending.register(&nonce, ticket);
        let completion = self.platform.db.cancel_on_outage(async {
            Ok(tokio::select! {
                biased;
                Ok(completion) = &mut pending.completion => completion,
                completion = self.hand_over(handover, ticket, reserved, until) => completion,
                () = self.platform.clock.sleep_until(until) => Completion::Failed(ticket.deadline_refusal()),
                () = self.platform.tasks.abandoning.cancelled() => Completion::Failed(
                    ErrorCode::DeliveryFailed.because("the directory shut down before the recipient answered"),
                ),
            })
        });
        match completion.await? {
            Completion::Answered(frame) => Ok(frame),
            Completion::Failed(why) if self.finish(ticket, &nonce, Err(why.clone())).await? => {
                Err(why)
            }
            Completion::Released(why) => Err(why),
            // A result has won the race to the ledger.
            Completion::Failed(_) | Completion::InLedger => self.stored_outcome(&nonce).await,
        }
    }

    /// Resolves only if the route itself brings the intent to an end.
    async fn hand_over(
        &self,
        handover: Handover,
        ticket: Ticket,
        reserved: ReservedRoute,
        until: Instant,
    ) -> Completion {
        // The rarer routes are boxed, which keeps this future small for those that go to sockets.
        let ended = match reserved {
            ReservedRoute::Outbox(reserved) => {
                let outbox = reserved.outbox().clone();
                let sent = reserved.send(Outgoing::Intent { handover, until });
                Err(if sent { outbox.ended().await } else { recipient_left() })
            }
            ReservedRoute::Echo => Box::pin(self.answer_as_echo(&handover.intent, ticket)).await,
            ReservedRoute::Webhook(permit) => {
                Box::pin(self.deliver_by_webhook(&handover, ticket, permit)).await
            }
            ReservedRoute::Peer(outbound) => {
                Box::pin(self.deliver_to_peer(&handover, ticket, *outbound)).await
            }
        };
        ended.unwrap_or_else(Completion::Failed)
    }

    async fn answer_as_echo(&self, intent: &VerifiedIntent, ticket: Ticket) -> Result<Completion> {
        let result = echo(&self.platform, intent, ticket.sender)?;
        let frame = result.frame.clone();
        let first = self.finish(ticket, &intent.header().nonce, Ok(result)).await?;
        Ok(if first { Completion::Answered(frame) } else { Completion::InLedger })
    }

    async fn deliver_by_webhook(
        &self,
        handover: &Handover,
        ticket: Ticket,
        mut permit: WebhookPermit,
    ) -> Result<Completion> {
        match self.routes.call_webhook(&mut permit, handover).await? {
            Some(answer) => self.answer(ticket, &answer).await.map(|_| Completion::InLedger),
            // The result may still come by a request of its own, until the deadline.
            None => {
                drop(permit);
                std::future::pending().await
            }
        }
    }

    async fn forward(
        &self,
        node: NodeId,
        intent: &VerifiedIntent,
        options: IntentOptions,
    ) -> Result<Forwarded> {
        let forwarded = self.platform.db.cancel_on_outage(async {
            tokio::select! {
                biased;
                forwarded = self.cluster.forward(node, intent, options) => forwarded,
                result = self.await_in_ledger(intent), if options.timeout.is_some() => {
                    Ok(Forwarded { result, was_replay: false })
                }
            }
        });
        forwarded.await.inspect(|_| self.ledger.watchers.wake(&intent.header().nonce))
    }

    async fn stored_outcome(&self, nonce: &Nonce) -> Result<Arc<str>> {
        self.outcome_in(&self.ledger.find(nonce).await?.ok_or_else(nonce_taken)?)
    }

    pub(super) fn outcome_in(&self, entry: &Entry) -> Result<Arc<str>> {
        match entry.state(self.platform.clock.now()) {
            EntryState::Answered(Some(frame)) => Ok(frame.clone()),
            EntryState::Answered(None) => Err(ErrorCode::AlreadySent
                .because("this intent was answered, and its result is no longer kept")),
            EntryState::Waiting => Err(ErrorCode::InProgress
                .because("this intent is waiting for its result: ask again later")),
            EntryState::Failed(refusal) => Err(refusal),
        }
    }
}

impl Dispatch {
    /// Delivers the intent and waits for its result. Dropping this early leaves the intent to
    /// time out in the ledger.
    ///
    /// It is boxed, since every future around it would otherwise copy its kilobytes.
    pub fn run(self) -> BoxFuture<'static, Result<DispatchResult>> {
        Box::pin(self.deliver())
    }

    async fn deliver(self) -> Result<DispatchResult> {
        let Self {
            relay,
            intent,
            sender,
            rate_charged,
            options,
            else_queued,
            started,
            plan,
            _under_way,
        } = self;
        let (traceparent, start) =
            (options.traceparent, || started.map(|started| started.send(())));
        let Relay { platform, admission, ledger, .. } = &*relay;
        let refusal = match plan {
            Plan::Refuse(refusal) => refusal,
            Plan::Forward(node) => {
                start();
                let Forwarded { result, was_replay } =
                    Box::pin(relay.forward(node, &intent, options)).await?;
                if !was_replay {
                    return result.map(DispatchResult::AnsweredElsewhere);
                }
                admission.refund_replay(&intent, rate_charged);
                return Ok(DispatchResult::Replay(result));
            }
            Plan::Deliver { recipient, reserved, timeout } => {
                let (started, now) = (platform.clock.instant(), platform.clock.now());
                match ledger
                    .claim(Claim::new(&intent, sender, recipient, now..now + timeout, traceparent))
                    .await?
                {
                    None => nonce_taken(),
                    Some(ticket) => {
                        relay.trust.intent_accepted(sender, intent.is_signed());
                        start();
                        let handover = Handover { intent, deadline: ticket.deadline, traceparent };
                        let at_peer = reserved
                            .crossing()
                            .map(|it| Box::new((it.clone(), handover.nonce().clone())));
                        let frame =
                            relay.deliver(handover, ticket, reserved, started + timeout).await;
                        let frame = frame.inspect_err(|why| {
                            at_peer.into_iter().for_each(|it| relay.call_off(it.0, &it.1, why))
                        })?;
                        metrics::histogram!("beam_intent_seconds")
                            .record(platform.clock.instant() - started);
                        return Ok(DispatchResult::Answered(frame));
                    }
                }
            }
        };
        let entry = admission.stored_outcome_or(&intent, refusal).await.inspect_err(|why| {
            if !(else_queued && why.code == ErrorCode::Offline) {
                ledger.refusals.note(&intent, Attempt { sender, queued: false, traceparent }, why);
            }
        })?;
        admission.refund_replay(&intent, rate_charged);
        let entry = Box::pin(relay.fail_if_orphaned(entry)).await?;
        Ok(DispatchResult::Replay(relay.outcome_in(&entry)))
    }
}
