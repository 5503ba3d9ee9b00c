//! Receiving without a socket: a long poll for mail and live intents.

use std::{
    mem,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::{BeamId, Nonce, PayloadName};
use futures_util::future::OptionFuture;

use super::{
    MailCheck, Mailbox, PAUSE,
    open_polls::{CANCEL_LEEWAY, Cancel, OpenPoll, PollId},
    store::Selection,
};
use crate::{
    delivery::{
        connections::{OutboxEvent, Outgoing},
        handover::Handover,
        route::ANY_FRAME,
    },
    directory::auth::Caller,
    platform::{call, database::column, error::Result, http::MAX_PAGE_BYTES},
};

/// How long fetched mail is hidden.
const HIDE_FOR: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy)]
pub struct InboxRequest {
    pub wait: Duration,
    pub limit: usize,
    pub form: PayloadName,
}

impl Mailbox {
    /// The messages that a socket would get. Empty if none come within the wait.
    ///
    /// A poll with an `id` is for a client that cannot be relied on to read the reply or to ask
    /// again. It can be [cancelled](Self::cancel_poll), and the live intents that come after it wait
    /// for the next poll until their deadline.
    pub async fn fetch(
        self: &Arc<Self>,
        caller: &Caller,
        request: InboxRequest,
        id: Option<PollId>,
    ) -> Result<Vec<String>> {
        caller.account.check_not_suspended()?;
        let mut poll = self.open_poll(caller.id(), id)?;
        self.trust.beat(caller.account.id, None, None);
        call::mark_finishing();
        let mail = self.await_intents(caller, &mut poll, request).await?;

        // What it has taken would be lost with a refusal of the reply.
        call::mark_irrevocable();
        let live = mem::take(&mut poll.live);
        let messages =
            column(live.iter().chain(&mail), |it| it.to_json(&self.platform, request.form));
        if let Some(cancel) = poll.cancel.take().filter(|_| !messages.is_empty()) {
            let mail = column(&mail, |it| it.nonce().clone());
            self.put_back_if_canceled(caller.id().clone(), cancel, live, mail);
        }
        Ok(messages)
    }

    /// Returns the mail that it has taken. The live intents are in `poll`.
    async fn await_intents(
        &self,
        caller: &Caller,
        poll: &mut OpenPoll<'_>,
        request: InboxRequest,
    ) -> Result<Vec<Handover>> {
        let (clock, tasks) = (&self.platform.clock, &self.platform.tasks);
        let give_up_at = clock.instant() + request.wait;
        let mut mail_due = Some(clock.instant());
        let mut expiry = pin!(self.auth.expiry_of(caller.proof()));
        loop {
            self.auth.recheck(caller.id(), Some(caller.proof())).await?;
            call::check_share()?;
            if poll.cancel.as_ref().is_some_and(Cancel::has_come) {
                return Ok(Vec::new());
            }
            let mut bytes = 0;
            let has_room = |count, bytes| count < request.limit && bytes < MAX_PAGE_BYTES;
            while has_room(poll.live.len(), bytes)
                && let Some(event) = poll.outbox.try_next_event(true)
            {
                match event {
                    // One that has ended since, as by a cancel, is no longer pending.
                    OutboxEvent::Send(Outgoing::Intent { handover, .. })
                        if self.relay.pending_ticket(handover.nonce()).is_some() =>
                    {
                        bytes += handover.intent.memory_size();
                        poll.live.push(handover);
                    }
                    OutboxEvent::Mail | OutboxEvent::ReauthRequested => {
                        mail_due = Some(clock.instant())
                    }
                    OutboxEvent::Send(_) | OutboxEvent::Replaced => {}
                }
            }
            call::count(|| bytes);
            let mut mail = Vec::new();
            if has_room(poll.live.len(), bytes)
                && mail_due.is_some_and(|due| due <= clock.instant())
            {
                match self.take_mail(caller, request.limit - poll.live.len()).await {
                    Ok(taken) => (mail, mail_due) = taken,
                    Err(refusal) if poll.live.is_empty() => return Err(refusal),
                    // The live intents in hand need no database.
                    Err(_) => {}
                }
            }
            let has_any = !poll.live.is_empty() || !mail.is_empty();
            if has_any || clock.instant() >= give_up_at || tasks.closing.is_cancelled() {
                return Ok(mail);
            }
            tokio::select! {
                () = poll.outbox.woken() => {}
                () = clock.sleep_until(mail_due.map_or(give_up_at, |due| due.min(give_up_at))) => {}
                () = tasks.closing.cancelled() => {}
                Some(()) = OptionFuture::from(poll.cancel.as_mut().map(Cancel::comes)) => {}
                ended = &mut expiry => return Err(ended),
            }
        }
    }

    /// Also returns when to look again, if it found nothing now and more may become due.
    async fn take_mail(
        &self,
        caller: &Caller,
        count: usize,
    ) -> Result<(Vec<Handover>, Option<Instant>)> {
        let account = &caller.account;
        if !self.mail_checks.call(MailCheck { agent: account.id, make_due: false }).await? {
            return Ok((Vec::new(), None));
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
            if !mail.is_empty() {
                return Ok((mail, None));
            } else if !maybe_more {
                let soonest = self.platform.clock.instant() + PAUSE;
                return Ok((mail, self.next_due(&selection).await?.map(|due| due.max(soonest))));
            }
        }
    }

    /// A client throws away a reply that crosses its cancel, so what is in a reply is kept a moment.
    fn put_back_if_canceled(
        self: &Arc<Self>,
        agent: BeamId,
        mut cancel: Cancel,
        live: Vec<Handover>,
        mail: Vec<Nonce>,
    ) {
        let bytes =
            live.iter().map(|it| it.intent.memory_size()).sum::<usize>() + size_of_val(&*mail);
        let Ok(memory) = call::hold_apart(bytes) else { return };
        let (mailbox, until) = (self.clone(), self.platform.clock.instant() + CANCEL_LEEWAY);
        self.platform.tasks.spawn_until_stopped(async move {
            tokio::select! {
                biased;
                () = mailbox.platform.clock.sleep_until(until) => return,
                () = cancel.comes() => drop(memory),
            }
            mailbox.keep_for_next_poll(&agent, live);
            // If this fails, the mail comes again once it has been hidden for its time.
            let _ = mailbox.put_back(&agent, &mail).await;
        });
    }
}
