//! Group commit: one task serves everything that is waiting with one trip to the database.
//!
//! No timer is involved. A lone request goes at once, and batches form by themselves from what
//! arrives while the previous one is being written.

use tokio::sync::{mpsc, oneshot};

use super::{
    Platform,
    error::{ErrorCode, Refusal, Result},
};

const MAX_BATCH: usize = 256;
const QUEUE_LENGTH: usize = 4096;

/// Serves many requests at once.
pub trait Batch: Send + 'static {
    type Request: Send + Sync;
    type Reply: Send;

    /// Names it in the metrics.
    const NAME: &'static str;

    /// Returns one reply for each request, in order. It may be called again after a failure, even
    /// one that hid a commit.
    fn serve(
        &mut self,
        requests: &[Self::Request],
    ) -> impl Future<Output = Result<Vec<Self::Reply>>> + Send;
}

type Waiting<B> = (<B as Batch>::Request, oneshot::Sender<Result<<B as Batch>::Reply>>);

pub struct Batcher<B: Batch>(mpsc::Sender<Waiting<B>>);

impl<B: Batch> Batcher<B> {
    pub fn start(platform: &Platform, mut batch: B) -> Self {
        let (sender, mut queue) = mpsc::channel::<Waiting<B>>(QUEUE_LENGTH);
        let platform = platform.clone();
        platform.clone().tasks.spawn_until_stopped(async move {
            let mut waiting = Vec::new();
            while queue.recv_many(&mut waiting, MAX_BATCH).await > 0 {
                metrics::histogram!("beam_commit_batch_size", "writer" => B::NAME)
                    .record(waiting.len() as f64);
                let (requests, callers): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
                // A caller that has left needs no reply.
                match platform.db.cancel_on_outage(serve_with_retry(&mut batch, &requests)).await {
                    Ok(replies) => callers.into_iter().zip(replies).for_each(|(caller, reply)| {
                        let _ = caller.send(Ok(reply));
                    }),
                    Err(refusal) => callers.into_iter().for_each(|caller| {
                        let _ = caller.send(Err(refusal.clone()));
                    }),
                }
            }
        });
        Self(sender)
    }

    /// Whether so much waits that new work should be refused rather than made to wait.
    pub fn is_backed_up(&self) -> bool {
        self.0.capacity() < QUEUE_LENGTH / 2
    }

    /// Requests are served in the order of their first poll.
    pub async fn call(&self, request: B::Request) -> Result<B::Reply> {
        let (caller, reply) = oneshot::channel();
        self.0.send((request, caller)).await.map_err(|_| Refusal::shutting_down())?;
        reply.await.map_err(|_| Refusal::shutting_down())?
    }
}

/// Two writers can deadlock over the same few keys, which must not fail everyone else's requests.
async fn serve_with_retry<B: Batch>(
    batch: &mut B,
    requests: &[B::Request],
) -> Result<Vec<B::Reply>> {
    match batch.serve(requests).await {
        Err(refusal) if refusal.code == ErrorCode::Unavailable => batch.serve(requests).await,
        served => served,
    }
}
