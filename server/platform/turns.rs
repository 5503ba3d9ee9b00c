//! A semaphore for each key, which exists only while someone holds or awaits it.

use std::{collections::HashMap, future::ready, hash::Hash, sync::Arc};

use futures_util::{FutureExt, future::Either};
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::unconstrained,
};

struct Line {
    permits: Arc<Semaphore>,
    /// Those who have a turn, and those who wait for one.
    people: usize,
}

pub struct Turns<K> {
    per_key: usize,
    lines: Mutex<HashMap<K, Line>>,
}

/// Ends when it is dropped.
pub struct Turn<K: Eq + Hash> {
    turns: Arc<Turns<K>>,
    key: K,
    /// `None` while it waits.
    permit: Option<OwnedSemaphorePermit>,
}

impl<K: Eq + Hash + Clone> Turns<K> {
    /// Each key gets `per_key` turns at a time.
    pub fn new(per_key: usize) -> Arc<Self> {
        Arc::new(Self { per_key, lines: Mutex::default() })
    }

    pub fn try_take(self: &Arc<Self>, key: K) -> Option<Turn<K>> {
        let (mut turn, permits) = self.join(key);
        turn.permit = Some(permits.try_acquire_owned().ok()?);
        Some(turn)
    }

    /// Turns come in the order of these calls, whenever their futures are first polled.
    pub fn take(self: &Arc<Self>, key: K) -> impl Future<Output = Turn<K>> + use<K> {
        let (mut turn, permits) = self.join(key);
        let mut waiting = Box::pin(async move {
            turn.permit = permits.acquire_owned().await.ok();
            turn
        });
        match unconstrained(&mut waiting).now_or_never() {
            Some(turn) => Either::Left(ready(turn)),
            None => Either::Right(waiting),
        }
    }

    fn join(self: &Arc<Self>, key: K) -> (Turn<K>, Arc<Semaphore>) {
        let mut lines = self.lines.lock();
        let new_line = || Line { permits: Arc::new(Semaphore::new(self.per_key)), people: 0 };
        let line = lines.entry(key.clone()).or_insert_with(new_line);
        line.people += 1;
        (Turn { turns: self.clone(), key, permit: None }, line.permits.clone())
    }
}

impl<K: Eq + Hash> Turn<K> {
    /// Whether nobody else has or awaits a turn for its key.
    pub fn is_alone(&self) -> bool {
        self.turns.lines.lock().get(&self.key).is_some_and(|line| line.people == 1)
    }
}

impl<K: Eq + Hash> Drop for Turn<K> {
    fn drop(&mut self) {
        let mut lines = self.turns.lines.lock();
        if let Some(line) = lines.get_mut(&self.key) {
            line.people -= 1;
            if line.people == 0 {
                lines.remove(&self.key);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::poll;

    use super::*;

    #[tokio::test]
    async fn a_key_waits_only_for_itself_and_in_the_order_of_asking() {
        let turns = Turns::new(1);
        let first = turns.take('a').await;
        let (second, mut third) = (turns.take('a'), pin!(turns.take('a')));
        assert!(poll!(&mut third).is_pending());
        assert!(turns.try_take('a').is_none() && turns.try_take('b').is_some());

        drop(first);
        assert!(poll!(&mut third).is_pending());
        drop(second.await);
        drop(third.await);
        assert!(turns.lines.lock().is_empty());
    }
}
