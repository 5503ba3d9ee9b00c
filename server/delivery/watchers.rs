//! Requests that wait for news of an intent.

use std::{collections::HashMap, sync::Arc};

use beam_protocol::Nonce;
use parking_lot::Mutex;
use tokio::sync::watch;

/// Only the latest news is kept, and only while someone watches. Clones share their watchers.
#[derive(Clone, Default)]
pub struct Watchers<News = ()>(Arc<Mutex<HashMap<Nonce, Watched<News>>>>);

#[derive(Default)]
struct Watched<News> {
    news: watch::Sender<News>,
    watchers: usize,
}

/// Remembers news that comes before it is awaited, so take it first and read the database second.
pub struct Watcher<News = ()> {
    all: Watchers<News>,
    nonce: Nonce,
    news: watch::Receiver<News>,
}

impl<News: Clone + Default> Watchers<News> {
    pub fn watch(&self, nonce: &Nonce) -> Watcher<News> {
        let mut all = self.0.lock();
        let watched = all.entry(nonce.clone()).or_default();
        watched.watchers += 1;
        Watcher { all: self.clone(), nonce: nonce.clone(), news: watched.news.subscribe() }
    }

    pub fn wake(&self, nonce: &Nonce) {
        self.tell(nonce, News::default());
    }

    pub fn tell(&self, nonce: &Nonce, news: News) {
        if let Some(watched) = self.0.lock().get(nonce) {
            watched.news.send_replace(news);
        }
    }
}

impl<News: Clone> Watcher<News> {
    /// Safe to cancel.
    pub async fn next(&mut self) -> News {
        // It cannot fail: the sender stays for as long as any watcher does.
        let _ = self.news.changed().await;
        self.news.borrow_and_update().clone()
    }
}

impl<News> Drop for Watcher<News> {
    fn drop(&mut self) {
        let mut all = self.all.0.lock();
        match all.get_mut(&self.nonce) {
            Some(watched) if watched.watchers > 1 => watched.watchers -= 1,
            _ => drop(all.remove(&self.nonce)),
        }
    }
}
