//! Messages on their way to a peer. Those that wait while a request is under way share the next,
//! and with it two signatures and the peer's commit.

use std::{
    collections::{HashMap, VecDeque},
    iter,
    sync::Arc,
};

use beam_federation::{Answer, MAX_MESSAGES, Message};
use parking_lot::Mutex;
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::oneshot;

use super::{Failure, Federation, Pair, Site, from_peer};
use crate::platform::{
    error::{Refusal, Result},
    tasks::contain_panic,
};

/// So that one request can be on the wire while the peer commits another.
const REQUESTS_AT_ONCE: usize = 2;
/// Fewer messages than this wait for the request that is under way, since each request has its cost.
const WORTH_A_SECOND_REQUEST: usize = 32;
/// Only a message that travels alone makes a larger request.
const MAX_REQUEST_BYTES: usize = 256 * 1024;

/// It is charged to whoever waits for it, and is not sent once that one has left.
struct Waiting {
    message: Box<RawValue>,
    sender: oneshot::Sender<Result<(), Failure>>,
}

#[derive(Default)]
struct Link {
    waiting: VecDeque<Waiting>,
    senders: usize,
}

impl Link {
    fn needs_sender_beside(&self, others: usize) -> bool {
        others == 0 || others < REQUESTS_AT_ONCE && self.waiting.len() >= WORTH_A_SECOND_REQUEST
    }
}

/// A link exists only while it has something to send.
#[derive(Default)]
pub(super) struct Links(Mutex<HashMap<Pair, Link>>);

impl Links {
    /// If it is empty, its caller must end.
    fn next_batch(&self, pair: &Pair) -> Vec<Waiting> {
        let mut links = self.0.lock();
        let Some(link) = links.get_mut(pair) else { return Vec::new() };
        link.waiting.retain(|waiting| !waiting.sender.is_closed());
        let (most, mut bytes) =
            (if link.needs_sender_beside(link.senders - 1) { MAX_MESSAGES } else { 0 }, 0);
        let fitting = link.waiting.iter().take(most).take_while(|waiting| {
            let is_first = bytes == 0;
            bytes += waiting.message.get().len();
            is_first || bytes <= MAX_REQUEST_BYTES
        });
        let batch = Vec::from_iter(link.waiting.drain(..fitting.count()));
        if batch.is_empty() {
            link.senders -= 1;
            if link.senders == 0 {
                links.remove(pair);
            }
        }
        batch
    }

    fn take_all(&self, pair: &Pair) -> VecDeque<Waiting> {
        self.0
            .lock()
            .get_mut(pair)
            .map(|link| std::mem::take(&mut link.waiting))
            .unwrap_or_default()
    }
}

impl Federation {
    /// Resolves once the peer has accepted `message`. It waits for no cache meanwhile.
    pub async fn send(self: &Arc<Self>, pair: &Pair, message: &Message) -> Result<(), Failure> {
        let (message, (sender, answer)) =
            (to_raw_value(message).map_err(Refusal::internal)?, oneshot::channel());
        {
            let mut links = self.links.0.lock();
            let link = links.entry(pair.clone()).or_default();
            link.waiting.push_back(Waiting { message, sender });
            if link.needs_sender_beside(link.senders) {
                link.senders += 1;
                self.platform.tasks.spawn_until_stopped(self.clone().send_waiting(pair.clone()));
            }
        }
        answer.await.map_err(|_| Failure::Unconfirmed(Refusal::shutting_down()))?
    }

    async fn send_waiting(self: Arc<Self>, pair: Pair) {
        loop {
            let _turn = self.shares.sending.take(Site::of(&pair.peer)).await;
            let batch = self.links.next_batch(&pair);
            if batch.is_empty() {
                return;
            }
            let request = self.request(&pair, Vec::from_iter(batch.iter().map(|it| &*it.message)));
            let answers = contain_panic(async { Ok(request.await) }).await;
            // Should a note fail, the next request makes it again.
            match answers.unwrap_or_else(|why| Err(Failure::Unconfirmed(why))) {
                Ok(answers) => {
                    for (Waiting { sender, .. }, answer) in iter::zip(batch, answers) {
                        let _ = sender.send(verdict_of(&pair, answer));
                    }
                    let _ = self.note_success(&pair.peer).await;
                }
                Err(failure) => {
                    let _ = self.note_failure(&pair.peer, &failure).await;
                    self.fail_all(&pair, batch, &failure);
                }
            }
        }
    }

    /// Those behind the batch would each sit out the same time-out, one request after another.
    fn fail_all(&self, pair: &Pair, batch: Vec<Waiting>, failure: &Failure) {
        let unsent = match failure {
            Failure::Unconfirmed(_) => Failure::not_taken(&pair.peer, "does not answer properly"),
            certain => certain.clone(),
        };
        let behind = iter::zip(self.links.take_all(pair), iter::repeat(&unsent));
        for (Waiting { sender, .. }, failure) in
            iter::zip(batch, iter::repeat(failure)).chain(behind)
        {
            let _ = sender.send(Err(failure.clone()));
        }
    }
}

fn verdict_of(pair: &Pair, answer: Answer) -> Result<(), Failure> {
    match answer {
        Answer::Accepted => Ok(()),
        Answer::Refused(refused) => Err(Failure::Refused(from_peer(&pair.peer, &refused))),
        Answer::Agent(_) | Answer::Piece(_) => {
            Err(Failure::unconfirmed(&pair.peer, "answered something else"))
        }
    }
}
