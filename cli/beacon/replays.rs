//! The nonces that a listener has accepted, for as long as their envelopes are fresh.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashSet},
};

use beam_client::beacon::{MAX_AGE, Reason, Rejection, VerifiedEnvelope};
use chrono::{DateTime, Utc};

/// A sender's key and its nonce, so that no sender can use up another's.
type Used = ([u8; 32], String);

pub struct Replays {
    capacity: usize,
    used: HashSet<Used>,
    oldest_first: BinaryHeap<Reverse<(i64, Used)>>,
}

impl Replays {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, used: HashSet::new(), oldest_first: BinaryHeap::new() }
    }

    /// Admits a fresh envelope once. When full it refuses, since forgetting would admit a replay.
    pub fn admit(
        &mut self,
        envelope: &VerifiedEnvelope,
        now: DateTime<Utc>,
    ) -> Result<(), Rejection> {
        let stamp = envelope.check_freshness(now)?;
        self.forget_before((now - MAX_AGE).timestamp());
        let used = (*envelope.key().as_bytes(), stamp.nonce);
        if self.used.contains(&used) {
            return Err(Reason::ReplayNonce.because("this envelope has been received already"));
        }
        if self.used.len() >= self.capacity {
            return Err(Reason::RateLimited.because("too many envelopes in the last 15 minutes"));
        }
        self.used.insert(used.clone());
        self.oldest_first.push(Reverse((stamp.ts.timestamp(), used)));
        Ok(())
    }

    fn forget_before(&mut self, oldest_fresh: i64) {
        while let Some(Reverse((ts, used))) = self.oldest_first.peek()
            && *ts < oldest_fresh
        {
            self.used.remove(used);
            self.oldest_first.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use beam_client::{SecretKey, beacon::Draft};
    use chrono::TimeDelta;

    use super::*;

    fn signed(seed: u8, nonce: &str, at: DateTime<Utc>) -> VerifiedEnvelope {
        let draft = Draft::new("hello").nonce(nonce).at(at);
        draft.sign(&SecretKey::from_seed(&[seed; 32])).unwrap().verify(None).unwrap()
    }

    #[test]
    fn a_full_memory_refuses_until_its_envelopes_are_stale() {
        let mut replays = Replays::with_capacity(2);
        let mut refusal = |envelope: &VerifiedEnvelope, now| {
            replays.admit(envelope, now).err().map(|rejection| rejection.reason)
        };
        let start = Utc::now();
        let (last_fresh, stale) = (start + MAX_AGE, start + MAX_AGE + TimeDelta::seconds(1));
        let first = signed(1, "n", start);

        assert_eq!(refusal(&first, start), None);
        assert_eq!(refusal(&signed(2, "n", start), start), None, "a nonce is its sender's own");
        assert_eq!(refusal(&first, last_fresh), Some(Reason::ReplayNonce));
        assert_eq!(refusal(&signed(1, "m", last_fresh), last_fresh), Some(Reason::RateLimited));
        assert_eq!(refusal(&first, stale), Some(Reason::StaleTs));
        assert_eq!(refusal(&signed(1, "m", last_fresh), stale), None);
    }
}
