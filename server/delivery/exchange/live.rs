//! A live intent from a peer: its delivery here, and the news of it that goes back.

use std::{sync::Arc, time::Duration};

use beam_federation::{End, Message, Task, Update};
use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{Exchange, telling::Telling};
use crate::{
    delivery::{
        Admitted, LiveResult,
        federation::{Pair, to_peer},
        ledger::unknown_intent,
        progress::StoredEvent,
        watchers::Watcher,
    },
    platform::{
        call,
        error::{ErrorCode, Refusal, Result},
    },
};

/// What the two tasks of one delivery take beside the copies of its frame.
const DELIVERY_BYTES: usize = 8192;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Tells the sender's directory about one intent.
struct Reporter {
    exchange: Arc<Exchange>,
    /// As our messages name it.
    task: Task,
    recipient: BeamId,
    /// Nobody waits for news after this time.
    deadline: DateTime<Utc>,
    told: i64,
}

impl Exchange {
    /// Returns once the intent has its nonce. `task` is as the peer names it.
    pub(super) async fn start_live(
        self: &Arc<Self>,
        task: &Task,
        mut admitted: Admitted,
    ) -> Result<()> {
        let memory = call::hold_apart(DELIVERY_BYTES + 2 * admitted.intent.memory_size())?;
        let deadline = self.platform.clock.now() + admitted.options.timeout.unwrap_or_default();
        let reporter = self.reporter(task, admitted.intent.header().to.clone(), deadline);
        let news = self.broker.progress.watchers.watch(&task.nonce);
        let (started, has_started) = oneshot::channel();
        admitted.started = Some(started);

        let delivery = tokio::spawn(self.broker.prepare(admitted).await);
        let delivery = delivery.map(|ended| ended.map_err(Refusal::internal)?);
        if has_started.await.is_ok() {
            self.platform.tasks.spawn_until_stopped(async move {
                // What cannot be told now, the sender's directory asks for or times out.
                drop((reporter.follow(news, delivery).await, memory));
            });
            return Ok(());
        }
        match delivery.await {
            Err(why) if why.code != ErrorCode::InProgress => Err(why),
            // The same frame has come before.
            _ => self.take_reminder(task).await,
        }
    }

    /// Has the end of a live intent told again, since the node that had it may have stopped.
    pub(super) async fn take_reminder(self: &Arc<Self>, task: &Task) -> Result<()> {
        let entry = self.entry_sent_by(task).await?.ok_or_else(unknown_intent)?;
        let entry = self.broker.relay.fail_if_orphaned(entry).await?;
        if entry.is_waiting(self.platform.clock.now()) {
            return Ok(());
        }
        let recipient = self.broker.agents.address(entry.ticket.recipient).await?;
        let end = self.end_of(&recipient, &entry).await?;
        let result_bytes = if let Some(End::Result { frame, .. }) = &end { frame.len() } else { 0 };
        let memory = call::hold_apart(DELIVERY_BYTES + 2 * result_bytes)?;

        let reporter = self.reporter(task, recipient, self.platform.clock.now() + LONGEST_PAUSE);
        self.platform
            .tasks
            .spawn_until_stopped(async move { drop((reporter.tell_only(end).await, memory)) });
        Ok(())
    }

    fn reporter(
        self: &Arc<Self>,
        theirs: &Task,
        recipient: BeamId,
        deadline: DateTime<Utc>,
    ) -> Reporter {
        let task =
            Task { from: theirs.to.clone(), to: theirs.from.clone(), nonce: theirs.nonce.clone() };
        Reporter { exchange: self.clone(), task, recipient, deadline, told: 0 }
    }
}

impl Reporter {
    async fn follow(
        mut self,
        mut news: Watcher<Arc<[StoredEvent]>>,
        delivery: impl Future<Output = Result<LiveResult>>,
    ) -> Result<()> {
        // Another node's notice of a report can be lost.
        let (mut delivery, mut has_events) =
            (std::pin::pin!(delivery), self.exchange.broker.cluster.has_peers());
        let ending = loop {
            tokio::select! {
                biased;
                _ = news.next() => has_events = true,
                ending = &mut delivery => break ending,
            }
            if self.tell_news().await? {
                return Ok(());
            }
        };
        if has_events && self.tell_news().await.unwrap_or_default() {
            return Ok(());
        }
        let (exchange, now) = (&self.exchange, self.exchange.platform.clock.now());
        let end = match ending {
            Ok(result) => exchange.result_of(&self.recipient, &result.frame, now).await?,
            // A replay that another node has recognised. The first delivery tells the end.
            Err(why) if why.code == ErrorCode::InProgress => return Ok(()),
            Err(why) => End::Failure(to_peer(&why)),
        };
        self.tell_only(Some(end)).await
    }

    /// Tells what the ledger has, and says whether that included the end.
    async fn tell_news(&mut self) -> Result<bool> {
        let exchange = self.exchange.clone();
        let entry = exchange
            .entry_sent_by(&Task { from: self.task.to.clone(), ..self.task.clone() })
            .await?;
        let entry = entry.ok_or_else(unknown_intent)?;
        loop {
            let Telling { update, last_event, has_more } =
                exchange.news_of(self.task.clone(), &self.recipient, &entry, self.told).await?;
            let has_ended = update.end.is_some();
            self.tell(update).await?;
            self.told = last_event;
            if !has_more {
                return Ok(has_ended);
            }
        }
    }

    async fn tell_only(&self, end: Option<End>) -> Result<()> {
        self.tell(Update { task: self.task.clone(), after: 0, events: Vec::new(), end }).await
    }

    async fn tell(&self, update: Update) -> Result<()> {
        let Exchange { platform, federation, .. } = &*self.exchange;
        let pair =
            Pair { home: self.task.from.domain().clone(), peer: self.task.to.domain().clone() };
        let (message, mut pause) = (Message::Update(Box::new(update)), FIRST_PAUSE);
        loop {
            match federation.send(&pair, &message).await {
                Err(failure) if !failure.is_lasting() && platform.clock.now() < self.deadline => {}
                verdict => return verdict.map_err(|failure| failure.refusal().clone()),
            }
            platform.clock.sleep_until(platform.clock.instant() + pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
