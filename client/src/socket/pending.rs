//! The messages that wait for their replies. Each belongs to a caller's future and goes with it.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::Hash,
};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::{Error, Refusal, Result};

type Verdict<T> = Result<T, Refusal>;

/// An entry is `None` once it is settled, and only its [`Expected`] removes it. So a caller that
/// ends late can never remove the entry of a retry.
#[derive(Debug)]
pub(super) struct Pending<Id, T>(Mutex<HashMap<Id, Option<oneshot::Sender<Verdict<T>>>>>);

impl<Id: Clone + Eq + Hash, T> Pending<Id, T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// `None` if another caller waits for this reply.
    pub fn expect(&self, id: Id) -> Option<Expected<'_, Id, T>> {
        let mut entries = self.0.lock();
        let Entry::Vacant(entry) = entries.entry(id.clone()) else { return None };
        let (settle, verdict) = oneshot::channel();
        entry.insert(Some(settle));
        Some(Expected { pending: self, id, verdict })
    }

    pub fn is_waiting(&self, id: &Id) -> bool {
        self.0.lock().get(id).is_some_and(Option::is_some)
    }

    /// The first verdict counts: a refusal is followed by a failed result for other clients' sake.
    pub fn settle(&self, id: &Id, verdict: Verdict<T>) {
        if let Some(settle) = self.0.lock().get_mut(id).and_then(Option::take) {
            // The caller may be giving up at this very moment.
            let _ = settle.send(verdict);
        }
    }

    /// Replies come only to the socket that asked, so none will come for these.
    pub fn abandon_all(&self) {
        self.0.lock().values_mut().for_each(|settle| *settle = None);
    }
}

pub(super) struct Expected<'a, Id: Eq + Hash, T> {
    pending: &'a Pending<Id, T>,
    id: Id,
    verdict: oneshot::Receiver<Verdict<T>>,
}

impl<Id: Eq + Hash, T> Expected<'_, Id, T> {
    pub async fn verdict(mut self) -> Result<T> {
        Ok((&mut self.verdict).await.map_err(|_| Error::Disconnected)??)
    }
}

impl<Id: Eq + Hash, T> Drop for Expected<'_, Id, T> {
    fn drop(&mut self) {
        self.pending.0.lock().remove(&self.id);
    }
}
