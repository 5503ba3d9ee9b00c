//! Direct mail: new mail whose recipient can take it at once. It is stored as already taken out for
//! delivery, and goes to the socket right after its commit. That spares reading it back, a second
//! check of its signature, and a third commit. From then on it is like any mail that a worker has handed over.

use std::sync::Arc;

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};

use super::{Mailbox, intake::NewMail, store, worker::Unanswered, worker_handle::WorkerHandle};
use crate::{
    delivery::{
        connections::{Outgoing, Reservation},
        handover::Handover,
        ledger::{IntentId, Ticket},
    },
    platform::database::column,
};

/// Holds room in a socket's outbox and a place in its worker's window, until it is sent or dropped.
pub(super) struct DirectMail {
    handover: Handover,
    ticket: Ticket,
    room: Reservation,
    place: Place,
    /// When it is due again, should it stay unanswered.
    pub hidden_until: DateTime<Utc>,
}

struct Place {
    mailbox: Arc<Mailbox>,
    agent: BeamId,
    was_sent: bool,
}

impl Mailbox {
    /// `None` if the mail must wait for a worker. No untried mail may be ahead of it.
    pub(super) fn try_direct(
        self: &Arc<Self>,
        id: IntentId,
        mail: &NewMail,
        now: DateTime<Utc>,
    ) -> Option<DirectMail> {
        let NewMail { claim, intent, crossing, .. } = mail;
        let agent = &intent.header().to;
        // The workers of all nodes share out the mail of a pool that is spread over them.
        let is_spread = self.cluster.reaches(agent).iter().any(|(_, reach)| reach.sockets > 0);
        if is_spread || crossing.is_some() || self.platform.tasks.draining.is_cancelled() {
            return None;
        }
        let socket = self.connections.local_socket(agent, intent.frame_size())?;
        let room = socket.reserve(intent.memory_size()).ok()?;
        self.with_worker(agent, WorkerHandle::promise_place).then(|| DirectMail {
            handover: Handover {
                intent: Box::new((**intent).clone()),
                deadline: claim.deadline,
                traceparent: claim.traceparent,
            },
            ticket: claim.ticket()(id),
            room,
            place: Place { mailbox: self.clone(), agent: agent.clone(), was_sent: false },
            hidden_until: now + self.platform.config.intent_timeout,
        })
    }

    /// Only after their commit. Mail that may no longer be delivered is left to the worker.
    pub(super) async fn send_direct(&self, committed: Vec<DirectMail>) {
        let mut held_back = Vec::new();
        for mail in committed {
            let Handover { intent, deadline, .. } = &mail.handover;
            if self.check_deliverable(intent).await.is_ok() && self.platform.clock.now() < *deadline
            {
                mail.send();
            } else {
                held_back.push(mail);
            }
        }
        if !held_back.is_empty() {
            // If this fails, the worker takes the mail once it has been hidden for its time.
            let nonces = column(&held_back, |mail| mail.handover.nonce().as_str());
            let _ = store::make_untried(self.platform.db.pool(), &nonces).await;
        }
    }
}

impl DirectMail {
    fn send(self) {
        let Self { handover, ticket, room, mut place, .. } = self;
        let Place { mailbox, agent, .. } = &place;
        let until = mailbox.platform.clock.instant() + mailbox.platform.config.intent_timeout;
        let mail = Unanswered { socket: Some(room.outbox().clone()), until };
        mailbox.with_worker(agent, |handle| handle.fill_place(handover.nonce(), ticket, mail));
        place.was_sent = room.send(Outgoing::Intent { handover, until });
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.mailbox.with_worker(&self.agent, |handle| handle.end_promise(self.was_sent));
    }
}
