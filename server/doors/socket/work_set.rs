//! The work that a socket has under way, bounded in number and in bytes.

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};

/// Futures are first polled in the order that they were added, which keeps a sender's intents in
/// order. They must not wait for a cache, whose load this socket itself could be holding up.
pub struct WorkSet<T> {
    futures: FuturesUnordered<BoxFuture<'static, (usize, T)>>,
    bytes: usize,
    max_count: usize,
    max_bytes: usize,
}

impl<T> WorkSet<T> {
    pub fn new(max_count: usize, max_bytes: usize) -> Self {
        Self { futures: FuturesUnordered::new(), bytes: 0, max_count, max_bytes }
    }

    pub fn has_room(&self) -> bool {
        self.futures.len() < self.max_count && self.bytes < self.max_bytes
    }

    pub fn add(&mut self, bytes: usize, work: impl Future<Output = T> + Send + 'static) {
        self.bytes += bytes;
        self.futures.push(work.map(move |done| (bytes, done)).boxed());
    }

    /// `None` if nothing is under way. Safe to cancel.
    pub async fn next(&mut self) -> Option<T> {
        let (bytes, done) = self.futures.next().await?;
        self.bytes -= bytes;
        Some(done)
    }

    /// Sees everything through, for its effects alone.
    pub async fn finish(&mut self) {
        while self.next().await.is_some() {}
    }
}
