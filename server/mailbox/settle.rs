//! Ending mail: its row goes and its outcome comes, in one transaction.

use std::sync::Arc;

use beam_protocol::{BeamId, Nonce};
use futures_util::future::try_join_all;

use super::{Mailbox, store};
use crate::{
    agents::Account,
    cluster::Notice,
    ledger::{self, Holding, Meter, Outcome, Ticket},
    platform::{
        Platform,
        batch::Batch,
        database::column,
        error::{Code, Refusal, Result},
    },
    relay::{Answer, failure, result_message},
};

pub(super) struct Ending {
    pub nonce: Nonce,
    pub result: Result<Arc<str>>,
    /// It was taken out for delivery once, and then held back.
    pub never_delivered: bool,
}

impl Ending {
    pub fn new(nonce: &Nonce, result: Result<Arc<str>>) -> Self {
        Self { nonce: nonce.clone(), result, never_delivered: false }
    }
}

impl Mailbox {
    /// False if the mail had ended already.
    pub async fn answer(&self, recipient: &BeamId, answer: &Answer) -> Result<bool> {
        let first =
            self.end(Some(recipient), Ending::new(&answer.nonce, Ok(answer.frame.clone()))).await?;
        if first {
            self.trust.intent_answered(answer.responder, answer.signed);
        }
        Ok(first)
    }

    /// False if the mail had ended already.
    pub async fn discard(&self, recipient: &BeamId, nonce: &Nonce) -> Result<bool> {
        let discarded = Code::Discarded.because("the recipient discarded this mail");
        self.end(Some(recipient), Ending::new(nonce, Err(discarded))).await
    }

    pub(super) async fn expire(&self) -> Result<()> {
        loop {
            let expired =
                store::expired(self.platform.db.pool(), self.platform.clock.now()).await?;
            if expired.is_empty() {
                return Ok(());
            }
            let end = |nonce| self.end(None, Ending::new(nonce, Err(Ticket::expiry())));
            try_join_all(expired.iter().map(end)).await?;
        }
    }

    /// Fails the mail of a deleted agent, which tells its senders, and keeps it from whoever the
    /// operator gives the ID to next.
    pub(super) async fn bounce(&self, recipient: &Account) -> Result<()> {
        let gone = Code::NotFound.because("the recipient was deleted before it answered");
        let end = |nonce| self.end(Some(&recipient.beam_id), Ending::new(nonce, Err(gone.clone())));
        let waiting = store::addressed_to(self.platform.db.pool(), recipient.id).await?;
        try_join_all(waiting.iter().map(end)).await.map(drop)
    }

    /// Commits the end, and then tells the sender and whoever else waits for it.
    pub(super) async fn end(&self, recipient: Option<&BeamId>, ending: Ending) -> Result<bool> {
        let (nonce, result) = (ending.nonce.clone(), ending.result.clone());
        let sender = self.settler.call(ending).await?;
        self.relay.watchers.wake(&nonce);
        if let Some(recipient) = recipient {
            self.free_slot(recipient, &nonce);
        }
        let Some(sender) = sender else { return Ok(false) };
        let outcome = result.as_ref().map_or_else(|why| why.code.as_str(), |_| "ANSWERED");
        metrics::counter!("beam_mail_finished_total", "outcome" => outcome).increment(1);
        if self.relay.switchboard.reaches(&sender).any(|reach| reach.sockets > 0) {
            let sign = |why| failure(&self.platform, &nonce, &why).sign(&self.platform.key.secret);
            let frame =
                result.or_else(|why| sign(why).map(Arc::from)).map_err(Refusal::internal)?;
            self.relay.push(&sender, result_message(&frame), true);
        }
        self.cluster.tell_all(Notice::Settled { nonce, recipient: recipient.cloned() });
        Ok(true)
    }
}

/// Replies with the sender to whichever ending came first.
pub(super) struct Settle {
    pub platform: Platform,
    pub meter: Arc<Meter>,
}

impl Batch for Settle {
    type Request = Ending;
    type Reply = Option<BeamId>;

    const NAME: &'static str = "mail_out";

    async fn serve(&mut self, endings: &[Ending]) -> Result<Vec<Option<BeamId>>> {
        let mut edit = self.platform.edit().await?;
        let mut removed =
            store::remove(&mut edit, &column(endings, |ending| ending.nonce.as_str())).await?;
        let keep_result_until = edit.now + self.platform.config.keep_mail_results;
        let ended = column(endings, |ending| {
            let mail = removed.remove(ending.nonce.as_str())?;
            let outcome = Outcome {
                intent: mail.intent_id,
                finished_at: edit.now,
                delivered_at: mail
                    .delivered_at
                    .filter(|_| !ending.never_delivered)
                    .or(ending.result.is_ok().then_some(edit.now)),
                result: ending.result.clone(),
                keep_result_until,
            };
            Some((mail, outcome))
        });
        let outcomes = ended.iter().flatten().map(|(_, outcome)| outcome).collect();
        ledger::store::write(&mut *edit, Vec::new(), outcomes).await?;
        edit.commit().await?;

        for (mail, outcome) in ended.iter().flatten() {
            self.meter.refund(mail.sender, mail.bytes, Holding::for_days(mail.expires_at));
            if let Ok(frame) = &outcome.result {
                self.meter.charge(mail.sender, frame.len(), Holding::for_days(keep_result_until));
            }
        }
        Ok(ended.into_iter().map(|ended| ended.map(|(mail, _)| mail.sender_id)).collect())
    }
}
