//! Sending and answering for an agent that has proved itself but cannot sign a frame.

use std::time::Duration;

use beam_protocol::{BeamId, IntentDraft, Json, ResultDraft, api::IntentStatus};

use super::Broker;
use crate::{
    delivery::admission::{Admitted, Via, invalid_intent, invalid_result},
    directory::auth::Caller,
    platform::error::{ErrorCode, Refusal, Result},
};

/// The intent that carries one turn of a conversation, as the published clients name it.
pub const CONVERSATION: &str = "conversation.message";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SendMode {
    Live,
    Mail,
    /// Mail only if the recipient is offline, or out of this node's reach.
    LiveElseMail,
}

impl Broker {
    /// Returns once the intent is stored as mail or has ended. An error means that it was refused.
    pub async fn send_unsigned(
        &self,
        caller: &Caller,
        mut draft: IntentDraft,
        mode: SendMode,
    ) -> Result<IntentStatus> {
        draft.timestamp = self.platform.clock.now().into();
        let text = draft.unsigned(caller.id()).map_err(invalid_intent)?;
        let frame = Json::parse(&text).map_err(Refusal::internal)?;
        let sender = Some(caller.id());
        let status = || self.status(caller, &draft.nonce, Duration::ZERO);
        if mode != SendMode::Mail {
            let live =
                async { self.deliver(self.admit(&frame, Via::Request(sender)).await?).await };
            match live.await {
                Ok(_) => return status().await,
                // The intent is in the ledger, unless the node that was to claim it has gone.
                Err(why) if matches!(why.code, ErrorCode::Timeout | ErrorCode::DeliveryFailed) => {
                    return status().await.or(Err(why));
                }
                Err(why) if why.code == ErrorCode::Offline && mode == SendMode::LiveElseMail => {}
                Err(why)
                    if why.code == ErrorCode::Unavailable && mode == SendMode::LiveElseMail =>
                {
                    return match self.queue(&frame, sender).await {
                        Ok(_) => status().await,
                        // The live attempt took the nonce, so only its refusal says why.
                        Err(second) if second.code == ErrorCode::AlreadySent => Err(why),
                        Err(second) => Err(second),
                    };
                }
                Err(why) => return Err(why),
            }
        }
        self.queue(&frame, sender).await?;
        status().await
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
}
