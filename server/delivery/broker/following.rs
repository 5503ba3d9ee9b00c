//! Following a task: each of its events once and in order, and then its end.
//!
//! A follower reads from the database at its own pace, and wake-ups only tell it when to. So it
//! slows nobody, and one that is lost costs it no more than the time until its next keep-alive.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::{Nonce, api::IntentStatus};
use futures_util::{Stream, stream};

use super::Broker;
use crate::{
    delivery::{
        ledger::Ticket,
        progress::{EventPage, StoredEvent},
        watchers::Watcher,
    },
    directory::auth::Caller,
    platform::{budget::Charge, call, error::Result},
};

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(15);

pub enum TaskEvent {
    Progress(StoredEvent),
    /// Comes every 15 seconds, once the follower's proof has been checked again.
    KeepAlive,
    /// The last of a stream, unless the node shuts down first.
    End {
        id: i64,
        status: Box<IntentStatus>,
    },
}

/// What the latest run of a task has written.
#[derive(Default)]
pub struct TextSoFar {
    pub text: String,
    /// The text goes on past the size that was asked for.
    pub is_cut: bool,
    /// Following after this event continues the text.
    pub last_event: i64,
    /// The run that has written it.
    pub run: Option<String>,
}

struct Follower {
    broker: Arc<Broker>,
    caller: Caller,
    nonce: Nonce,
    ticket: Ticket,
    ends: Watcher,
    news: Watcher<Arc<[StoredEvent]>>,
    /// Events that have been read and not yet passed on, and the memory that they take.
    unsent: (VecDeque<StoredEvent>, Option<Charge>),
    last_read: i64,
    /// The database may have events after `last_read`.
    may_lag: bool,
    has_ended: bool,
    keep_alive_at: Instant,
}

impl Broker {
    /// For the sender or the recipient: the events after the one with the ID `after`, 0 for all.
    pub async fn follow(
        self: &Arc<Self>,
        caller: &Caller,
        nonce: &Nonce,
        after: i64,
    ) -> Result<impl Stream<Item = Result<TaskEvent>> + Send + use<>> {
        caller.account.check_not_suspended()?;
        let (ends, news) = (self.ledger.watchers.watch(nonce), self.progress.watchers.watch(nonce));
        let (entry, clock) = (self.entry_for(caller, nonce).await?, &self.platform.clock);
        let mut follower = Follower {
            broker: self.clone(),
            caller: caller.clone(),
            nonce: nonce.clone(),
            ticket: entry.ticket,
            ends,
            news,
            unsent: Default::default(),
            last_read: after,
            may_lag: true,
            has_ended: !entry.is_waiting(clock.now()),
            keep_alive_at: clock.instant() + KEEP_ALIVE_INTERVAL,
        };
        // Once the stream has begun, it can only close without a reason.
        follower.read_page().await?;
        Ok(stream::try_unfold(Some(follower), async |follower| {
            let Some(mut follower) = follower else { return Ok(None) };
            let event = follower.next().await?;
            let goes_on = !matches!(event, Some(TaskEvent::End { .. }));
            Ok(event.map(|event| (event, goes_on.then_some(follower))))
        }))
    }

    /// For those who cannot follow a stream. It ends with the report that reaches `max_bytes`.
    pub async fn text_so_far(
        &self,
        caller: &Caller,
        nonce: &Nonce,
        max_bytes: usize,
    ) -> Result<TextSoFar> {
        let task = self.entry_for(caller, nonce).await?.ticket.id;
        let (mut so_far, mut last_read) = (TextSoFar::default(), 0);
        loop {
            let page = self.progress.events_after(task, last_read).await?;
            let _memory = call::hold_apart(page.bytes() + so_far.text.len())?;
            for stored in &page.0 {
                let event = stored.parse()?;
                if so_far.run.as_ref() != Some(&event.run) {
                    so_far = TextSoFar { run: Some(event.run), ..TextSoFar::default() };
                }
                so_far.is_cut |= event.text.is_some() && so_far.text.len() >= max_bytes;
                if !so_far.is_cut {
                    so_far.text.extend(event.text);
                    so_far.last_event = stored.id;
                }
                last_read = stored.id;
            }
            if !page.is_full() {
                return call::hold(so_far.text.len()).map(|()| so_far);
            }
        }
    }
}

impl Follower {
    /// `None` when the node shuts down.
    async fn next(&mut self) -> Result<Option<TaskEvent>> {
        let broker = self.broker.clone();
        while !broker.platform.tasks.closing.is_cancelled() {
            let now = broker.platform.clock.instant();
            if now >= self.keep_alive_at {
                self.keep_alive_at = now + KEEP_ALIVE_INTERVAL;
                broker.auth.recheck(self.caller.id(), Some(self.caller.proof())).await?;
                self.look_for_end().await?;
                return Ok(Some(TaskEvent::KeepAlive));
            }
            if let Some(event) = self.unsent.0.pop_front() {
                return Ok(Some(TaskEvent::Progress(event)));
            }
            self.unsent = Default::default();
            if self.may_lag {
                self.read_page().await?;
            } else if self.has_ended {
                let status = broker.status(&self.caller, &self.nonce, Duration::ZERO).await?;
                return Ok(Some(TaskEvent::End { id: self.last_read + 1, status: status.into() }));
            } else {
                self.wait().await?;
            }
        }
        Ok(None)
    }

    /// Events are read again after this, since the last of them come before the end.
    async fn look_for_end(&mut self) -> Result<()> {
        let entry = self.broker.entry_for(&self.caller, &self.nonce).await?;
        self.has_ended = !entry.is_waiting(self.broker.platform.clock.now());
        self.may_lag = true;
        Ok(())
    }

    async fn read_page(&mut self) -> Result<()> {
        let page = self.broker.progress.events_after(self.ticket.id, self.last_read).await?;
        self.may_lag = page.is_full();
        self.take(page)
    }

    /// Refused if the follower's agent has no room for them, as when it does not read its streams.
    fn take(&mut self, events: EventPage) -> Result<()> {
        let memory = call::hold_apart(events.bytes())?;
        self.last_read = events.0.last().map_or(self.last_read, |event| event.id);
        self.unsent = (events.0.into(), memory);
        Ok(())
    }

    async fn wait(&mut self) -> Result<()> {
        let broker = self.broker.clone();
        let (clock, tasks) = (&broker.platform.clock, &broker.platform.tasks);
        let look_at = broker.next_look(&self.ticket);
        tokio::select! {
            biased;
            () = self.ends.next() => self.look_for_end().await?,
            events = self.news.next() => match events.first() {
                Some(first) if first.id == self.last_read + 1 => self.take(EventPage(events.to_vec()))?,
                _ => self.may_lag = true,
            },
            () = clock.sleep_until(self.keep_alive_at) => {}
            () = clock.sleep_until(look_at) => self.look_for_end().await?,
            () = tasks.closing.cancelled() => {}
        }
        Ok(())
    }
}
