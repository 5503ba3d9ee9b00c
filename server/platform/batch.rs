//! Group commit: one task serves everything that is waiting with one trip to the database.
//!
//! No timer is involved. A lone request goes at once, and batches form by themselves from what
//! arrives while the previous one is being written.

use std::{iter, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{
    Platform,
    error::{ErrorCode, Refusal, Result},
    tasks::contain_panic,
};

/// What waits here is charged to its callers' memory, for as long as they wait with it.
const QUEUE_LENGTH: usize = 4096;
/// A statement holds several copies of its batch.
const MAX_BATCH_BYTES: usize = 4 << 20;

/// Serves many requests at once.
pub trait Batch: Send + 'static {
    type Request: Send + Sync;
    type Reply: Send;
    /// Names it in the metrics and the log.
    const NAME: &'static str;
    const MAX_REQUESTS: usize = 256;
    /// Whether the node is not ready while these do not get through.
    const IS_VITAL: bool = true;

    /// The size of a request that may be large.
    fn bytes(_: &Self::Request) -> usize {
        0
    }

    /// Returns one reply for each request, in order. It must reach its tables even with no
    /// requests, which is how a batcher that has failed learns that it works again.
    fn serve(
        &mut self,
        requests: &[Self::Request],
    ) -> impl Future<Output = Result<Vec<Self::Reply>>> + Send;
}

type Waiting<B> = (<B as Batch>::Request, oneshot::Sender<Result<<B as Batch>::Reply>>);

pub struct Batcher<B: Batch>(mpsc::Sender<Waiting<B>>);

impl<B: Batch> Batcher<B> {
    pub fn start(platform: &Platform, batch: B) -> Self {
        let (sender, queue) = mpsc::channel(QUEUE_LENGTH);
        let task = Task { platform: platform.clone(), batch, queue, stuck_for: None };
        platform.tasks.spawn_until_stopped(task.run());
        Self(sender)
    }

    /// Requests are served in the order of their first poll.
    pub async fn call(&self, request: B::Request) -> Result<B::Reply> {
        self.submit(request).await?.await
    }

    /// For a request that nobody waits for. False if the queue has no room for it.
    pub fn offer(&self, request: B::Request) -> bool {
        self.0.try_send((request, oneshot::channel().0)).is_ok()
    }

    /// Returns the wait for the reply as soon as the request has its place in the queue.
    pub async fn submit(
        &self,
        request: B::Request,
    ) -> Result<impl Future<Output = Result<B::Reply>> + use<B>> {
        let (caller, reply) = oneshot::channel();
        self.0.send((request, caller)).await.map_err(|_| Refusal::shutting_down())?;
        Ok(async { reply.await.map_err(|_| Refusal::shutting_down())? })
    }
}

struct Task<B: Batch> {
    platform: Platform,
    batch: B,
    queue: mpsc::Receiver<Waiting<B>>,
    /// Set while the last batch did not get through although the database answers, to the pause
    /// before a probe. That is long after a full disk, since an empty batch would not notice one.
    stuck_for: Option<Duration>,
}

impl<B: Batch> Task<B> {
    async fn run(mut self) {
        while let Some(waiting) = self.next_batch().await {
            let (requests, callers): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
            let served = self.serve(&requests).await;
            let failure = served.as_ref().err().filter(|why| why.code == ErrorCode::Unavailable);
            let failed = failure.is_some();
            self.report(
                failure.and_then(Refusal::wait).filter(|_| self.platform.db.is_reachable()),
            );

            // A caller that has left needs no reply.
            match served {
                Ok(replies) => iter::zip(callers, replies).for_each(|(caller, reply)| {
                    let _ = caller.send(Ok(reply));
                }),
                Err(refusal) => {
                    // Those behind would each sit out the same time-out, one batch after another.
                    let behind = iter::from_fn(|| self.queue.try_recv().ok());
                    let behind = behind.take(if failed { QUEUE_LENGTH } else { 0 });
                    for caller in callers.into_iter().chain(behind.map(|(_, caller)| caller)) {
                        let _ = caller.send(Err(refusal.clone()));
                    }
                }
            }
        }
    }

    /// While it is stuck no traffic may come, since the node is not ready. Then this is empty.
    async fn next_batch(&mut self) -> Option<Vec<Waiting<B>>> {
        let first = match self.stuck_for {
            None => self.queue.recv().await?,
            Some(pause) => match timeout(pause, self.queue.recv()).await {
                Ok(first) => first?,
                Err(_) => return Some(Vec::new()),
            },
        };
        let (mut bytes, mut waiting) = (B::bytes(&first.0), vec![first]);
        while waiting.len() < B::MAX_REQUESTS
            && bytes < MAX_BATCH_BYTES
            && let Ok(next) = self.queue.try_recv()
        {
            bytes += B::bytes(&next.0);
            waiting.push(next);
        }
        metrics::histogram!("beam_commit_batch_size", "writer" => B::NAME)
            .record(waiting.len() as f64);
        Some(waiting)
    }

    /// Two writers can deadlock over the same few keys, which must not fail everyone else's
    /// requests. No other failure is tried again: it may have hidden a commit, and the claims in
    /// the batch would then lose to themselves.
    async fn serve(&mut self, requests: &[B::Request]) -> Result<Vec<B::Reply>> {
        let attempts = async {
            match self.batch.serve(requests).await {
                Err(refusal) if refusal.is_conflict() => self.batch.serve(requests).await,
                served => served,
            }
        };
        contain_panic(self.platform.db.cancel_on_outage(attempts)).await
    }

    fn report(&mut self, stuck_for: Option<Duration>) {
        if B::IS_VITAL && self.stuck_for.is_some() != stuck_for.is_some() {
            self.platform.db.set_stuck(B::NAME, stuck_for.is_some());
        }
        self.stuck_for = stuck_for;
    }
}
