//! Requests that wait for an intent to end.

use std::{collections::HashMap, sync::Arc};

use beam_protocol::Nonce;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Watchers(Mutex<HashMap<Nonce, Arc<CancellationToken>>>);

/// Remembers an end that comes before it is awaited, so take it first and read the ledger second.
pub struct Watcher<'a> {
    watchers: &'a Watchers,
    nonce: &'a Nonce,
    ended: Arc<CancellationToken>,
}

impl Watchers {
    pub fn watch<'a>(&'a self, nonce: &'a Nonce) -> Watcher<'a> {
        let ended = self.0.lock().entry(nonce.clone()).or_default().clone();
        Watcher { watchers: self, nonce, ended }
    }

    pub fn wake(&self, nonce: &Nonce) {
        if let Some(ended) = self.0.lock().remove(nonce) {
            ended.cancel();
        }
    }
}

impl Watcher<'_> {
    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let mut watchers = self.watchers.0.lock();
        // Given up under the lock, so that the last of several watches sees that it is the last.
        drop(std::mem::take(&mut self.ended));
        if watchers.get(self.nonce).is_some_and(|ended| Arc::strong_count(ended) == 1) {
            watchers.remove(self.nonce);
        }
    }
}
