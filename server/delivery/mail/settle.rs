//! Settling mail: its row goes and its outcome comes, in one transaction.

use std::sync::Arc;

use beam_protocol::{AddressDomain, BeamId, Nonce, socket::ServerMessage};
use futures_util::future::try_join_all;

use super::{Mailbox, store};
use crate::{
    delivery::{
        admission::VerifiedResult,
        cluster::Notice,
        federation::waiting::{self, News},
        ledger::{
            self, ChargedResult, HeldUntil, Meter, NewResult, Outcome, PendingCharge, Ticket,
            report_ending,
        },
        results::failure,
        route::Nodes,
    },
    directory::agents::Account,
    platform::{
        Platform,
        batch::Batch,
        call,
        changes::{Change, Edit},
        database::column,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

pub(super) struct Settlement {
    pub nonce: Nonce,
    pub result: Result<ChargedResult>,
    /// It was taken out for delivery once, and then held back.
    pub never_delivered: bool,
}

impl Settlement {
    pub fn failed(nonce: &Nonce, why: Refusal) -> Self {
        Self { nonce: nonce.clone(), result: Err(why), never_delivered: false }
    }
}

impl Mailbox {
    /// False if the mail had ended already.
    pub async fn answer(&self, recipient: &BeamId, answer: &VerifiedResult) -> Result<bool> {
        let first = self.end_with_result(recipient, &answer.nonce, answer.for_ledger()).await?;
        if first {
            self.trust.intent_answered(answer.responder, answer.signed);
        }
        Ok(first)
    }

    /// False if the mail had ended already.
    pub async fn fail(&self, recipient: &BeamId, nonce: &Nonce, why: Refusal) -> Result<bool> {
        self.end(Some(recipient), Settlement::failed(nonce, why), None).await
    }

    pub(super) async fn expire(&self) -> Result<()> {
        loop {
            let expired =
                store::expired(self.platform.db.pool(), self.platform.clock.now()).await?;
            if expired.is_empty() {
                return Ok(());
            }
            self.fail_all(None, &expired, &Ticket::expiry()).await?;
        }
    }

    /// Fails the mail of a deleted agent, which tells its senders, and keeps it from whoever the
    /// operator gives the ID to next.
    pub(super) async fn bounce(&self, recipient: &Account) -> Result<()> {
        let gone = ErrorCode::NotFound.because("the recipient was deleted before it answered");
        let waiting = store::addressed_to(self.platform.db.pool(), recipient.id).await?;
        self.fail_all(Some(recipient), &waiting, &gone).await
    }

    pub(super) async fn fail_all(
        &self,
        recipient: Option<&Account>,
        nonces: &[Nonce],
        why: &Refusal,
    ) -> Result<()> {
        const AT_ONCE: usize = 256;

        let recipient = recipient.map(|recipient| &recipient.beam_id);
        for nonces in nonces.chunks(AT_ONCE) {
            let fail = |nonce| self.end(recipient, Settlement::failed(nonce, why.clone()), None);
            try_join_all(nonces.iter().map(fail)).await?;
        }
        Ok(())
    }

    pub(super) async fn end_with_result(
        &self,
        recipient: &BeamId,
        nonce: &Nonce,
        result: NewResult,
    ) -> Result<bool> {
        let (result, charge) = self.ledger.results.charge(result, true).await?;
        let settlement =
            Settlement { nonce: nonce.clone(), result: Ok(result), never_delivered: false };
        self.end(Some(recipient), settlement, Some(charge)).await
    }

    /// Commits the end, and then tells the sender and whoever else waits for it.
    pub(super) async fn end(
        &self,
        recipient: Option<&BeamId>,
        settlement: Settlement,
        charge: Option<PendingCharge>,
    ) -> Result<bool> {
        let (nonce, result) = (settlement.nonce.clone(), settlement.result.clone());
        let sender = call::uninterrupted(self.settler.call(settlement)).await?;
        self.ledger.watchers.wake(&nonce);
        if let Some(recipient) = recipient {
            self.mark_settled(recipient, &nonce);
        }
        let Some(sender) = sender else { return Ok(false) };
        if let Some(charge) = charge {
            charge.confirm();
        }
        report_ending(&nonce, &result);
        let result = result.map(|result| result.frame);
        let outcome = result.as_ref().map_or_else(|why| why.code.as_str(), |_| "ANSWERED");
        metrics::counter!("beam_mail_finished_total", "outcome" => outcome).increment(1);
        if self.connections.reaches(&sender).any(|reach| reach.sockets > 0) {
            let sign = |why| failure(&self.platform, &nonce, &why).sign(&self.platform.key.secret);
            let frame =
                result.or_else(|why| sign(why).map(Arc::from)).map_err(Refusal::internal)?;
            self.connections.push(
                &sender,
                ServerMessage::Result { frame: &*frame }.to_json(),
                Nodes::All,
            );
        }
        self.cluster.tell_all(Notice::Settled { nonce, recipient: recipient.cloned() });
        Ok(true)
    }
}

/// Replies with the sender to whichever settlement came first.
pub(super) struct Settle {
    pub platform: Platform,
    pub meter: Arc<Meter>,
}

impl Batch for Settle {
    type Request = Settlement;
    type Reply = Option<BeamId>;

    const NAME: &'static str = "mail_out";

    fn bytes(settlement: &Settlement) -> usize {
        settlement.result.as_ref().map_or(0, |result| result.frame.len())
    }

    async fn serve(&mut self, settlements: &[Settlement]) -> Result<Vec<Option<BeamId>>> {
        let mut edit = self.platform.edit().await?;
        let mut removed =
            store::remove(&mut edit, &column(settlements, |settlement| settlement.nonce.as_str()))
                .await?;
        let ended = column(settlements, |settlement| {
            let mail = removed.remove(settlement.nonce.as_str())?;
            let outcome = Outcome {
                intent: mail.intent_id,
                sender: mail.sender,
                queued: true,
                finished_at: edit.now,
                delivered_at: mail
                    .delivered_at
                    .filter(|_| !settlement.never_delivered)
                    .or(settlement.result.is_ok().then_some(edit.now)),
                result: settlement.result.clone(),
            };
            Some((mail, outcome))
        });
        let outcomes = ended.iter().flatten().map(|(_, outcome)| outcome).collect();
        ledger::write_within(&mut *edit, Vec::new(), outcomes).await?;
        let crossing = ended.iter().flatten().filter(|(mail, _)| mail.crosses);
        let peers = note_crossings(&mut edit, &column(crossing, |(_, outcome)| outcome)).await?;
        edit.commit().await?;
        peers.into_iter().for_each(|peer| self.platform.changes.announce(&Change::Outgoing(peer)));

        for (mail, _) in ended.iter().flatten() {
            let until = HeldUntil::to_the_hour(mail.expires_at);
            self.meter.refund_rows(mail.sender, 1, mail.bytes.into(), until);
        }
        Ok(ended.into_iter().map(|ended| ended.map(|(mail, _)| mail.sender_id)).collect())
    }
}

/// Returns the peers that must hear of these endings.
async fn note_crossings(edit: &mut Edit<'_>, outcomes: &[&Outcome]) -> Result<Vec<AddressDomain>> {
    let answered = outcomes.iter().filter(|outcome| outcome.result.is_ok());
    waiting::remove_outbound(edit, &column(answered, |outcome| outcome.intent)).await?;
    let news = column(outcomes, |Outcome { intent, result, .. }| News {
        id: *intent,
        bytes: result.as_ref().map_or(0, |result| result.frame.len()),
        is_failure: result.is_err(),
    });
    waiting::add_news(edit, &news).await
}
