//! An envelope's nonce, its record and its mail commit together. A refusal or a crash leaves none
//! of them behind, so the same envelope can be sent again.

use beam_protocol::{
    api::AgentStatus,
    beacon::{Reason, Rejection},
};

use super::{BeaconInbox, BeaconInboxParts, Received, Undelivered, action::Action, nonces};
use crate::{
    delivery::{Admitted, Meter},
    directory::{
        agents::Account,
        auth::{Proof, lock_as},
    },
    platform::changes::Edit,
    wings::social::{cards, heartbeats, peers, reasons::of_sender},
};

impl BeaconInbox {
    /// `mail` is admitted beforehand, since that may need a connection of its own, and
    /// transactions that each wait for a second one can empty the pool.
    pub(super) async fn commit(
        &self,
        received: &Received<'_>,
        action: Action,
        mail: Option<Admitted>,
    ) -> Result<Undelivered, Rejection> {
        let Received { envelope, stamp, sender } = received;
        let broker = &self.parts.broker;
        let mut edit = self.platform.edit().await?;
        if let Action::Link { former: Some(former) } = &action {
            Account::lock_all(&mut edit, &[sender.id, former.id]).await?;
        }
        let locked = lock_as(&mut edit, &sender.beam_id, Proof::signed_by(&envelope.key())).await?;
        locked.check_not_suspended().map_err(of_sender)?;
        nonces::spend(&mut edit, envelope, stamp).await?;
        let kept = async |edit: &mut Edit<'_>| match action.is_kept() {
            true => Meter::kept_bytes(edit, sender.id).await,
            false => Ok(0),
        };
        let kept_before = kept(&mut edit).await?;
        self.record(&mut edit, received, &action, mail.as_ref()).await?;
        let growth = kept(&mut edit).await?.saturating_sub(kept_before);
        let delivery = match mail {
            Some(mail) => broker.enqueue_within(&mut edit, mail).await.map(Some),
            None => Ok(None),
        };
        let (stored, undelivered) = match delivery.map_err(Rejection::from) {
            Ok(stored) => (stored, None),
            Err(why) if action.stands_despite(why.reason) => (None, Some(why)),
            Err(why) => return Err(why),
        };
        edit.commit().await?;

        self.parts.meter.anticipate(sender.id, growth);
        if let Some(mail) = stored {
            broker.mail_committed(mail);
        }
        match action {
            Action::Heartbeat { status, health } => {
                self.parts.trust.beat(sender.id, Some(status), health);
            }
            // The watches have moved, so silence must count from here, and for the new agent only.
            Action::Link { former: Some(former) } => {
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
        action: &Action,
        mail: Option<&Admitted>,
    ) -> Result<(), Rejection> {
        let BeaconInboxParts { accords, maydays, .. } = &self.parts;
        match action {
            Action::Message => Ok(()),
            Action::Link { former: None } => Ok(peers::link(edit, &received.sender, None).await?),
            Action::Link { former: Some(former) } => {
                peers::link(edit, &received.sender, Some(former)).await?;
                cards::fill_profile_from_card(edit, &received.sender).await
            }
            Action::Heartbeat { .. } => Ok(heartbeats::count_beat(edit, received.sender.id).await?),
            Action::Accord(step) => accords.take_step(edit, received, step).await,
            Action::Mayday(mayday) => maydays.keep(edit, received, mayday).await,
            Action::Offer => {
                let mail = mail.ok_or_else(|| Reason::NoMayday.because("it names no agent"))?;
                maydays.keep_offer(edit, received, &*mail.recipient.clone()?).await
            }
        }
    }
}
