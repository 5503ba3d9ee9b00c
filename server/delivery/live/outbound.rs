//! A live intent whose recipient is at another directory.

use std::{sync::Arc, time::Duration};

use beam_federation::Message;
use beam_protocol::Nonce;
use tokio::sync::oneshot;

use super::{Relay, pending::Completion};
use crate::{
    delivery::{
        federation::{Crossing, Failure},
        handover::Handover,
        ledger::{Attempt, Ticket},
    },
    platform::{
        budget::Need,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// How soon a sender learns that the other directory has restarted, and has lost its intent.
const REMINDER_INTERVAL: Duration = Duration::from_secs(10);
const CANCEL_TRIES: u32 = 5;
const CANCEL_BYTES: usize = 4096;

pub(super) struct Outbound {
    pub crossing: Crossing,
    pub started: Option<oneshot::Sender<()>>,
    pub else_queued: bool,
}

impl Relay {
    /// Resolves only if the other directory refuses the intent or has lost it. Its result comes by a
    /// request of that directory's, perhaps to another node, which is why the nonce is claimed first.
    pub(super) async fn deliver_to_peer(
        &self,
        handover: &Handover,
        ticket: Ticket,
        outbound: Outbound,
    ) -> Result<Completion> {
        let (Outbound { crossing, started, else_queued }, clock) = (outbound, &self.platform.clock);
        let offer = crossing.offer(handover, false, clock.now());
        match self.federation.send(&crossing.pair(), &offer).await {
            Ok(()) => drop((offer, started.map(|started| started.send(())))),
            Err(Failure::Unconfirmed(why)) => return Err(why),
            // As after any refusal, the same frame can be sent again, or queued.
            Err(Failure::Refused(why) | Failure::NotTaken(why)) => {
                if !self.ledger.release(ticket, handover.nonce()).await? {
                    return Ok(Completion::InLedger);
                }
                if !(else_queued && why.code == ErrorCode::Offline) {
                    let attempt = Attempt {
                        sender: ticket.sender,
                        queued: false,
                        traceparent: handover.traceparent,
                    };
                    self.ledger.refusals.note(&handover.intent, attempt, &why);
                }
                return Ok(Completion::Released(why));
            }
        }

        let reminder = Message::Remind(crossing.task(handover.nonce()));
        loop {
            clock.sleep_until(clock.instant() + REMINDER_INTERVAL).await;
            if let Err(Failure::Refused(why)) =
                self.federation.send(&crossing.pair(), &reminder).await
                && why.code == ErrorCode::NotFound
            {
                return Err(ErrorCode::DeliveryFailed
                    .because("the recipient's directory has lost this intent"));
            }
        }
    }

    /// Lets the recipient stop, if it may be at work. Should this not get there, its deadline does.
    pub(super) fn call_off(self: &Arc<Self>, crossing: Crossing, nonce: &Nonce, ending: &Refusal) {
        if !matches!(ending.code, ErrorCode::Canceled | ErrorCode::DeliveryFailed) {
            return;
        }
        let Ok(memory) = self.platform.memory.of_node().charge(CANCEL_BYTES, Need::Finishing)
        else {
            return;
        };
        let (relay, cancel) = (self.clone(), Message::Cancel(crossing.task(nonce)));
        self.platform.tasks.spawn_until_stopped(async move {
            let (_memory, clock) = (memory, &relay.platform.clock);
            for tries in 1..=CANCEL_TRIES {
                if !relay
                    .federation
                    .send(&crossing.pair(), &cancel)
                    .await
                    .is_err_and(|it| !it.is_lasting())
                {
                    break;
                }
                clock.sleep_until(clock.instant() + Duration::from_secs(tries.into())).await;
            }
        });
    }
}
