//! Running handlers. It outlives any one socket, so that work goes on across a reconnect.

use std::{
    collections::{HashMap, hash_map::Entry},
    num::NonZeroUsize,
    sync::Arc,
    time::Instant,
};

use beam_protocol::{Nonce, socket::ClientMessage};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::{Semaphore, mpsc};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::Outgoing;
use crate::{
    Error, Handlers, Intent, SignedResult,
    handlers::Kind,
    task::{Performed, Worker},
};

/// How many intents may wait for their turn, beyond those that run.
const MAX_WAITING: usize = 1024;

/// How many answers are kept for mail that comes again because its answer was lost on the way.
const REMEMBERED_ANSWERS: usize = 256;

pub(super) struct Responder {
    worker: Worker,
    handlers: Handlers,
    outbox: mpsc::Sender<Outgoing>,
    turns: Semaphore,
    max_unanswered: usize,
    /// With what stops each. A handler that takes a plain intent always runs to its end.
    unanswered: Mutex<HashMap<Nonce, Option<CancellationToken>>>,
    answered: Cache<Nonce, SignedResult>,
    tasks: TaskTracker,
    abandoned: CancellationToken,
}

impl Responder {
    pub fn new(
        worker: Worker,
        handlers: Handlers,
        concurrency: NonZeroUsize,
        outbox: mpsc::Sender<Outgoing>,
    ) -> Arc<Self> {
        let concurrency = concurrency.get().min(Semaphore::MAX_PERMITS);
        Arc::new(Self {
            worker,
            handlers,
            outbox,
            turns: Semaphore::new(concurrency),
            max_unanswered: concurrency + MAX_WAITING,
            unanswered: Mutex::default(),
            answered: Cache::new(REMEMBERED_ANSWERS),
            tasks: TaskTracker::new(),
            abandoned: CancellationToken::new(),
        })
    }

    /// Never waits, since the socket must stay read. An intent that finds no room gets no answer:
    /// a failure would be final, while unanswered mail comes again.
    pub fn accept(self: &Arc<Self>, intent: Intent) {
        let nonce = intent.nonce().clone();
        let mut unanswered = self.unanswered.lock();
        if unanswered.len() >= self.max_unanswered {
            return tracing::warn!(%nonce, "dropped an intent: the handlers are behind");
        }
        let Entry::Vacant(entry) = unanswered.entry(nonce.clone()) else { return };
        let is_task = matches!(self.handlers.find(&intent), Some(Kind::Task(_)));
        let stop = entry.insert(is_task.then(|| self.abandoned.child_token()));
        let (responder, stop) = (self.clone(), stop.as_ref().unwrap_or(&self.abandoned).clone());
        self.tasks.spawn(async move {
            let answered = stop.run_until_cancelled(responder.answer(intent)).await;
            if answered.is_none() && responder.abandoned.is_cancelled() {
                tracing::warn!(%nonce, "gave up an unfinished intent: the agent is stopping");
            }
            responder.unanswered.lock().remove(&nonce);
        });
    }

    /// Drops the handler of a task that its sender has cancelled, whether it runs or waits.
    pub fn cancel(&self, nonce: &Nonce) {
        if let Some(Some(stop)) = self.unanswered.lock().get(nonce) {
            tracing::info!(%nonce, "stopped a task: its sender has cancelled it");
            stop.cancel();
        }
    }

    /// Leaves unanswered every intent whose handler has not started.
    pub fn start_no_more(&self) {
        self.turns.close();
    }

    /// Waits until no intent runs or waits for its turn.
    pub async fn finish(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Drops the handlers that still run.
    pub fn abandon(&self) {
        self.abandoned.cancel();
    }

    async fn answer(&self, intent: Intent) {
        let nonce = intent.nonce().clone();
        if let Some(result) = self.answered.get(&nonce) {
            return self.send(&result).await;
        }
        let arrived = Instant::now();
        let Ok(turn) = self.turns.acquire().await else { return };
        let client = &self.worker.client;
        let intent = match client.sealer().admit(intent).await {
            Ok(intent) => intent,
            Err(Error::Sealing(refusal)) => {
                tracing::warn!(%nonce, "refused an intent: {refusal}");
                return self.send(&client.sign_refusal(&nonce, &refusal)).await;
            }
            Err(why) => return tracing::warn!(%nonce, "left an intent unanswered: {why}"),
        };
        let Performed { result, holds_lease } =
            match self.worker.perform(&self.handlers, intent, arrived.elapsed()).await {
                Ok(performed) => performed,
                Err(why) => return tracing::info!(%nonce, "stopped a task: {why}"),
            };
        drop(turn);
        self.answered.insert(nonce.clone(), result.clone());
        if !holds_lease {
            self.send(&result).await;
        } else if let Err(error) = self.worker.post_result(&result).await {
            tracing::warn!(%nonce, "a result was not taken: {error}");
        }
    }

    /// A socket does not acknowledge a result. If it is lost, the mail comes again.
    async fn send(&self, result: &SignedResult) {
        let message = ClientMessage::Result { frame: result.as_json() }.to_json();
        // This fails only when the connection has ended.
        let _ = self.outbox.send(Outgoing::Message(message)).await;
    }
}
