//! Receiving without a socket: a long poll for mail and live intents.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::{BeamId, PayloadName};

use super::{MailCheck, Mailbox, PAUSE, store::Selection};
use crate::{
    delivery::{
        connections::{Outbox, OutboxEvent, Outgoing},
        handover::Handover,
        route::ANY_FRAME,
    },
    directory::auth::Caller,
    platform::{call, error::Result, http::MAX_PAGE_BYTES, limits::check_room},
};

/// How long fetched mail is hidden.
const HIDE_FOR: Duration = Duration::from_secs(60);

/// How long after its last poll an agent still takes live intents.
const LINGER: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
pub struct InboxRequest {
    pub wait: Duration,
    pub limit: usize,
    pub form: PayloadName,
}

/// All the polls of one agent share an outbox, which outlives each of them.
pub(super) struct Polls {
    outbox: Arc<Outbox>,
    waiting: i64,
    last_ended: Instant,
}

struct OpenPoll<'a> {
    mailbox: &'a Mailbox,
    agent: &'a BeamId,
    outbox: Arc<Outbox>,
}

impl Mailbox {
    /// The messages that a socket would get. Empty if none come within the wait.
    pub async fn fetch(
        self: &Arc<Self>,
        caller: &Caller,
        request: InboxRequest,
    ) -> Result<Vec<String>> {
        let (clock, tasks) = (&self.platform.clock, &self.platform.tasks);
        caller.account.check_not_suspended()?;
        let poll = self.open_poll(caller.id())?;
        self.trust.beat(caller.account.id, None, None);
        call::mark_finishing();
        let give_up_at = clock.instant() + request.wait;
        let mut mail_due = Some(clock.instant());
        loop {
            self.auth.recheck(caller.id(), Some(caller.proof())).await?;
            call::check_share()?;
            let (mut intents, mut bytes) = (Vec::new(), 0);
            let has_room = |count, bytes| count < request.limit && bytes < MAX_PAGE_BYTES;
            while has_room(intents.len(), bytes)
                && let Some(event) = poll.outbox.try_next_event(true)
            {
                match event {
                    // One that has ended since, as by a cancel, is no longer pending.
                    OutboxEvent::Send(Outgoing::Intent { handover, .. })
                        if self.relay.pending_ticket(handover.nonce()).is_some() =>
                    {
                        bytes += handover.intent.memory_size();
                        intents.push(handover);
                    }
                    OutboxEvent::Mail | OutboxEvent::ReauthRequested => {
                        mail_due = Some(clock.instant())
                    }
                    OutboxEvent::Send(_) | OutboxEvent::Replaced => {}
                }
            }
            call::count(|| bytes);
            if has_room(intents.len(), bytes) && mail_due.is_some_and(|due| due <= clock.instant())
            {
                match self.add_mail(caller, &mut intents, request.limit).await {
                    Ok(next_due) => mail_due = next_due,
                    Err(refusal) if intents.is_empty() => return Err(refusal),
                    // The live intents in hand would be lost with this reply.
                    Err(_) => {}
                }
            }
            if !intents.is_empty() || clock.instant() >= give_up_at || tasks.closing.is_cancelled()
            {
                // What it has taken would be lost with a refusal of the reply.
                call::mark_irrevocable();
                let render = |it: &Handover| it.to_json(&self.platform, request.form);
                return Ok(intents.iter().map(render).collect());
            }
            tokio::select! {
                () = poll.outbox.woken() => {}
                () = clock.sleep_until(mail_due.map_or(give_up_at, |due| due.min(give_up_at))) => {}
                () = tasks.closing.cancelled() => {}
            }
        }
    }

    /// Returns when to look again, if it found nothing now and more may become due.
    async fn add_mail(
        &self,
        caller: &Caller,
        intents: &mut Vec<Handover>,
        limit: usize,
    ) -> Result<Option<Instant>> {
        let (account, count) = (&caller.account, limit - intents.len());
        if !self.mail_checks.call(MailCheck { agent: account.id, make_due: false }).await? {
            return Ok(None);
        }
        let selection = Selection {
            recipient: account.id,
            count,
            frame_sizes: 0..=ANY_FRAME,
            marks_delivered: true,
            except: Vec::new(),
            hide_for: (HIDE_FOR, HIDE_FOR),
        };
        loop {
            let (mail, maybe_more) = self.take(account, &selection).await?;
            intents.extend(mail);
            if !intents.is_empty() {
                return Ok(None);
            } else if !maybe_more {
                let soonest = self.platform.clock.instant() + PAUSE;
                return Ok(self.next_due(&selection).await?.map(|due| due.max(soonest)));
            }
        }
    }

    fn open_poll<'a>(self: &'a Arc<Self>, agent: &'a BeamId) -> Result<OpenPoll<'a>> {
        let mut all = self.polls.lock();
        let polls = all.entry(agent.clone()).or_insert_with(|| {
            let memory = self.platform.memory.of_agent(agent, call::address());
            let outbox = Outbox::new(ANY_FRAME, memory);
            self.connections.add_poll(agent, &outbox);
            self.platform.tasks.spawn_until_stopped(self.clone().linger(agent.clone()));
            Polls { outbox, waiting: 0, last_ended: self.platform.clock.instant() }
        });
        check_room(polls.waiting, "open polls on one node")?;
        polls.waiting += 1;
        Ok(OpenPoll { mailbox: self, agent, outbox: polls.outbox.clone() })
    }

    async fn linger(self: Arc<Self>, agent: BeamId) {
        while let Some(until) = self.end_polls_if_lapsed(&agent) {
            self.platform.clock.sleep_until(until).await;
        }
        self.wake(&agent);
    }

    /// Returns when to ask again, unless they have lapsed.
    fn end_polls_if_lapsed(&self, agent: &BeamId) -> Option<Instant> {
        let (mut all, now) = (self.polls.lock(), self.platform.clock.instant());
        let polls = all.get(agent)?;
        let until = if polls.waiting > 0 { now } else { polls.last_ended } + LINGER;
        if until <= now {
            self.relay.end_poll(agent, &all.remove(agent)?.outbox);
        }
        (until > now).then_some(until)
    }
}

impl Drop for OpenPoll<'_> {
    fn drop(&mut self) {
        if let Some(polls) = self.mailbox.polls.lock().get_mut(self.agent) {
            polls.waiting -= 1;
            polls.last_ended = self.mailbox.platform.clock.instant();
            // This poll may have taken a wake-up and left work behind.
            if polls.waiting > 0 {
                self.outbox.announce_mail();
            }
        }
    }
}
