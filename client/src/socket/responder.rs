//! Running handlers. It outlives any one socket, so that work goes on across a reconnect.

use std::{collections::HashSet, num::NonZeroUsize, sync::Arc};

use beam_protocol::{Nonce, socket::ClientMessage};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::{Semaphore, mpsc};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::Outgoing;
use crate::{Client, Handlers, Intent};

/// How many intents may wait for their turn, beyond those that run.
const MAX_WAITING: usize = 1024;

/// How many answers are kept for mail that comes again because its answer was lost on the way.
const REMEMBERED_ANSWERS: usize = 256;

pub(super) struct Responder {
    client: Client,
    handlers: Handlers,
    outbox: mpsc::Sender<Outgoing>,
    turns: Semaphore,
    max_unanswered: usize,
    unanswered: Mutex<HashSet<Nonce>>,
    answered: Cache<Nonce, String>,
    tasks: TaskTracker,
    abandoned: CancellationToken,
}

impl Responder {
    pub fn new(
        client: Client,
        handlers: Handlers,
        concurrency: NonZeroUsize,
        outbox: mpsc::Sender<Outgoing>,
    ) -> Arc<Self> {
        let concurrency = concurrency.get().min(Semaphore::MAX_PERMITS);
        Arc::new(Self {
            client,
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
        let mut unanswered = self.unanswered.lock();
        if unanswered.len() >= self.max_unanswered {
            tracing::warn!(nonce = %intent.nonce(), "dropped an intent: the handlers are behind");
        } else if unanswered.insert(intent.nonce().clone()) {
            let answering = self.clone().answer(intent);
            self.tasks.spawn(self.abandoned.clone().run_until_cancelled_owned(answering));
        }
    }

    /// Starts no more handlers, and waits for those that run.
    pub async fn finish(&self) {
        self.turns.close();
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Drops the handlers that still run.
    pub fn abandon(&self) {
        self.abandoned.cancel();
    }

    async fn answer(self: Arc<Self>, intent: Intent) {
        let nonce = intent.nonce().clone();
        if let Some(message) = self.result_message(intent).await {
            // This fails only when the connection has ended.
            let _ = self.outbox.send(Outgoing::Result { message }).await;
        }
        self.unanswered.lock().remove(&nonce);
    }

    async fn result_message(&self, intent: Intent) -> Option<String> {
        let nonce = intent.nonce().clone();
        if let Some(message) = self.answered.get(&nonce) {
            return Some(message);
        }
        let _turn = self.turns.acquire().await.ok()?;
        let result = self.client.sign_result(&nonce, self.handlers.handle(intent).await);
        let message = ClientMessage::Result { frame: result.as_json() }.to_json();
        self.answered.insert(nonce, message.clone());
        Some(message)
    }
}
