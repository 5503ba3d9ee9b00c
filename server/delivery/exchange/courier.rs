//! The task that tells one peer the news of mail: the mail itself, progress, ends and cancels. It
//! exists only while some waits.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_federation::Message;
use beam_protocol::AddressDomain;
use futures_util::{FutureExt, future::join_all};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Exchange, telling::Telling};
use crate::{
    delivery::{
        federation::{
            Failure, Site,
            waiting::{self, DueCrossing, Step},
        },
        handover::Handover,
    },
    platform::{
        budget::Need,
        database::column,
        error::{ErrorCode, Result},
        tasks::contain_panic,
    },
};

/// After a failure that has begun no back-off, such as one of our own.
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// Of what is sent: as it is read, as a message, and in the link.
const COPIES: usize = 4;

#[derive(Default)]
pub(super) struct Couriers(Mutex<HashMap<AddressDomain, Arc<Notify>>>);

impl Couriers {
    /// Has a courier that waits look at its peer's back-off again.
    pub fn nudge(&self, peer: &AddressDomain) {
        self.0.lock().get(peer).inspect(|courier| courier.notify_one());
    }

    pub fn nudge_all(&self) {
        self.0.lock().values().for_each(|courier| courier.notify_one());
    }
}

impl Exchange {
    pub(super) fn wake_courier(self: &Arc<Self>, peer: &AddressDomain) {
        let mut couriers = self.couriers.0.lock();
        let courier = couriers.entry(peer.clone()).or_insert_with(|| {
            let woken = Arc::<Notify>::default();
            self.platform
                .tasks
                .spawn_until_stopped(self.clone().run_courier(peer.clone(), woken.clone()));
            woken
        });
        courier.notify_one();
    }

    /// For what waits from before a start, or was another node's to send.
    pub(super) async fn resume_couriers(self: Arc<Self>) -> Result<()> {
        let queues =
            waiting::queues(self.platform.db.search_pool(), None, self.platform.clock.now());
        queues.await?.keys().for_each(|peer| self.wake_courier(peer));
        Ok(())
    }

    async fn run_courier(self: Arc<Self>, peer: AddressDomain, woken: Arc<Notify>) {
        let clock = &self.platform.clock;
        loop {
            match contain_panic(self.platform.db.cancel_on_outage(self.send_due(&peer))).await {
                Ok(Some(due)) => tokio::select! {
                    () = woken.notified() => {}
                    () = clock.sleep_until(due) => {}
                },
                Ok(None) => {
                    let mut couriers = self.couriers.0.lock();
                    if woken.notified().now_or_never().is_none() {
                        couriers.remove(&peer);
                        return;
                    }
                }
                Err(_) => clock.sleep_until(clock.instant() + RETRY_AFTER).await,
            }
        }
    }

    /// Sends until nothing is due, and returns when more will be.
    async fn send_due(&self, peer: &AddressDomain) -> Result<Option<Instant>> {
        let (pool, clock) = (self.platform.db.pool(), &self.platform.clock);
        loop {
            if let Some(until) = self.federation.backs_off_until(peer).await? {
                return Ok(Some(clock.instant_of(until)));
            }
            let mut memory =
                self.platform.memory.of_peer(Site::of(peer).as_str()).charge(0, Need::Finishing)?;
            let due = waiting::take(pool, peer, clock.now()).await?;
            if due.is_empty() {
                // What another node has locked just now is due, and yet not ours to take.
                let soonest = clock.instant() + RETRY_AFTER / 10;
                let next = waiting::next_due(pool, peer, clock.now()).await?;
                return Ok(next.map(|next| clock.instant_of(next).max(soonest)));
            }
            memory.count(COPIES * due.iter().map(|row| row.bytes).sum::<usize>());

            let steps = self.send_all(&due).await;
            let step_of = |row: &DueCrossing, step: &Result<Step>| {
                *step.as_ref().unwrap_or(&Step::Again(row.told_events))
            };
            let recorded =
                Vec::from_iter(due.iter().zip(&steps).map(|(row, step)| (row, step_of(row, step))));
            waiting::record(pool, &recorded, clock.now()).await?;
            if let Some(why) = steps.into_iter().find_map(Result::err)
                && self.federation.backs_off_until(peer).await?.is_none()
            {
                return Err(why);
            }
        }
    }

    /// An error is one of the link or of this node, and says nothing about its crossing.
    async fn send_all(&self, due: &[DueCrossing]) -> Vec<Result<Step>> {
        let outbound = column(due.iter().filter(|row| !row.inbound), |row| row.nonce.as_str());
        let mut mail = match self.broker.mailbox.reopen_for_peer(&outbound).await {
            Ok(mail) => mail,
            Err(why) => return vec![Err(why); due.len()],
        };
        let mut sends = Vec::new();
        for row in due {
            sends.push(self.send_one(row, mail.remove(&row.nonce)));
        }
        join_all(sends).await
    }

    async fn send_one(&self, row: &DueCrossing, mail: Option<Result<Handover>>) -> Result<Step> {
        let crossing = row.crossing();
        let (pair, task) = (crossing.pair(), crossing.task(&row.nonce));
        let (message, step) = match mail {
            Some(mail) => return self.send_mail(row, mail).await,
            // It has ended here, and not by a result.
            None if !row.inbound => (Message::Cancel(task), Step::Done),
            None => {
                let Some(entry) = self.broker.ledger.find(&row.nonce).await? else {
                    return Ok(Step::Done);
                };
                let Telling { update, last_event, has_more } =
                    self.news_of(task, &row.own_id, &entry, row.told_events).await?;
                let step = match update.end {
                    Some(_) => Step::Done,
                    None if has_more => Step::Again(last_event),
                    None => Step::Told(last_event),
                };
                (Message::Update(Box::new(update)), step)
            }
        };
        match self.federation.send(&pair, &message).await {
            Ok(()) => Ok(step),
            Err(failure @ Failure::Refused(_)) if failure.is_lasting() => Ok(Step::Done),
            // Work that is done is not thrown away because an operator has shut the door for now.
            Err(failure) => step_after(failure),
        }
    }

    async fn send_mail(&self, row: &DueCrossing, mail: Result<Handover>) -> Result<Step> {
        let crossing = row.crossing();
        let (why, step) = match mail {
            Ok(handover) => {
                let message = crossing.offer(&handover, true, self.platform.clock.now());
                match self.federation.send(&crossing.pair(), &message).await {
                    Ok(()) => return Ok(Step::Told(0)),
                    Err(failure) if failure.is_lasting() => (failure.refusal().clone(), Step::Done),
                    Err(failure) => return step_after(failure),
                }
            }
            // An earlier try may have got there, so its end is news.
            Err(why) if matches!(why.code, ErrorCode::Forbidden | ErrorCode::KeyRevoked) => {
                (why, Step::Told(0))
            }
            Err(why) => return Err(why),
        };
        self.broker.mailbox.fail(&crossing.remote.stand_in(), &row.nonce, why).await.map(|_| step)
    }
}

fn step_after(failure: Failure) -> Result<Step> {
    match failure {
        Failure::Refused(_) => Ok(Step::Later),
        _ if failure.is_lasting() => Ok(Step::Later),
        Failure::NotTaken(why) | Failure::Unconfirmed(why) => Err(why),
    }
}
