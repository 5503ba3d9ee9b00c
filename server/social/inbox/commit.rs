//! An envelope's nonce, its record and its mail commit together. A refusal or a crash leaves none
//! of them behind, so the same envelope can be sent again.

use beam_protocol::beacon::{Reason, Rejection};

use super::{Inbox, InboxParts, Received, Undelivered, deed::Deed, nonces};
use crate::{
    auth::{Proof, lock_as},
    platform::changes::Edit,
    relay::Admitted,
    social::{heartbeats, peers, reasons::of_sender},
};

impl Inbox {
    /// `mail` is admitted beforehand, since that may need a connection of its own, and
    /// transactions that each wait for a second one can empty the pool.
    pub(super) async fn commit(
        &self,
        received: &Received<'_>,
        deed: Deed,
        mail: Option<Admitted>,
    ) -> Result<Undelivered, Rejection> {
        let Received { envelope, stamp, sender } = received;
        let mailbox = &self.parts.intents.mailbox;
        let mut edit = self.platform.edit().await?;
        let locked = lock_as(&mut edit, &sender.beam_id, Proof::signed_by(&envelope.key())).await?;
        locked.check_not_suspended().map_err(of_sender)?;
        nonces::spend(&mut edit, envelope, stamp).await?;
        self.record(&mut edit, received, &deed, mail.as_ref()).await?;
        let delivery = match mail {
            Some(mail) => mailbox.enqueue_within(&mut edit, mail).await.map(Some),
            None => Ok(None),
        };
        let (stored, undelivered) = match delivery.map_err(Rejection::from) {
            Ok(stored) => (stored, None),
            Err(why) if deed.stands_despite(why.reason) => (None, Some(why)),
            Err(why) => return Err(why),
        };
        edit.commit().await?;

        if let Some(mail) = stored {
            mailbox.account_for(mail);
        }
        if let Deed::Heartbeat { status, health } = deed {
            self.parts.trust.beat(sender.id, Some(status), health);
        }
        Ok(undelivered)
    }

    async fn record(
        &self,
        edit: &mut Edit<'_>,
        received: &Received<'_>,
        deed: &Deed,
        mail: Option<&Admitted>,
    ) -> Result<(), Rejection> {
        let InboxParts { accords, maydays, .. } = &self.parts;
        match deed {
            Deed::Message => Ok(()),
            Deed::Link => Ok(peers::link(edit, &received.sender).await?),
            Deed::Heartbeat { .. } => Ok(heartbeats::store::count(edit, received.sender.id).await?),
            Deed::Accord(step) => accords.take_step(edit, received, step).await,
            Deed::Mayday(mayday) => maydays.keep(edit, received, mayday).await,
            Deed::Offer => {
                let mail = mail.ok_or_else(|| Reason::NoMayday.because("it names no agent"))?;
                maydays.keep_offer(edit, received, &*mail.recipient.clone()?).await
            }
        }
    }
}
