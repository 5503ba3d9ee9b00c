//! An envelope's nonce, its record and its mail commit together. A refusal or a crash leaves none
//! of them behind, so the same envelope can be sent again.

use beam_protocol::beacon::{Reason, Rejection};

use super::{Inbox, InboxParts, Received, Undelivered, deed::Deed, nonces};
use crate::{
    agents::{self, AgentStatus},
    auth::{Proof, lock_as},
    ledger::Meter,
    platform::changes::Edit,
    relay::Admitted,
    social::{cards, heartbeats, peers, reasons::of_sender},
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
        if let Deed::Link { former: Some(former) } = &deed {
            agents::store::lock_all(&mut edit, &[sender.id, former.id]).await?;
        }
        let locked = lock_as(&mut edit, &sender.beam_id, Proof::signed_by(&envelope.key())).await?;
        locked.check_not_suspended().map_err(of_sender)?;
        nonces::spend(&mut edit, envelope, stamp).await?;
        let kept = async |edit: &mut Edit<'_>| match deed.is_kept() {
            true => Meter::kept_bytes(edit, sender.id).await,
            false => Ok(0),
        };
        let kept_before = kept(&mut edit).await?;
        self.record(&mut edit, received, &deed, mail.as_ref()).await?;
        let growth = kept(&mut edit).await?.saturating_sub(kept_before);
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

        self.parts.meter.anticipate(sender.id, growth);
        if let Some(mail) = stored {
            mailbox.account_for(mail);
        }
        match deed {
            Deed::Heartbeat { status, health } => {
                self.parts.trust.beat(sender.id, Some(status), health);
            }
            // The watches have moved, so silence must count from here, and for the new agent only.
            Deed::Link { former: Some(former) } => {
                self.parts.trust.beat(former.id, Some(AgentStatus::ShuttingDown), None);
                self.parts.trust.beat(sender.id, None, None);
            }
            _ => {}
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
            Deed::Link { former: None } => Ok(peers::link(edit, &received.sender, None).await?),
            Deed::Link { former: Some(former) } => {
                peers::link(edit, &received.sender, Some(former)).await?;
                cards::fill_profile_from_card(edit, &received.sender).await
            }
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
