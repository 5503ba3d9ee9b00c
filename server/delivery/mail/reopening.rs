//! Stored mail as an intent again, if it may still be delivered.

use std::{collections::HashMap, sync::Arc};

use beam_protocol::{AgentName, BeamId, Json, Nonce, VerifiedIntent};

use super::{
    Mailbox,
    store::{self, StoredMail},
};
use crate::{
    delivery::handover::Handover,
    directory::agents::Account,
    platform::error::{Because, ErrorCode, Refusal, Result},
};

impl StoredMail {
    pub(super) fn handover(&self, intent: VerifiedIntent) -> Handover {
        let traceparent = self.traceparent.as_ref().and_then(|text| text.parse().ok());
        Handover { intent: Box::new(intent), deadline: self.expires_at, traceparent }
    }
}

impl Mailbox {
    /// Those of `nonces` that still wait, for the directories of their recipients.
    pub async fn reopen_for_peer(
        &self,
        nonces: &[&str],
    ) -> Result<HashMap<Nonce, Result<Handover>>> {
        let mut reopened = HashMap::new();
        for mail in store::find(self.platform.db.pool(), nonces).await? {
            let handover = self.reopen(&mail).await.map(|intent| mail.handover(intent));
            reopened.insert(mail.nonce, handover);
        }
        Ok(reopened)
    }

    pub(super) async fn reopen(&self, mail: &StoredMail) -> Result<VerifiedIntent> {
        let json = Json::parse_envelope(&mail.frame).map_err(Refusal::internal)?;
        let intent =
            VerifiedIntent::from_stored(&json, &mail.sender_key).map_err(Refusal::internal)?;
        self.check_deliverable(&intent).await.map(|()| intent)
    }

    /// What may have changed since the mail was admitted.
    pub(super) async fn check_deliverable(&self, intent: &VerifiedIntent) -> Result<()> {
        let sender = self.party_to_mail(&intent.header().from).await?;
        // A stand-in can take over the row of a deleted agent, but not what that one has sent.
        let named = intent.remote().map(|remote| &remote.address);
        if sender.remote && named != sender.address().map(AgentName::from).as_ref() {
            return Err(ErrorCode::Forbidden
                .because("the sender of this mail was deleted, and its ID is now a stand-in"));
        }
        if *intent.sender_key() != sender.public_key
            && self.keys.is_revoked(&sender, intent.sender_key()).await?
        {
            return Err(
                ErrorCode::KeyRevoked.because("the key that signed this mail has been revoked")
            );
        }
        let recipient = self.party_to_mail(&intent.header().to).await?;
        self.admission.check_permitted(intent.into(), &sender, &recipient).await
    }

    pub(super) async fn party_to_mail(&self, id: &BeamId) -> Result<Arc<Account>> {
        let account = self.agents.account_or_tombstone(id).await?;
        account.ok_or_else(|| Refusal::internal("mail outlived its agent's row"))
    }
}
