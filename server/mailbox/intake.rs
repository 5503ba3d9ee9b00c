//! Taking mail in: the quotas, and the commit that comes before any acknowledgement.

use std::{
    collections::{HashMap, HashSet},
    slice,
    sync::Arc,
    time::Duration,
};

use beam_protocol::{Nonce, VerifiedIntent};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Mailbox, store};
use crate::{
    agents::AgentId,
    ledger::{self, Claim, Holding, Meter},
    platform::{
        Platform,
        batch::Batch,
        changes::{Change, Edit},
        database::column,
        error::{Code, Result},
    },
    relay::{Admitted, nonce_taken},
    trust::Trust,
};

const MAX_PER_RECIPIENT: i64 = 10_000;
const MAX_PER_SENDER_AND_RECIPIENT: i64 = 1000;

/// The promise that mail is stored.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    #[schema(value_type = String)]
    pub nonce: Nonce,
    /// Always `queued`.
    pub status: &'static str,
    pub expires_at: DateTime<Utc>,
}

pub struct Letter {
    pub claim: Claim,
    pub intent: Arc<VerifiedIntent>,
    pub frame: String,
}

impl Letter {
    fn account(&self, meter: &Meter, trust: &Trust) {
        let Self { claim, intent, frame } = self;
        meter.charge(claim.sender, frame.len(), Holding::for_days(claim.deadline));
        trust.intent_accepted(claim.sender, intent.is_signed());
    }
}

/// Mail that is written but not yet committed.
#[must_use = "after the commit, hand it to `Mailbox::account_for`"]
pub struct Uncommitted(Letter);

impl Mailbox {
    /// Returns after the commit. The same frame again gets the same receipt.
    pub async fn enqueue(&self, admitted: Admitted) -> Result<Receipt> {
        let Admitted { intent, sender, recipient } = admitted;
        let intent = Arc::new(intent);
        let receipt = |expires_at| Receipt {
            nonce: intent.header().nonce.clone(),
            status: "queued",
            expires_at,
        };
        let objection = match recipient {
            Err(objection) => objection,
            Ok(recipient) => {
                let letter = self.letter(intent.clone(), sender.id, recipient.id);
                let expires_at = letter.claim.deadline;
                match self.intake.call(letter).await? {
                    Ok(()) => return Ok(receipt(expires_at)),
                    Err(objection) => objection,
                }
            }
        };
        let entry = self.relay.admission.recall_or(&intent, objection).await?;
        if !entry.ticket.queued {
            return Err(
                Code::AlreadySent.because("this frame was sent live: sign a new one to queue it")
            );
        }
        Ok(receipt(entry.ticket.deadline))
    }

    /// Stores mail if, and only if, the rest of `edit` commits. A refusal leaves `edit` usable.
    pub async fn enqueue_within(
        &self,
        edit: &mut Edit<'_>,
        admitted: Admitted,
    ) -> Result<Uncommitted> {
        let Admitted { intent, sender, recipient } = admitted;
        let letter = self.letter(Arc::new(intent), sender.id, recipient?.id);
        let verdicts = write(edit, slice::from_ref(&letter)).await?;
        verdicts.into_iter().collect::<Result<()>>().map(|()| Uncommitted(letter))
    }

    pub fn account_for(&self, committed: Uncommitted) {
        committed.0.account(&self.meter, &self.trust);
    }

    fn letter(&self, intent: Arc<VerifiedIntent>, sender: AgentId, recipient: AgentId) -> Letter {
        let now = self.platform.clock.now();
        let lifetime = now..now + self.platform.config.mail_lifetime;
        Letter {
            claim: Claim { queued: true, ..Claim::new(&intent, sender, recipient, lifetime) },
            frame: intent.original_frame().into_owned(),
            intent,
        }
    }
}

pub(super) struct Intake {
    pub platform: Platform,
    pub meter: Arc<Meter>,
    pub trust: Arc<Trust>,
}

impl Batch for Intake {
    type Request = Letter;
    type Reply = Result<()>;

    const NAME: &'static str = "mail_in";

    async fn serve(&mut self, letters: &[Letter]) -> Result<Vec<Result<()>>> {
        let mut edit = self.platform.edit().await?;
        let verdicts = write(&mut edit, letters).await?;
        edit.commit().await?;
        let accepted = letters.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_ok());
        accepted.for_each(|(letter, _)| letter.account(&self.meter, &self.trust));
        Ok(verdicts)
    }
}

/// Writes the letters that have room and a free nonce, and gives a verdict on each.
async fn write(edit: &mut Edit<'_>, letters: &[Letter]) -> Result<Vec<Result<()>>> {
    let recipients = column(letters, |letter| letter.claim.recipient);
    let mut quotas = Quotas::new(store::count(edit, &recipients).await?);
    let mut verdicts =
        column(letters, |letter| quotas.take(letter.claim.recipient, letter.claim.sender));

    let within_quota = letters.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_ok());
    let claims = within_quota.map(|(letter, _)| &letter.claim).collect();
    let mut written = ledger::store::write(&mut **edit, claims, Vec::new()).await?;
    let mut accepted = Vec::new();
    for (letter, verdict) in
        letters.iter().zip(&mut verdicts).filter(|(_, verdict)| verdict.is_ok())
    {
        match written.take_claim(&letter.claim) {
            Some(id) => accepted.push((id, letter)),
            None => *verdict = Err(nonce_taken()),
        }
    }
    store::insert(edit, &accepted).await?;
    let addressees: HashSet<_> =
        accepted.iter().map(|(_, letter)| &letter.intent.header().to).collect();
    addressees.into_iter().for_each(|agent| edit.announce(Change::Mail(agent.clone())));
    Ok(verdicts)
}

#[derive(Default)]
struct Quotas {
    by_recipient: HashMap<AgentId, i64>,
    by_pair: HashMap<(AgentId, AgentId), i64>,
}

impl Quotas {
    fn new(waiting: Vec<(AgentId, AgentId, i64)>) -> Self {
        let mut quotas = Self::default();
        for (recipient, sender, count) in waiting {
            *quotas.by_recipient.entry(recipient).or_default() += count;
            quotas.by_pair.insert((recipient, sender), count);
        }
        quotas
    }

    fn take(&mut self, recipient: AgentId, sender: AgentId) -> Result<()> {
        let in_all = self.by_recipient.entry(recipient).or_default();
        let from_sender = self.by_pair.entry((recipient, sender)).or_default();
        let full = if *from_sender >= MAX_PER_SENDER_AND_RECIPIENT {
            format!("{MAX_PER_SENDER_AND_RECIPIENT} intents from this sender")
        } else if *in_all >= MAX_PER_RECIPIENT {
            format!("{MAX_PER_RECIPIENT} intents")
        } else {
            *in_all += 1;
            *from_sender += 1;
            return Ok(());
        };
        let message =
            format!("{full} wait for the recipient: send this again once it has answered some");
        Err(Code::MailboxFull.because(message).retry_after(Duration::from_secs(60)))
    }
}
