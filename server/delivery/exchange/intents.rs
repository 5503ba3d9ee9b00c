//! The intents that a peer hands in.

use std::{collections::HashMap, sync::Arc};

use beam_federation::{Intent, Task};
use beam_protocol::REPLAY_WINDOW;
use chrono::{DateTime, Utc};
use futures_util::future::join_all;

use super::{Exchange, receiving::Numbered};
use crate::{
    delivery::{
        Admitted,
        federation::{Site, waiting},
    },
    directory::agents::AgentId,
    platform::{
        database::column,
        error::{Because, ErrorCode, Result},
    },
};

/// What the rows of one mail take beside its frame.
const MAIL_BYTES: usize = 1024;

struct Offered {
    place: usize,
    task: Task,
    queue: bool,
}

impl Exchange {
    /// They are admitted one by one, so that a peer has one query under way and not hundreds, and
    /// then committed together.
    pub(super) async fn take_intents(
        self: &Arc<Self>,
        site: &Site,
        intents: Numbered<Intent>,
    ) -> Numbered<Result<()>> {
        let (mut verdicts, mut offers, mut admissions) = (Vec::new(), Vec::new(), Vec::new());
        for (place, intent) in intents {
            match self.broker.admission.admit_remote(&intent).await {
                Ok(admitted) => {
                    let nonce = admitted.intent.header().nonce.clone();
                    let task = Task { from: intent.from, to: intent.to, nonce };
                    offers.push(Offered { place, task, queue: intent.queue });
                    admissions.push(admitted);
                }
                Err(why) => verdicts.push((place, Err(why))),
            }
        }
        let outcomes = self.commit_all(site, &offers, admissions).await;
        let outcomes = outcomes.unwrap_or_else(|why| vec![Err(why); offers.len()]);
        verdicts.extend(offers.iter().map(|offer| offer.place).zip(outcomes));
        verdicts
    }

    async fn commit_all(
        self: &Arc<Self>,
        site: &Site,
        offers: &[Offered],
        admissions: Vec<Admitted>,
    ) -> Result<Vec<Result<()>>> {
        let pool = self.platform.db.pool();
        let canceled = &waiting::canceled(pool, &column(offers, |offer| &offer.task)).await?;
        let forgotten = &self.forgotten_until(&admissions).await?;
        let commit = async |offer: &Offered, mut admitted: Admitted| {
            if canceled.contains(offer.task.nonce.as_str()) {
                return Err(ErrorCode::Canceled.because("the sender has cancelled this task"));
            }
            let signed_at = admitted.intent.header().timestamp.instant();
            if forgotten.get(&admitted.sender.id).is_some_and(|&until| signed_at <= until) {
                // Held back, since mail that the log still has was accepted, and must stay so.
                admitted.recipient = Err(ErrorCode::Expired.because(
                    "the log no longer tells whether this mail has come before: sign it anew",
                ));
            }
            match offer.queue {
                true => self.take_mail(site, admitted).await,
                false => self.start_live(&offer.task, admitted).await,
            }
        };
        let mut commits = Vec::new();
        for (offer, admitted) in offers.iter().zip(admissions) {
            commits.push(commit(offer, admitted));
        }
        let mut outcomes = join_all(commits).await;

        let mail = column(offers.iter().filter(|offer| offer.queue), |offer| &offer.task);
        if let Err(why) = self.cancel_overtaken(&mail).await {
            // Mail comes again. A live intent is under way, and must not be reported as refused.
            let of_mail = offers.iter().zip(&mut outcomes).filter(|(offer, _)| offer.queue);
            of_mail.for_each(|(_, outcome)| *outcome = Err(why.clone()));
        }
        Ok(outcomes)
    }

    async fn take_mail(&self, site: &Site, admitted: Admitted) -> Result<()> {
        if admitted.recipient.is_ok() {
            let bytes = MAIL_BYTES + admitted.intent.memory_size();
            self.federation.shares.charge_storage(site, bytes)?;
        }
        self.broker.enqueue(admitted).await.map(drop)
    }

    /// The log keeps whatever was signed within the replay window, so only older mail needs a query.
    async fn forgotten_until(
        &self,
        admissions: &[Admitted],
    ) -> Result<HashMap<AgentId, DateTime<Utc>>> {
        let recent = self.platform.clock.now() - REPLAY_WINDOW;
        let old = admissions.iter().filter(|it| it.intent.header().timestamp.instant() <= recent);
        self.broker.ledger.forgotten_until(&column(old, |it| it.sender.id)).await
    }
}
