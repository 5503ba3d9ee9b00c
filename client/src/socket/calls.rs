//! The intents that wait for their results. Each belongs to a caller's future and goes with it.

use std::collections::{HashMap, hash_map::Entry};

use beam_protocol::Nonce;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::{Error, Refusal, Result};

type Verdict = Result<String, Refusal>;

/// An entry is `None` once it is settled, and only its [`Call`] removes it. So a call that ends
/// late can never remove the entry of a retry.
#[derive(Debug, Default)]
pub(super) struct Calls(Mutex<HashMap<Nonce, Option<oneshot::Sender<Verdict>>>>);

impl Calls {
    pub fn begin(&self, nonce: &Nonce) -> Result<Call<'_>> {
        let mut calls = self.0.lock();
        let Entry::Vacant(entry) = calls.entry(nonce.clone()) else {
            return Err(Error::Invalid(format!("the intent {nonce} is in flight already")));
        };
        let (settle, verdict) = oneshot::channel();
        entry.insert(Some(settle));
        Ok(Call { calls: self, nonce: nonce.clone(), verdict })
    }

    pub fn is_waiting(&self, nonce: &Nonce) -> bool {
        self.0.lock().get(nonce).is_some_and(Option::is_some)
    }

    /// The first verdict counts: a refusal is followed by a failed result for other clients' sake.
    pub fn settle(&self, nonce: &Nonce, verdict: Verdict) {
        if let Some(settle) = self.0.lock().get_mut(nonce).and_then(Option::take) {
            // The caller may be giving up at this very moment.
            let _ = settle.send(verdict);
        }
    }

    /// Results come only to the socket that asked, so none will come for these.
    pub fn abandon_all(&self) {
        self.0.lock().values_mut().for_each(|settle| *settle = None);
    }
}

pub(super) struct Call<'a> {
    calls: &'a Calls,
    nonce: Nonce,
    verdict: oneshot::Receiver<Verdict>,
}

impl Call<'_> {
    /// The result frame, not yet verified.
    pub async fn result(mut self) -> Result<String> {
        Ok((&mut self.verdict).await.map_err(|_| Error::Disconnected)??)
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.calls.0.lock().remove(&self.nonce);
    }
}
