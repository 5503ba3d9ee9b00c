//! A key's request to be credited to another agent that holds it.

use std::sync::Arc;

use beam_protocol::{
    BeamId, PublicKey,
    api::Visibility,
    beacon::{BeaconId, Reason, Rejection, VerifiedEnvelope},
};
use serde_json::json;

use super::{Peers, credit, store};
use crate::{
    directory::agents::{Account, Profile},
    platform::{changes::Edit, error::Result},
};

const LINK: &str = "link";

impl Peers {
    /// The agent that an envelope asks to have its key credited to.
    ///
    /// `beacon-skill` uses the same kind to share a URL. So `to` and `text`, which are all that its
    /// `webhook send` can fill, count only where they name an agent that holds the key.
    pub async fn link_target(
        &self,
        envelope: &VerifiedEnvelope,
    ) -> Result<Option<Arc<Account>>, Rejection> {
        if envelope.kind() != LINK {
            return Ok(None);
        }
        let key = envelope.key();
        if let Some(named) = envelope.field("beam_id").or_else(|| envelope.field("beamId")) {
            let refused = "beam_id must be a registered agent whose key signed this envelope";
            let holder = self.holder(&named, &key).await?;
            return holder.map(Some).ok_or_else(|| Reason::LinkRefused.because(refused));
        }
        for named in ["to", "text"].into_iter().filter_map(|name| envelope.field(name)) {
            if let Some(holder) = self.holder(&named, &key).await? {
                return Ok(Some(holder));
            }
        }
        Ok(None)
    }

    async fn holder(&self, named: &str, key: &PublicKey) -> Result<Option<Arc<Account>>> {
        // The echo agent has the directory's key, which signs what others hand it.
        let Some(id) = named.parse::<BeamId>().ok().filter(|id| !id.is_echo()) else {
            return Ok(None);
        };
        let account = self.agents.account_or_tombstone(&id).await?;
        Ok(account.filter(|account| !account.deleted && account.public_key == *key))
    }
}

/// Credits the key of a locked account to it, with what the key had as the agent `former`.
pub async fn link(edit: &mut Edit<'_>, account: &Account, former: Option<&Account>) -> Result<()> {
    if !credit(edit, account).await? {
        return Ok(());
    }
    if let Some(former) = former {
        store::hand_over(edit, former, account).await?;
        if BeaconId::from_beam_id(&former.beam_id).is_some() {
            unlist(edit, former).await?;
        }
    }
    let detail = json!({ "agentId": BeaconId::of(&account.public_key) });
    edit.audit_own(&account.beam_id, "beacon.link", detail).await
}

/// Or search and the atlas would show one agent twice.
async fn unlist(edit: &mut Edit<'_>, former: &Account) -> Result<()> {
    let (_, profile) = Account::lock_registered(edit, &former.beam_id).await?;
    let unlisted = Profile { visibility: Visibility::Unlisted, ..profile };
    former.set_profile(edit, &unlisted).await
}
