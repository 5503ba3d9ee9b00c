//! The checks on an intent from an agent of this directory that names an address or a stand-in.

use std::sync::Arc;

use beam_protocol::{Address, AgentName, BeamId, VerifiedIntent};

use super::{Admission, Admitted, Via};
use crate::{
    delivery::federation::{Crossing, Federation, Named},
    directory::agents::Account,
    platform::error::{Because, ErrorCode, Refusal, Result},
};

impl Admission {
    /// The agent of this directory that a frame's `from` names.
    pub(super) async fn sender_at(&self, address: &Address) -> Result<BeamId> {
        match self.federation.resolve(&address.clone().into()).await? {
            Named::Local(id) => Ok(id),
            Named::Remote(_) => Err(ErrorCode::Forbidden.because(format!(
                "{address} is no address at this directory: an agent sends through its own"
            ))),
        }
    }

    pub(super) async fn admit_addressed(
        &self,
        intent: VerifiedIntent,
        sender: Arc<Account>,
        via: Via<'_>,
    ) -> Result<Admitted> {
        let (from, to) =
            (sender.beam_id.clone(), self.federation.resolve(&intent.parties().to).await?);
        let name = sender.address().map_or_else(|| from.clone().into(), AgentName::from);
        let remote = match to {
            Named::Local(to) if intent.remote().is_none() && to == intent.header().to => {
                return Ok(self.admit_verified(intent, sender, via).await);
            }
            Named::Local(to) => {
                return Ok(self.admit_verified(intent.between(from, to, name), sender, via).await);
            }
            Named::Remote(address) => address,
        };

        let intent = intent.between(from, remote.stand_in(), name);
        let charged = self.charge_if_fresh(&intent, via);
        let rate_charged = charged == Ok(true);
        let outbound = match charged {
            Ok(_) => self.check_outbound(&intent, &sender, remote).await,
            Err(refusal) => Err(refusal),
        };
        let crossing = outbound.as_ref().ok().map(|(crossing, _)| Box::new(crossing.clone()));
        let recipient = outbound.map(|(_, stand_in)| stand_in);
        Ok(Admitted { rate_charged, crossing, ..Admitted::new(intent, sender, recipient) })
    }

    /// What can change while mail to or from another directory waits.
    pub(super) async fn check_crossing(&self, sender: &Account, recipient: &Account) -> Result<()> {
        let (own, remote) = if sender.remote { (recipient, sender) } else { (sender, recipient) };
        // Mail can outlive its sender.
        if !own.deleted {
            Federation::address_of(own)?;
        }
        self.federation.check_standing(Federation::address_of(remote)?.domain()).await
    }

    /// Also returns the recipient's stand-in. Its rules are for its own directory to apply.
    async fn check_outbound(
        &self,
        intent: &VerifiedIntent,
        sender: &Account,
        remote: Address,
    ) -> Result<(Crossing, Arc<Account>)> {
        sender.check_not_suspended()?;
        if intent.on_behalf_of().is_some() {
            return Err(delegation_does_not_cross());
        }
        let crossing = Crossing::outbound(Federation::address_of(sender)?, remote);
        self.federation.check_standing(crossing.remote.domain()).await?;
        let stand_in = self.federation.stand_in_for(&crossing).await?;
        stand_in.check_not_suspended().map(|()| (crossing, stand_in))
    }
}

pub(super) fn delegation_does_not_cross() -> Refusal {
    ErrorCode::Forbidden.because("a delegation holds within one directory: leave `onBehalfOf` out")
}
