//! What the agents saw, kept apart from anything that the server says about itself.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use serde_json::Value;

#[derive(Default)]
pub struct Record(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    live: HashSet<String>,
    mail: HashSet<String>,
    acknowledged: HashSet<String>,
    answered: HashSet<String>,
    deliveries: HashMap<String, u32>,
    resent: usize,
    stray_results: usize,
}

#[derive(Debug)]
#[expect(dead_code, reason = "the figures are printed")]
pub struct Verdict {
    pub live_sent: usize,
    pub live_answered: usize,
    pub mail_sent: usize,
    pub mail_acknowledged: usize,
    pub mail_delivered_again: usize,
    pub frames_resent: usize,
    pub acknowledged_mail_lost: usize,
    pub live_delivered_twice: usize,
    pub results_to_the_wrong_sender: usize,
}

impl Record {
    pub fn sending(&self, nonce: &str, queued: bool) {
        let mut seen = self.0.lock();
        let first = if queued { &mut seen.mail } else { &mut seen.live }.insert(nonce.to_owned());
        seen.resent += usize::from(!first);
    }

    pub fn acknowledged(&self, nonce: &str) {
        self.0.lock().acknowledged.insert(nonce.to_owned());
    }

    pub fn delivered(&self, nonce: &str) {
        *self.0.lock().deliveries.entry(nonce.to_owned()).or_default() += 1;
    }

    /// A result frame has reached someone who has a right to the nonces that `expected` accepts.
    /// Recipients answer with the intent's payload, which repeats its nonce.
    pub fn result(&self, frame: &Value, expected: impl FnOnce(&str) -> bool) {
        let (mut seen, nonce) = (self.0.lock(), frame["nonce"].as_str().unwrap());
        let success = frame["success"] == true;
        if !expected(nonce) || (success && frame["payload"]["number"] != nonce) {
            seen.stray_results += 1;
        } else if success && seen.live.contains(nonce) {
            seen.answered.insert(nonce.to_owned());
        }
    }

    pub fn successes(&self) -> u64 {
        let seen = self.0.lock();
        (seen.acknowledged.len() + seen.answered.len()) as u64
    }

    pub fn verdict(&self) -> Verdict {
        let seen = self.0.lock();
        let count = |nonces: &HashSet<String>, wanted: fn(u32) -> bool| {
            let deliveries = |nonce| seen.deliveries.get(nonce).copied().unwrap_or_default();
            nonces.iter().filter(|nonce| wanted(deliveries(*nonce))).count()
        };
        Verdict {
            live_sent: seen.live.len(),
            live_answered: seen.answered.len(),
            mail_sent: seen.mail.len(),
            mail_acknowledged: seen.acknowledged.len(),
            mail_delivered_again: count(&seen.mail, |times| times > 1),
            frames_resent: seen.resent,
            acknowledged_mail_lost: count(&seen.acknowledged, |times| times == 0),
            live_delivered_twice: count(&seen.live, |times| times > 1),
            results_to_the_wrong_sender: seen.stray_results,
        }
    }
}
