//! How much work on projects a node takes on. Past that, it refuses at once.

use std::sync::Arc;

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
};

use crate::platform::error::{Refusal, Result};

/// Indexing keeps a core busy, and the others are for intents.
const MAX_INDEXING: usize = 2;

/// Each that waits to be indexed may hold an upload of 4 MiB.
const MAX_WAITING: usize = 8;

const MAX_CALLS: usize = 32;

pub struct Screening {
    calls: Arc<Semaphore>,
    /// For those that are being indexed and those that wait.
    queue: Arc<Semaphore>,
    indexing: Arc<Semaphore>,
}

impl Screening {
    pub fn new() -> Self {
        let [calls, queue, indexing] = [MAX_CALLS, MAX_INDEXING + MAX_WAITING, MAX_INDEXING]
            .map(|permits| Arc::new(Semaphore::new(permits)));
        Self { calls, queue, indexing }
    }

    /// The right to serve one MCP request.
    pub fn call(&self) -> Result<OwnedSemaphorePermit> {
        self.calls.clone().try_acquire_owned().map_err(|_| {
            Refusal::unavailable("this node is answering too many questions: try again shortly")
        })
    }

    pub async fn turn(&self) -> Result<Turn> {
        let place = self.queue.clone().try_acquire_owned().map_err(|_| {
            Refusal::unavailable("this node is indexing too many projects: try again shortly")
        })?;
        let core = self.indexing.clone().acquire_owned().await.map_err(Refusal::internal)?;
        Ok(Turn([place, core]))
    }
}

/// The right to index one project.
pub struct Turn([OwnedSemaphorePermit; 2]);

impl Turn {
    /// Off the async threads. The turn lasts as long as the work, even if its caller leaves.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = spawn_blocking(move || {
            let _permits = self.0;
            work()
        });
        outcome.await.map_err(Refusal::internal)?
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use futures_util::FutureExt;

    use super::*;
    use crate::platform::error::ErrorCode;

    #[test]
    fn a_call_past_the_limit_is_refused_until_one_ends() {
        let screening = Screening::new();
        let mut calls: Vec<_> = (0..MAX_CALLS).map(|_| screening.call().unwrap()).collect();
        assert_eq!(screening.call().unwrap_err().code, ErrorCode::Unavailable);
        calls.pop();
        assert!(screening.call().is_ok());
    }

    #[tokio::test]
    async fn a_few_wait_for_a_turn_and_the_rest_are_refused() {
        let screening = Screening::new();
        let turns = [screening.turn().await.unwrap(), screening.turn().await.unwrap()];
        let mut waiting: Vec<_> =
            iter::repeat_with(|| screening.turn().boxed()).take(MAX_WAITING).collect();
        assert!(waiting.iter_mut().all(|turn| turn.now_or_never().is_none()));
        assert_eq!(screening.turn().await.err().unwrap().code, ErrorCode::Unavailable);
        drop(turns);
        assert!(waiting.remove(0).await.is_ok());
    }
}
