//! Sending and answering for an agent that has proved itself but cannot sign a frame.

use std::{pin::pin, sync::Arc, time::Duration};

use beam_protocol::{
    BeamId, Fingerprint, IntentDraft, Json, Nonce, ResultDraft, api::IntentStatus,
    socket::IntentOptions,
};

use tokio::{sync::oneshot, time::timeout};

use super::Broker;
use crate::{
    delivery::{
        admission::{Admitted, Via, invalid_intent, invalid_result},
        ledger::Entry,
    },
    directory::auth::Caller,
    platform::{
        call,
        error::{
            Because,
            ErrorCode::{AlreadySent, Canceled, DeliveryFailed, Offline, Timeout, Unavailable},
            Refusal, Result,
        },
        http::CALL_BYTES,
    },
};

/// The intent that carries one turn of a conversation, as the published clients name it.
pub const CONVERSATION: &str = "conversation.message";

/// Another node may be the one to claim a live intent, so only the ledger shows that it has begun.
const CLAIM_LOOK_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SendMode {
    Live,
    Mail,
    /// Mail only if the recipient is offline, or out of this node's reach.
    LiveElseMail,
}

impl Broker {
    /// Like [`start_unsigned`](Self::start_unsigned), and waits for a live intent to end, though
    /// for no longer than one that has no report.
    pub async fn send_unsigned(
        self: &Arc<Self>,
        caller: &Caller,
        draft: IntentDraft,
        mode: SendMode,
    ) -> Result<IntentStatus> {
        let status = self.start_unsigned(caller, draft, mode).await?;
        if status.queued || status.result.is_some() {
            return Ok(status);
        }
        self.status(caller, &status.nonce, self.platform.config.intent_timeout).await
    }

    /// Returns once the intent is stored as mail, is under way or has ended. An error means that it
    /// was refused. A live one has the longest deadline, if a report comes within the usual one.
    pub async fn start_unsigned(
        self: &Arc<Self>,
        caller: &Caller,
        mut draft: IntentDraft,
        mode: SendMode,
    ) -> Result<IntentStatus> {
        draft.timestamp = self.platform.clock.now().into();
        let text = draft.unsigned(caller.id()).map_err(invalid_intent)?;
        let frame = Json::parse(&text).map_err(Refusal::internal)?;
        let admit = async |timeout| {
            let admitted = self.admit(&frame, Via::Request(Some(caller.id()))).await?;
            let admitted = Admitted { else_queued: mode == SendMode::LiveElseMail, ..admitted };
            Ok::<_, Refusal>(admitted.with_options(IntentOptions::new(timeout, draft.traceparent)))
        };
        let status = || self.status(caller, &draft.nonce, Duration::ZERO);
        let mut live_refusal = None;
        if mode != SendMode::Mail {
            let longest = self.platform.config.longest_intent_timeout();
            match async { self.start_live(admit(Some(longest)).await?).await }.await {
                Ok(()) => return status().await,
                // The intent is in the ledger, unless the node that was to claim it has gone.
                Err(why) if matches!(why.code, Timeout | DeliveryFailed | Canceled) => {
                    return status().await.or(Err(why));
                }
                Err(why)
                    if matches!(why.code, Offline | Unavailable)
                        && mode == SendMode::LiveElseMail =>
                {
                    live_refusal = Some(why).filter(|why| why.code == Unavailable);
                }
                Err(why) => return Err(why),
            }
        }
        match self.enqueue(admit(None).await?).await {
            Ok(_) => status().await,
            // The live attempt took the nonce, so only its refusal says why.
            Err(why) if why.code == AlreadySent => Err(live_refusal.unwrap_or(why)),
            Err(why) => Err(why),
        }
    }

    /// For a sender whose word the caller has checked in another protocol. The directory's own
    /// notices come from the echo agent.
    pub async fn admit_attested(
        &self,
        sender: &BeamId,
        mut draft: IntentDraft,
    ) -> Result<Admitted> {
        draft.timestamp = self.platform.clock.now().into();
        let text = draft.unsigned(sender).map_err(invalid_intent)?;
        self.admit(&Json::parse(&text).map_err(Refusal::internal)?, Via::Directory).await
    }

    pub async fn answer_unsigned(&self, caller: &Caller, mut draft: ResultDraft) -> Result<()> {
        draft.timestamp = self.platform.clock.now().into();
        let text = draft.unsigned().map_err(invalid_result)?;
        self.answer(caller, &draft.nonce, &Json::parse(&text).map_err(Refusal::internal)?).await
    }

    /// Delivers in a task of its own, and returns once the intent has its nonce or has ended.
    async fn start_live(self: &Arc<Self>, mut admitted: Admitted) -> Result<()> {
        // Another directory can still refuse an intent that has its nonce here.
        let (started, has_started) = oneshot::channel();
        admitted.started = admitted.crossing.as_ref().map(|_| started);
        let intent = &admitted.intent;
        let (nonce, fingerprint) = (intent.header().nonce.clone(), intent.fingerprint());
        let memory = call::hold_apart(CALL_BYTES + 2 * intent.memory_size())?;
        let delivery = self.prepare(admitted).await;
        let time_out = self.clone().time_out_unless_reported(nonce.clone(), fingerprint);
        let mut delivery = tokio::spawn(async move {
            let (_memory, mut delivery) = (memory, pin!(delivery));
            tokio::select! {
                result = &mut delivery => result,
                // If that fails, the intent only waits longer.
                _ = time_out => delivery.await,
            }
        });
        let _ = has_started.await;
        loop {
            if let Ok(ended) = timeout(CLAIM_LOOK_INTERVAL, &mut delivery).await {
                return ended.map_err(Refusal::internal)?.map(drop);
            }
            if self.entry_of(&nonce, fingerprint).await?.is_some() {
                return Ok(());
            }
        }
    }

    /// `None` too if another frame has the nonce.
    async fn entry_of(&self, nonce: &Nonce, frame: Fingerprint) -> Result<Option<Entry>> {
        Ok(self.ledger.find(nonce).await?.filter(|entry| entry.check_same_frame(frame).is_ok()))
    }

    async fn time_out_unless_reported(
        self: Arc<Self>,
        nonce: Nonce,
        frame: Fingerprint,
    ) -> Result<()> {
        let (clock, usual) = (&self.platform.clock, self.platform.config.intent_timeout);
        clock.sleep_until(clock.instant() + usual).await;
        let Some(Entry { ticket, .. }) = self.entry_of(&nonce, frame).await? else { return Ok(()) };
        if !ticket.queued && !self.progress.has_any(ticket.id).await? {
            let message = format!(
                "the recipient neither answered nor reported progress within {} seconds \
                 (BEAM_INTENT_TIMEOUT): check that it handles this intent, or send it as mail",
                usual.as_secs_f64()
            );
            self.relay.fail(ticket, &nonce, Timeout.because(message)).await?;
        }
        Ok(())
    }
}
