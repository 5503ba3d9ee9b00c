//! Settling mail: its row goes and its outcome comes, in one transaction.

use std::sync::Arc;

use beam_protocol::{BeamId, Nonce, socket::ServerMessage};
use futures_util::future::try_join_all;

use super::{Mailbox, store};
use crate::{
    delivery::{
        admission::Answer,
        cluster::Notice,
        ledger::{self, HeldUntil, Meter, Outcome, Ticket},
        results::failure,
        route::Nodes,
    },
    directory::agents::Account,
    platform::{
        Platform,
        batch::Batch,
        database::column,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

pub(super) struct Settlement {
    pub nonce: Nonce,
    pub result: Result<Arc<str>>,
    /// It was taken out for delivery once, and then held back.
    pub never_delivered: bool,
}

impl Settlement {
    pub fn new(nonce: &Nonce, result: Result<Arc<str>>) -> Self {
        Self { nonce: nonce.clone(), result, never_delivered: false }
    }
}

impl Mailbox {
    /// False if the mail had ended already.
    pub async fn answer(&self, recipient: &BeamId, answer: &Answer) -> Result<bool> {
        let first = self
            .end(Some(recipient), Settlement::new(&answer.nonce, Ok(answer.frame.clone())))
            .await?;
        if first {
            self.trust.intent_answered(answer.responder, answer.signed);
        }
        Ok(first)
    }

    /// False if the mail had ended already.
    pub async fn discard(&self, recipient: &BeamId, nonce: &Nonce) -> Result<bool> {
        let discarded = ErrorCode::Discarded.because("the recipient discarded this mail");
        self.end(Some(recipient), Settlement::new(nonce, Err(discarded))).await
    }

    pub(super) async fn expire(&self) -> Result<()> {
        loop {
            let expired =
                store::expired(self.platform.db.pool(), self.platform.clock.now()).await?;
            if expired.is_empty() {
                return Ok(());
            }
            let end = |nonce| self.end(None, Settlement::new(nonce, Err(Ticket::expiry())));
            try_join_all(expired.iter().map(end)).await?;
        }
    }

    /// Fails the mail of a deleted agent, which tells its senders, and keeps it from whoever the
    /// operator gives the ID to next.
    pub(super) async fn bounce(&self, recipient: &Account) -> Result<()> {
        let gone = ErrorCode::NotFound.because("the recipient was deleted before it answered");
        let end =
            |nonce| self.end(Some(&recipient.beam_id), Settlement::new(nonce, Err(gone.clone())));
        let waiting = store::addressed_to(self.platform.db.pool(), recipient.id).await?;
        try_join_all(waiting.iter().map(end)).await.map(drop)
    }

    /// Commits the end, and then tells the sender and whoever else waits for it.
    pub(super) async fn end(
        &self,
        recipient: Option<&BeamId>,
        settlement: Settlement,
    ) -> Result<bool> {
        let (nonce, result) = (settlement.nonce.clone(), settlement.result.clone());
        let sender = self.settler.call(settlement).await?;
        self.ledger.watchers.wake(&nonce);
        if let Some(recipient) = recipient {
            self.mark_settled(recipient, &nonce);
        }
        let Some(sender) = sender else { return Ok(false) };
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

    async fn serve(&mut self, settlements: &[Settlement]) -> Result<Vec<Option<BeamId>>> {
        let mut edit = self.platform.edit().await?;
        let mut removed =
            store::remove(&mut edit, &column(settlements, |settlement| settlement.nonce.as_str()))
                .await?;
        let keep_result_until = edit.now + self.platform.config.keep_mail_results;
        let ended = column(settlements, |settlement| {
            let mail = removed.remove(settlement.nonce.as_str())?;
            let outcome = Outcome {
                intent: mail.intent_id,
                finished_at: edit.now,
                delivered_at: mail
                    .delivered_at
                    .filter(|_| !settlement.never_delivered)
                    .or(settlement.result.is_ok().then_some(edit.now)),
                result: settlement.result.clone(),
                keep_result_until,
            };
            Some((mail, outcome))
        });
        let outcomes = ended.iter().flatten().map(|(_, outcome)| outcome).collect();
        ledger::write_within(&mut *edit, Vec::new(), outcomes).await?;
        edit.commit().await?;

        for (mail, outcome) in ended.iter().flatten() {
            self.meter.refund(mail.sender, mail.bytes, HeldUntil::to_the_hour(mail.expires_at));
            if let Ok(frame) = &outcome.result {
                self.meter.charge(
                    mail.sender,
                    frame.len(),
                    HeldUntil::to_the_hour(keep_result_until),
                );
            }
        }
        Ok(ended.into_iter().map(|ended| ended.map(|(mail, _)| mail.sender_id)).collect())
    }
}
