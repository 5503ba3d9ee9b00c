//! What the polls of one agent on this node share, and what stays behind between them.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::BeamId;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::Mailbox;
use crate::{
    delivery::{
        connections::{Outbox, Outgoing},
        handover::Handover,
        route::ANY_FRAME,
    },
    platform::{call, clock::Clock, error::Result, limits::check_room},
};

/// How long after its last poll an agent still takes live intents.
const LINGER: Duration = Duration::from_secs(30);

/// A cancel travels apart from its poll, so it may come this long before the poll or after the reply.
pub(super) const CANCEL_LEEWAY: Duration = Duration::from_secs(5);
const REMEMBERED_CANCELS: usize = 32;

/// Names a poll among those of its agent, on every node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PollId(pub u64);

type Cancels = VecDeque<(PollId, Instant)>;

pub(super) struct Polls {
    /// It outlives each poll.
    outbox: Arc<Outbox>,
    /// New live intents go to the outbox.
    is_route: bool,
    /// What is in the outbox stays there past the linger, for as long as its senders wait.
    keeps_unfetched: bool,
    waiting: i64,
    last_used: Instant,
    cancels: watch::Sender<Cancels>,
}

pub(super) struct OpenPoll<'a> {
    mailbox: &'a Mailbox,
    agent: &'a BeamId,
    pub outbox: Arc<Outbox>,
    /// Live intents that it has taken out. They go back if it is dropped with them.
    pub live: Vec<Handover>,
    /// Only for a poll that has an ID.
    pub cancel: Option<Cancel>,
}

/// The cancel of one poll, which may or may not come.
pub(super) struct Cancel {
    poll: PollId,
    poll_opened: Instant,
    cancels: watch::Receiver<Cancels>,
}

impl Cancel {
    pub fn has_come(&self) -> bool {
        let is_meant = |&(poll, at): &_| poll == self.poll && at + CANCEL_LEEWAY > self.poll_opened;
        self.cancels.borrow().iter().any(is_meant)
    }

    /// Safe to drop.
    pub async fn comes(&mut self) {
        while !self.has_come() {
            if self.cancels.changed().await.is_err() {
                return std::future::pending().await;
            }
        }
    }
}

impl Mailbox {
    /// Ends the agent's poll with this ID, if it is on this node. What it took goes back to waiting.
    pub fn cancel_poll(self: &Arc<Self>, agent: &BeamId, poll: PollId) {
        let now = self.platform.clock.instant();
        self.polls_of(&mut self.polls.lock(), agent).cancels.send_modify(|cancels| {
            cancels.truncate(REMEMBERED_CANCELS - 1);
            cancels.push_front((poll, now));
        });
    }

    pub(super) fn open_poll<'a>(
        self: &'a Arc<Self>,
        agent: &'a BeamId,
        id: Option<PollId>,
    ) -> Result<OpenPoll<'a>> {
        let mut all = self.polls.lock();
        let polls = self.polls_of(&mut all, agent);
        check_room(polls.waiting, "open polls on one node")?;
        if !polls.is_route {
            polls.outbox.charge_to(self.platform.memory.of_agent(agent, call::address()));
            self.connections.add_poll(agent, &polls.outbox);
        }
        (polls.is_route, polls.keeps_unfetched) = (true, id.is_some());
        polls.waiting += 1;
        let poll_opened = self.platform.clock.instant();
        let cancel =
            id.map(|poll| Cancel { poll, poll_opened, cancels: polls.cancels.subscribe() });
        Ok(OpenPoll {
            mailbox: self,
            agent,
            outbox: polls.outbox.clone(),
            live: Vec::new(),
            cancel,
        })
    }

    /// Has live intents wait for the agent's next poll, without making it reachable for new ones.
    pub(super) fn keep_for_next_poll(self: &Arc<Self>, agent: &BeamId, live: Vec<Handover>) {
        self.keep_within(&mut self.polls.lock(), agent, live);
    }

    fn keep_within(
        self: &Arc<Self>,
        all: &mut HashMap<BeamId, Polls>,
        agent: &BeamId,
        mut live: Vec<Handover>,
    ) {
        live.retain(|handover| self.relay.pending_ticket(handover.nonce()).is_some());
        if !live.is_empty() {
            let polls = self.polls_of(all, agent);
            polls.keeps_unfetched = true;
            put_back(&polls.outbox, live, &self.platform.clock);
        }
    }

    fn polls_of<'a>(
        self: &Arc<Self>,
        all: &'a mut HashMap<BeamId, Polls>,
        agent: &BeamId,
    ) -> &'a mut Polls {
        all.entry(agent.clone()).or_insert_with(|| {
            self.platform.tasks.spawn_until_stopped(self.clone().linger(agent.clone()));
            Polls {
                outbox: Outbox::new(ANY_FRAME, self.platform.memory.of_agent(agent, None)),
                is_route: false,
                keeps_unfetched: false,
                waiting: 0,
                last_used: self.platform.clock.instant(),
                cancels: watch::Sender::default(),
            }
        })
    }

    async fn linger(self: Arc<Self>, agent: BeamId) {
        while let Some(until) = self.end_polls_if_lapsed(&agent) {
            self.platform.clock.sleep_until(until).await;
        }
    }

    /// Returns when to ask again, unless they have lapsed.
    fn end_polls_if_lapsed(self: &Arc<Self>, agent: &BeamId) -> Option<Instant> {
        let (mut all, now) = (self.polls.lock(), self.platform.clock.instant());
        let polls = all.get(agent)?;
        let until = if polls.waiting > 0 { now } else { polls.last_used } + LINGER;
        if until > now {
            return Some(until);
        }
        let Polls { outbox, is_route, keeps_unfetched, .. } = all.remove(agent)?;
        if keeps_unfetched {
            let unfetched = self.connections.remove(agent, &outbox).into_iter();
            let live = unfetched.filter_map(|outgoing| match outgoing {
                Outgoing::Intent { handover, .. } => Some(handover),
                Outgoing::Text(_) => None,
            });
            self.keep_within(&mut all, agent, live.collect());
        } else {
            self.relay.end_poll(agent, &outbox);
        }
        drop(all);
        // Its mail may take another route now.
        if is_route {
            self.wake(agent);
        }
        None
    }
}

/// An intent that finds no room is left to time out.
fn put_back(outbox: &Arc<Outbox>, live: impl IntoIterator<Item = Handover>, clock: &Clock) {
    for handover in live {
        if let Ok(room) = outbox.reserve(handover.intent.memory_size()) {
            room.send(Outgoing::Intent { until: clock.instant_of(handover.deadline), handover });
        }
    }
}

impl Drop for OpenPoll<'_> {
    fn drop(&mut self) {
        let clock = &self.mailbox.platform.clock;
        put_back(&self.outbox, self.live.drain(..), clock);
        if let Some(polls) = self.mailbox.polls.lock().get_mut(self.agent) {
            polls.waiting -= 1;
            polls.last_used = clock.instant();
            // This poll may have taken a wake-up and left work behind.
            if polls.waiting > 0 {
                self.outbox.announce_mail();
            }
        }
    }
}
