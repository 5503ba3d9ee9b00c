//! How much mail may wait for one recipient, and from whom.

use std::{collections::HashMap, time::Duration};

use beam_protocol::Address;

use super::store::Count;
use crate::{
    delivery::{federation::Site, ledger::Claim},
    directory::agents::AgentId,
    platform::error::{Because, ErrorCode, Result},
};

/// Those who share a limit on what waits for one recipient.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Senders {
    One(AgentId),
    /// A peer can make up any number of senders.
    Peer(Site),
    AllPeers,
    All,
}

impl Senders {
    /// The groups that a sender is in, the narrowest first.
    fn around(sender: AgentId, peer: Option<&Site>) -> impl Iterator<Item = Self> + use<> {
        let remote = peer.map(|site| [Self::Peer(site.clone()), Self::AllPeers]);
        [Self::One(sender)].into_iter().chain(remote.into_iter().flatten()).chain([Self::All])
    }

    /// With the words that follow "intents" in its refusal.
    fn limit(&self) -> (i64, &'static str) {
        match self {
            Self::One(_) => (1000, " from this sender"),
            Self::Peer(_) => (2000, " from this domain"),
            Self::AllPeers => (5000, " from other directories"),
            Self::All => (10_000, ""),
        }
    }
}

#[derive(Default)]
pub(super) struct Quotas(HashMap<(AgentId, Senders), i64>);

impl Quotas {
    pub fn new(waiting: Vec<Count>) -> Self {
        let mut quotas = Self::default();
        for Count { recipient, sender, crossing_from, count, .. } in waiting {
            let address = crossing_from.and_then(|id| Address::behind(&id.parse().ok()?));
            let peer = address.map(|address| Site::of(address.domain()));
            quotas.add(recipient, sender, peer.as_ref(), count);
        }
        quotas
    }

    pub fn take(&mut self, claim: &Claim, peer: Option<&Site>) -> Result<()> {
        for senders in Senders::around(claim.sender, peer) {
            let (most, whose) = senders.limit();
            if self.0.get(&(claim.recipient, senders)).is_some_and(|&count| count >= most) {
                let message = format!(
                    "{most} intents{whose} wait for the recipient: send this again once it has answered some"
                );
                return Err(ErrorCode::MailboxFull
                    .because(message)
                    .retry_after(Duration::from_secs(60)));
            }
        }
        self.add(claim.recipient, claim.sender, peer, 1);
        Ok(())
    }

    fn add(&mut self, recipient: AgentId, sender: AgentId, peer: Option<&Site>, count: i64) {
        for senders in Senders::around(sender, peer) {
            *self.0.entry((recipient, senders)).or_default() += count;
        }
    }
}
