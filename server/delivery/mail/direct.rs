//! Direct mail: new mail whose recipient can take it at once. It is stored as already taken out for
//! delivery, and goes to the socket right after its commit. That spares reading it back, checking
//! it again, and a third commit. From then on it is like any mail that a worker has handed over.

use std::sync::Arc;

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};

use super::{Mailbox, intake::NewMail, worker::Unanswered, worker_handle::WorkerHandle};
use crate::delivery::{
    connections::{Outgoing, Reservation},
    handover::Handover,
    ledger::{IntentId, Ticket},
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
            place: Place { mailbox: self.clone(), agent: agent.clone() },
            hidden_until: now + self.platform.config.intent_timeout,
        })
    }
}

impl DirectMail {
    /// Only after its commit.
    pub fn send(self) {
        let Self { handover, ticket, room, place, .. } = self;
        let Place { mailbox, agent } = &place;
        let until = mailbox.platform.clock.instant() + mailbox.platform.config.intent_timeout;
        let mail = Unanswered { socket: Some(room.outbox().clone()), until };
        mailbox.with_worker(agent, |handle| handle.fill_place(handover.nonce(), ticket, mail));
        if !room.send(Outgoing::Intent { handover, until }) {
            // The worker puts back mail whose socket has gone.
            mailbox.wake(agent);
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.mailbox.with_worker(&self.agent, WorkerHandle::end_promise);
    }
}
