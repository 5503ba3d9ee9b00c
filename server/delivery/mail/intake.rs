//! Taking mail in, with the commit that comes before any acknowledgement.

use std::{
    collections::HashSet,
    slice,
    sync::{Arc, Weak},
};

use beam_protocol::{VerifiedIntent, api::Queued, socket::IntentOptions};
use chrono::{DateTime, Utc};

use super::{
    Mailbox,
    direct::DirectMail,
    quotas::Quotas,
    store::{self, NewRow},
};
use crate::{
    delivery::{
        admission::{Admitted, nonce_taken},
        federation::{
            Crossing, Site,
            waiting::{self, NewCrossing},
        },
        ledger::{self, Attempt, Claim, HeldUntil, IntentId, PendingCharge},
        time_limits,
    },
    directory::agents::{Account, AgentId},
    platform::{
        batch::Batch,
        changes::{Change, Edit},
        database::column,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

pub struct NewMail {
    pub claim: Claim,
    pub intent: Arc<VerifiedIntent>,
    pub frame: String,
    pub crossing: Option<Box<Crossing>>,
    /// The peer whose share of the mailbox it takes.
    peer: Option<Site>,
}

impl NewMail {
    /// What has it delivered.
    fn change(&self) -> Change {
        match &self.crossing {
            Some(crossing) if !crossing.inbound => {
                Change::Outgoing(crossing.remote.domain().clone())
            }
            _ => Change::Mail(self.intent.header().to.clone()),
        }
    }

    fn as_crossing(&self, id: IntentId) -> Option<NewCrossing<'_>> {
        let (crossing, header) = (self.crossing.as_deref()?, self.intent.header());
        let own_id = if crossing.inbound { &header.to } else { &header.from };
        Some(NewCrossing {
            id,
            claim: &self.claim,
            crossing,
            own_id,
            frame_bytes: self.frame.len(),
        })
    }
}

/// Mail that is written but not yet committed.
#[must_use = "after the commit, hand it to `Broker::mail_committed`"]
pub struct Uncommitted(Arc<NewMail>, PendingCharge);

impl Mailbox {
    /// Returns after the commit. The same frame again gets the same receipt.
    pub async fn enqueue(self: &Arc<Self>, admitted: Admitted) -> Result<Queued> {
        let Admitted { intent, sender, recipient, rate_charged, options, crossing, .. } = admitted;
        let intent = Arc::new(intent);
        let receipt = |expires_at| Queued::new(intent.header().nonce.clone(), expires_at);
        let refusal = match self.store_new(&intent, &sender, recipient, options, crossing).await {
            Ok(expires_at) => return Ok(receipt(expires_at)),
            Err(refusal) if refusal.code == ErrorCode::Unavailable => return Err(refusal),
            Err(refusal) => refusal,
        };
        let entry = self.admission.stored_outcome_or(&intent, refusal).await;
        let entry = entry.inspect_err(|why| self.note_refusal(&intent, &sender, options, why))?;
        self.admission.refund_replay(&intent, rate_charged);
        if !entry.ticket.queued {
            return Err(ErrorCode::AlreadySent
                .because("this frame was sent live: sign a new one to queue it"));
        }
        Ok(receipt(entry.ticket.deadline))
    }

    /// Stores mail if, and only if, the rest of `edit` commits. A refusal leaves `edit` usable.
    pub async fn enqueue_within(
        self: &Arc<Self>,
        edit: &mut Edit<'_>,
        admitted: Admitted,
    ) -> Result<Uncommitted> {
        let Admitted { intent, sender, recipient, options, crossing, .. } = admitted;
        let intent = Arc::new(intent);
        let written = async {
            let recipient = recipient?;
            let mail = self.new_mail(intent.clone(), sender.id, recipient.id, options, crossing)?;
            // The caller commits, perhaps much later, so this mail cannot be direct.
            let written = write(edit, slice::from_ref(&mail.0), |_, _| None).await?;
            let verdict = written.verdicts.into_iter().collect();
            if is_full(&verdict) {
                // For the next try. Waiting for it would hold up this edit's connection.
                self.start_eviction(recipient);
            }
            verdict.map(|()| mail)
        };
        written.await.inspect_err(|why| self.note_refusal(&intent, &sender, options, why))
    }

    pub fn committed(&self, Uncommitted(mail, charge): Uncommitted) {
        charge.confirm();
        self.trust.intent_accepted(mail.claim.sender, mail.intent.is_signed());
    }

    /// Returns when the mail expires.
    async fn store_new(
        self: &Arc<Self>,
        intent: &Arc<VerifiedIntent>,
        sender: &Account,
        recipient: Result<Arc<Account>>,
        options: IntentOptions,
        crossing: Option<Box<Crossing>>,
    ) -> Result<DateTime<Utc>> {
        let recipient = recipient?;
        let mail = self.new_mail(intent.clone(), sender.id, recipient.id, options, crossing)?;
        let mut verdict = self.intake.call(mail.0.clone()).await?;
        if is_full(&verdict)
            && let Some(eviction) = self.start_eviction(recipient)
            && eviction.await.map_err(Refusal::internal)?? > 0
        {
            verdict = self.intake.call(mail.0.clone()).await?;
        }
        let expires_at = verdict.map(|()| mail.0.claim.deadline)?;
        self.committed(mail);
        Ok(expires_at)
    }

    fn note_refusal(
        &self,
        intent: &VerifiedIntent,
        sender: &Account,
        options: IntentOptions,
        why: &Refusal,
    ) {
        let attempt = Attempt { sender: sender.id, queued: true, traceparent: options.traceparent };
        self.ledger.refusals.note(intent, attempt, why);
    }

    /// Refuses mail that its sender has no room for.
    fn new_mail(
        &self,
        intent: Arc<VerifiedIntent>,
        sender: AgentId,
        recipient: AgentId,
        IntentOptions { timeout, traceparent, .. }: IntentOptions,
        crossing: Option<Box<Crossing>>,
    ) -> Result<Uncommitted> {
        let now = self.platform.clock.now();
        let lifetime = now..now + time_limits::for_mail(&self.platform.config, timeout)?;
        let claim =
            Claim { queued: true, ..Claim::new(&intent, sender, recipient, lifetime, traceparent) };
        let frame = intent.to_stored();
        let until = HeldUntil::to_the_hour(claim.deadline);
        let charge = self.ledger.meter.charge_row(sender, frame.len(), until)?;
        let inbound = crossing.as_ref().filter(|it| it.inbound && self.platform.config.rate_limits);
        let peer = inbound.map(|it| Site::of(it.remote.domain()));
        Ok(Uncommitted(Arc::new(NewMail { claim, intent, frame, crossing, peer }), charge))
    }
}

fn is_full(verdict: &Result<()>) -> bool {
    verdict.as_ref().is_err_and(|why| why.code == ErrorCode::MailboxFull)
}

pub(super) struct Intake(pub Weak<Mailbox>);

impl Batch for Intake {
    type Request = Arc<NewMail>;
    type Reply = Result<()>;
    const NAME: &'static str = "mail_in";

    fn bytes(mail: &Arc<NewMail>) -> usize {
        mail.frame.len()
    }

    async fn serve(&mut self, batch: &[Arc<NewMail>]) -> Result<Vec<Result<()>>> {
        let mailbox = self.0.upgrade().ok_or_else(Refusal::shutting_down)?;
        let mut edit = mailbox.platform.edit().await?;
        let now = edit.now;
        let written = write(&mut edit, batch, |id, mail| mailbox.try_direct(id, mail, now)).await?;
        edit.commit().await?;
        mailbox.send_direct(written.direct).await;
        Ok(written.verdicts)
    }
}

struct WrittenMail {
    verdicts: Vec<Result<()>>,
    direct: Vec<DirectMail>,
}

/// Writes the mail that has room and a free nonce, and gives a verdict on each.
async fn write(
    edit: &mut Edit<'_>,
    batch: &[Arc<NewMail>],
    try_direct: impl Fn(IntentId, &NewMail) -> Option<DirectMail>,
) -> Result<WrittenMail> {
    let counts = store::count(edit, &column(batch, |mail| mail.claim.recipient)).await?;
    // Behind untried mail, direct mail would be out of order.
    let mut backlogged: HashSet<_> =
        counts.iter().filter(|count| count.has_untried).map(|count| count.recipient).collect();
    let mut quotas = Quotas::new(counts);
    let mut verdicts = column(batch, |mail| quotas.take(&mail.claim, mail.peer.as_ref()));

    let within_quota = batch.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_ok());
    let claims = within_quota.map(|(mail, _)| &mail.claim).collect();
    let mut written = ledger::write_within(&mut **edit, claims, Vec::new()).await?;
    let (mut rows, mut direct) = (Vec::new(), Vec::new());
    for (mail, verdict) in batch.iter().zip(&mut verdicts).filter(|(_, verdict)| verdict.is_ok()) {
        let Some(id) = written.take_claim(&mail.claim) else {
            *verdict = Err(nonce_taken());
            continue;
        };
        let recipient = mail.claim.recipient;
        let as_direct = if backlogged.contains(&recipient) { None } else { try_direct(id, mail) };
        backlogged.extend(as_direct.is_none().then_some(recipient));
        rows.push(NewRow { id, mail, hidden_until: as_direct.as_ref().map(|it| it.hidden_until) });
        direct.extend(as_direct);
    }
    store::insert(edit, &rows).await?;
    let crossings = rows.iter().filter_map(|row| row.mail.as_crossing(row.id));
    waiting::insert(edit, &Vec::from_iter(crossings)).await?;

    // The other nodes hear of direct mail too: its recipient may be moving to one of them.
    let changes: HashSet<_> =
        rows.iter().map(|row| (row.mail.change(), row.hidden_until.is_some())).collect();
    for (change, is_direct) in changes {
        if is_direct { edit.announce_to_other_nodes(change) } else { edit.announce(change) }
    }
    Ok(WrittenMail { verdicts, direct })
}
