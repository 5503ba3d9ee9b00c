//! How much work on projects a node takes on. Past that, it refuses at once. One address
//! gets half of it at most.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
};

use crate::platform::{
    error::{Because, ErrorCode, Refusal, Result},
    limits::Address,
    turns::{self, Turns},
};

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
    calls_by_address: Arc<Turns<Address>>,
    queue_by_address: Arc<Turns<Address>>,
}

impl Screening {
    pub fn new() -> Self {
        let [calls, queue, indexing] = [MAX_CALLS, MAX_INDEXING + MAX_WAITING, MAX_INDEXING]
            .map(|permits| Arc::new(Semaphore::new(permits)));
        let [calls_by_address, queue_by_address] =
            [&calls, &queue].map(|all| Turns::new(all.available_permits() / 2));
        Self { calls, queue, indexing, calls_by_address, queue_by_address }
    }

    /// One of the places that `address` may have among the [calls](Self::call).
    pub fn share_of_calls(&self, address: Address) -> Result<turns::Turn<Address>> {
        self.calls_by_address.try_take(address).ok_or_else(over_share)
    }

    /// The right to serve one MCP request.
    pub fn call(&self) -> Result<OwnedSemaphorePermit> {
        self.calls.clone().try_acquire_owned().map_err(|_| {
            Refusal::unavailable("this node is answering too many questions: try again shortly")
        })
    }

    pub async fn turn(&self, address: Address) -> Result<Turn> {
        let share = self.queue_by_address.try_take(address).ok_or_else(over_share)?;
        let place = self.queue.clone().try_acquire_owned().map_err(|_| {
            Refusal::unavailable("this node is indexing too many projects: try again shortly")
        })?;
        let core = self.indexing.clone().acquire_owned().await.map_err(Refusal::internal)?;
        Ok(Turn { _permits: [place, core], _share: share })
    }
}

fn over_share() -> Refusal {
    let message = "this address has too many requests about projects under way: send fewer at once";
    ErrorCode::RateLimited.because(message).retry_after(Duration::from_secs(1))
}

/// The right to index one project.
pub struct Turn {
    _permits: [OwnedSemaphorePermit; 2],
    _share: turns::Turn<Address>,
}

impl Turn {
    /// Off the async threads. The turn lasts as long as the work, even if its caller leaves.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = spawn_blocking(move || {
            let _turn = self;
            work()
        });
        outcome.await.map_err(Refusal::internal)?
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use futures_util::FutureExt;

    use super::*;

    fn address(number: u8) -> Address {
        IpAddr::from([192, 0, 2, number]).into()
    }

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
        let turn = |from| screening.turn(address(from));
        let turns = [turn(1).await.unwrap(), turn(1).await.unwrap()];
        let mut waiting = Vec::from([1, 1, 1, 2, 2, 2, 2, 2].map(|from| turn(from).boxed()));
        assert!(waiting.iter_mut().all(|turn| turn.now_or_never().is_none()));
        assert_eq!(turn(1).await.err().unwrap().code, ErrorCode::RateLimited);
        assert_eq!(turn(3).await.err().unwrap().code, ErrorCode::Unavailable);

        drop(turns);
        assert!(waiting.remove(0).await.is_ok());
    }
}
