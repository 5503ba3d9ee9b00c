//! The task that carries one agent's mail to its socket or webhook. It exists only while there is
//! both mail and a route, so an idle agent costs neither a task nor a query.

use std::{
    collections::HashMap,
    iter,
    ops::RangeInclusive,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::{BeamId, Nonce};
use tokio::sync::Notify;

use super::{
    MailCheck, Mailbox, PAUSE,
    store::{self, Selection},
    worker_handle::{News, WorkerHandle},
};
use crate::{
    delivery::{
        connections::{Outbox, Outgoing},
        handover::Handover,
        route::Route,
        webhooks::{Webhook, WebhookPermit},
    },
    directory::agents::Account,
    platform::{call::Call, error::Result, tasks::contain_panic},
};

const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A route's window is how much mail may be unanswered on it at a time.
pub(super) const SOCKET_WINDOW: usize = 64;
const WEBHOOK_WINDOW: usize = 8;

/// Each answer that comes this soon widens a socket's window by one, up to the most. A slower one
/// undoes all that, since a slow agent would only see the surplus time out and come again.
const QUICK_ANSWER: Duration = Duration::from_secs(1);
const MOST_WIDENING: usize = 192;

/// Less than a wide window, so that one lot is being answered while the next is fetched.
const MAX_PER_TAKE: usize = 64;

/// Mail that has been handed over, and takes a place in the window.
pub(super) struct Unanswered {
    /// `None` for the webhook.
    pub socket: Option<Arc<Outbox>>,
    pub until: Instant,
}

pub(super) struct MailWorker {
    mailbox: Arc<Mailbox>,
    agent: BeamId,
    window: HashMap<Nonce, Unanswered>,
    widening: usize,
    /// The last pass ran out of room, so a free place calls for another.
    has_backlog: bool,
    /// As of the last pass.
    webhook: Option<Arc<Webhook>>,
}

impl Mailbox {
    /// `None` if the agent's sockets have gone.
    async fn send_to_socket(&self, handover: Handover, until: Instant) -> Option<Arc<Outbox>> {
        let intent = &handover.intent;
        let socket = self.connections.local_socket(&intent.header().to, intent.frame_size())?;
        let room = socket.await_room(intent.memory_size()).await?;
        room.send(Outgoing::Intent { handover, until }).then_some(socket)
    }

    /// Failed mail keeps its place in the window, which paces the calls to a webhook that is down.
    async fn send_to_webhook(self: Arc<Self>, mut permit: WebhookPermit, handover: Handover) {
        let (platform, header) = (&self.platform, handover.intent.header());
        let call = async {
            match self.routes.call_webhook(&mut permit, &handover).await? {
                Some(answer) => self.answer(&header.to, &answer).await.map(drop),
                None => {
                    store::mark_delivered(platform.db.pool(), &header.nonce, platform.clock.now())
                        .await
                }
            }
        };
        if let Err(refusal) = contain_panic(call).await {
            let code = refusal.code.as_str();
            tracing::debug!(agent = %header.to, code, "a webhook did not take its mail");
        }
    }
}

impl MailWorker {
    pub fn new(mailbox: Arc<Mailbox>, agent: BeamId) -> Self {
        let (window, widening, has_backlog, webhook) = Default::default();
        Self { mailbox, agent, window, widening, has_backlog, webhook }
    }

    /// A pass asks Postgres for mail. None is needed while mail comes directly and is answered.
    pub async fn run(mut self, notify: Arc<Notify>) {
        let platform = self.mailbox.platform.clone();
        let clock = &platform.clock;
        let (mut next_due, mut look_at, mut passed_at) = (None, None, clock.instant());
        loop {
            tokio::select! {
                () = notify.notified() => {}
                () = clock.sleep_until_any(look_at) => {}
            }
            if self.read_news(look_at.is_some_and(|at| at <= clock.instant())) {
                // Direct mail goes first, or what the pass takes could overtake it.
                while !self.mailbox.with_worker(&self.agent, WorkerHandle::try_begin_pass) {
                    notify.notified().await;
                }
                self.read_news(true);
                // Boxed, since most workers never need room for it.
                let pass = contain_panic(platform.db.cancel_on_outage(Box::pin(self.pass()))).await;
                passed_at = clock.instant();
                next_due = pass.unwrap_or(Some(passed_at + RETRY_AFTER));
            }
            look_at = self.window.values().map(|mail| mail.until).chain(next_due).min();
            look_at = look_at.map(|at| at.max(passed_at + PAUSE));

            let mut workers = self.mailbox.workers.lock();
            let Some(handle) = workers.get_mut(&self.agent) else { return };
            if look_at.is_none() && handle.is_idle() {
                workers.remove(&self.agent);
                return;
            }
            handle.offer_places(self.free_places(false));
        }
    }

    /// Brings the window up to date, and says whether a pass must follow.
    fn read_news(&mut self, is_time: bool) -> bool {
        let mailbox = self.mailbox.clone();
        let mut workers = mailbox.workers.lock();
        let Some(handle) = workers.get_mut(&self.agent) else { return false };
        let News { woken, sent_directly, settled, held } = handle.take_news();
        self.window.extend(sent_directly);
        // Mail from outside the window may be what this worker is waiting to deliver.
        let calls_for_pass = |nonce| self.has_backlog || !self.window.contains_key(nonce);
        let must_pass = woken || is_time || settled.iter().any(calls_for_pass);
        settled.iter().for_each(|nonce| self.free_place(nonce));
        held.iter().for_each(|nonce| drop(self.window.remove(nonce)));
        if must_pass {
            handle.offer_places(0);
        }
        must_pass
    }

    fn free_places(&self, by_webhook: bool) -> usize {
        let taken = self.window.values().filter(|mail| mail.socket.is_none() == by_webhook).count();
        let size = if by_webhook { WEBHOOK_WINDOW } else { SOCKET_WINDOW + self.widening };
        size.saturating_sub(taken)
    }

    fn free_place(&mut self, nonce: &Nonce) {
        let Some(mail) = self.window.remove(nonce) else { return };
        let platform = &self.mailbox.platform;
        let quick =
            platform.clock.instant() + platform.config.intent_timeout < mail.until + QUICK_ANSWER;
        self.widening = if quick { MOST_WIDENING.min(self.widening + 1) } else { 0 };
    }

    /// Hands out what it can, and returns when more mail will be due.
    async fn pass(&mut self) -> Result<Option<Instant>> {
        self.has_backlog = false;
        self.clear_window().await?;
        let Some(account) = self.mailbox.agents.account_or_tombstone(&self.agent).await? else {
            return Ok(None);
        };
        if account.deleted {
            return self.mailbox.bounce(&account).await.map(|()| None);
        }
        self.forget_old_webhook(&account).await?;
        if account.suspended || self.mailbox.platform.tasks.draining.is_cancelled() {
            return Ok(None);
        }
        let mut next_due = Vec::new();
        for (route, frame_sizes) in self.mailbox.routes.for_mailbox(&account).await? {
            match route {
                Route::Echo | Route::Socket(_) | Route::Webhook(_) => {
                    next_due.extend(self.fill_window(&account, &route, frame_sizes).await?)
                }
                // A poll fetches for itself, and another node has its own worker.
                Route::Poll(poll) => poll.announce_mail(),
                Route::Node(_) => {}
            }
        }
        Ok(next_due.into_iter().min())
    }

    /// The back-off that one webhook has earned must not delay the next.
    async fn forget_old_webhook(&mut self, account: &Account) -> Result<()> {
        let current = self.mailbox.webhooks.of(account).await?;
        if self.webhook.is_some() && self.webhook != current {
            self.window.retain(|_, mail| mail.socket.is_some());
            self.mailbox.mail_checks.call(MailCheck { agent: account.id, make_due: true }).await?;
        }
        self.webhook = current;
        Ok(())
    }

    /// Hands mail to the webhook or to the sockets until the window of that route is full. Returns when
    /// more will be due.
    async fn fill_window(
        &mut self,
        account: &Account,
        route: &Route,
        frame_sizes: RangeInclusive<usize>,
    ) -> Result<Option<Instant>> {
        let mailbox = self.mailbox.clone();
        let (platform, timeout) = (&mailbox.platform, mailbox.platform.config.intent_timeout);
        let by_webhook = matches!(route, Route::Webhook(_));
        loop {
            let mut count = self.free_places(by_webhook).min(MAX_PER_TAKE);
            if count == 0 {
                self.has_backlog = true;
                return Ok(None);
            }
            // Permits come before the mail is taken, so that a busy node costs the mail no attempt.
            let mut permits = Vec::new();
            if let Route::Webhook(webhook) = route {
                if let Some(pause) = mailbox.webhooks.pause_of(webhook) {
                    return Ok(Some(platform.clock.instant() + pause));
                }
                let reserve = || mailbox.webhooks.reserve(webhook.clone(), 0).ok();
                permits.extend(iter::from_fn(reserve).take(count));
                count = permits.len();
            }
            if count == 0 {
                self.has_backlog = true;
                return Ok(Some(platform.clock.instant() + RETRY_AFTER));
            }
            let selection = Selection {
                recipient: account.id,
                count,
                frame_sizes: frame_sizes.clone(),
                except: self.window.keys().map(Nonce::as_str).collect(),
                hide_for: (timeout, LONGEST_BACK_OFF.max(timeout)),
                marks_delivered: !by_webhook,
            };
            // The call holds the mail until all of it has been handed over.
            let memory = match (route, permits.first()) {
                (Route::Socket(socket), _) => socket.memory(),
                (_, Some(permit)) => permit.allowance().clone(),
                (_, None) => platform.memory.of_node(),
            };
            let call = Call::new(None, memory.empty_charge());
            let (intents, maybe_more) =
                call.clone().scope(mailbox.take(account, &selection)).await?;
            if intents.is_empty() && !maybe_more {
                return mailbox.next_due(&selection).await;
            }
            if !self.hand_over(intents, permits).await? {
                return Ok(Some(platform.clock.instant()));
            }
        }
    }

    /// Frees the places of mail that has timed out, and puts back mail whose socket has gone.
    async fn clear_window(&mut self) -> Result<()> {
        let now = self.mailbox.platform.clock.instant();
        if self.window.extract_if(|_, mail| mail.until <= now).count() > 0 {
            self.widening = 0;
        }
        let stranded = self
            .window
            .extract_if(|_, mail| mail.socket.as_ref().is_some_and(|socket| !socket.is_open()));
        let stranded: Vec<_> = stranded.map(|(nonce, _)| nonce).collect();
        self.mailbox.put_back(&self.agent, &stranded).await
    }

    /// Sends to the webhook if there are `permits`, else to a socket. False if the sockets have gone.
    async fn hand_over(
        &mut self,
        intents: Vec<Handover>,
        mut permits: Vec<WebhookPermit>,
    ) -> Result<bool> {
        let (mailbox, platform) = (&self.mailbox, &self.mailbox.platform);
        let mut unsent = Vec::new();
        for handover in intents {
            let nonce = handover.nonce().clone();
            let until = platform.clock.instant() + platform.config.intent_timeout;
            if let Some(mut permit) = permits.pop() {
                permit.fit_to(handover.intent.memory_size());
                platform
                    .tasks
                    .spawn_until_stopped(mailbox.clone().send_to_webhook(permit, handover));
                self.window.insert(nonce, Unanswered { socket: None, until });
            } else if let Some(socket) = mailbox.send_to_socket(handover, until).await {
                self.window.insert(nonce, Unanswered { socket: Some(socket), until });
            } else {
                unsent.push(nonce);
            }
        }
        mailbox.put_back(&self.agent, &unsent).await.map(|()| unsent.is_empty())
    }
}
