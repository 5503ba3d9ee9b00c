//! How often a peer may do what, on this node.

use super::Site;
use crate::platform::{clock::Clock, error::Result, limits::Rate};

pub struct PeerRates {
    messages: Rate<Site>,
    all_messages: Rate<()>,
    /// For when a few peers have used up `all_messages`, so that they silence no other.
    reserve: Rate<()>,
    share_of_reserve: Rate<Site>,
    questions: Rate<Site>,
    new_senders: Rate<Site>,
    early_cancels: Rate<Site>,
}

impl PeerRates {
    pub(super) fn new(enforced: bool, clock: &Clock) -> Self {
        let of_one = |what, per_minute, burst| Rate::new(what, per_minute, burst, enforced, clock);
        let of_all = |what, per_minute, burst| Rate::new(what, per_minute, burst, enforced, clock);
        Self {
            messages: of_one("messages from one peer", 120_000, 30_000),
            all_messages: of_all("messages from all peers", 360_000, 90_000),
            reserve: of_all("further messages from all peers", 120_000, 120_000),
            share_of_reserve: of_one("further messages from one peer", 1200, 1200),
            questions: of_one("lookups and pieces of files for one peer", 6000, 3000),
            new_senders: of_one("new senders from one peer", 120, 300),
            early_cancels: of_one("cancels of unknown intents from one peer", 10, 2000),
        }
    }

    pub fn charge_message(&self, site: &Site) -> Result<()> {
        self.messages.charge(site)?;
        self.all_messages.charge(&()).or_else(|why| {
            let reserved = self.share_of_reserve.charge(site);
            reserved.and_then(|()| self.reserve.charge(&())).map_err(|_| why)
        })
    }

    pub fn charge_question(&self, site: &Site) -> Result<()> {
        self.questions.charge(site)
    }

    /// Each costs a count of the stand-ins, even if that then refuses it.
    pub(super) fn charge_new_sender(&self, site: &Site) -> Result<()> {
        self.new_senders.charge(site)
    }

    /// Each is kept for days, and no rule has to admit it.
    pub fn charge_early_cancel(&self, site: &Site) -> Result<()> {
        self.early_cancels.charge(site)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_that_use_up_the_rate_of_all_silence_no_other() {
        let rates = PeerRates::new(true, &Clock::default());
        let passes = |domain: &str, tries| {
            let site = Site::of(&domain.parse().unwrap());
            (0..tries).filter(|_| rates.charge_message(&site).is_ok()).count()
        };
        for domain in ["a.example", "b.example", "c.example", "d.example"] {
            passes(domain, 30_000);
        }
        assert_eq!(passes("quay.example", 1200), 1200);
    }
}
