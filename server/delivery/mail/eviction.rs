//! Removing mail before its recipient has seen it: what could never be delivered from a full
//! mailbox, and all that a sender has queued if the operator says so.

use std::sync::Arc;

use tokio::task::JoinHandle;

use super::{
    Mailbox,
    store::{self, MailOfOneKind},
};
use crate::{
    delivery::access::AccessRequest,
    directory::agents::{Account, AgentId},
    platform::error::{Because, ErrorCode, Result},
};

impl Mailbox {
    /// Ends the mail that a delivery would refuse, because its sender has since been suspended or
    /// denied. The task says how much that was. `None` if this mailbox has just been looked at.
    pub(super) fn start_eviction(
        self: &Arc<Self>,
        recipient: Arc<Account>,
    ) -> Option<JoinHandle<Result<usize>>> {
        self.evictions.charge(&recipient.id).ok()?;
        // In a task of its own: it waits for caches, which a socket's work must not.
        let mailbox = self.clone();
        Some(tokio::spawn(async move {
            mailbox.platform.db.cancel_on_outage(mailbox.evict_forbidden(&recipient)).await
        }))
    }

    /// Ends all mail from `sender` that still waits.
    pub async fn purge(&self, sender: AgentId) -> Result<()> {
        let pool = &self.platform.db.pool().patient();
        let purged = ErrorCode::Discarded.because("the directory's operator discarded this mail");
        let mut nonces = store::sent_by(pool, sender, None).await?;
        while let Some(last) = nonces.last() {
            self.fail_all(None, &nonces, &purged).await?;
            nonces = store::sent_by(pool, sender, Some(last)).await?;
        }
        Ok(())
    }

    async fn evict_forbidden(&self, recipient: &Account) -> Result<usize> {
        let mut evicted = 0;
        for kind in store::by_kind(self.platform.db.pool(), recipient.id).await? {
            match self.check_kind(&kind, recipient).await {
                Err(why) if why.code == ErrorCode::Forbidden => {
                    let nonces = kind.into_nonces();
                    self.fail_all(Some(recipient), &nonces, &why).await?;
                    evicted += nonces.len();
                }
                verdict => verdict?,
            }
        }
        Ok(evicted)
    }

    async fn check_kind(&self, kind: &MailOfOneKind, recipient: &Account) -> Result<()> {
        let sender = self.party_to_mail(&kind.sender_id).await?;
        let Some(name) = &kind.name else {
            // Mail from before names were stored: only what holds for every intent can be said.
            sender.check_not_suspended()?;
            let blocked = self.access.blocks_of(&recipient.beam_id).await?.cover(&sender.beam_id);
            let why = || ErrorCode::Forbidden.because("the recipient has blocked this sender");
            return if blocked { Err(why()) } else { Ok(()) };
        };
        let on_behalf_of = kind.on_behalf_of.as_ref().and_then(|id| id.parse().ok());
        let request = AccessRequest { name, on_behalf_of: on_behalf_of.as_ref() };
        self.admission.check_permitted(request, &sender, recipient).await
    }
}
