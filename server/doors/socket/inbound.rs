//! The messages that a socket sends, and the replies to them. A bad one never closes it.

use std::{mem, time::Duration};

use beam_protocol::{
    Json, Nonce,
    api::{ProgressReceipt, Queued},
    socket::{ClientMessage, IntentOptions, MessageError, ServerMessage},
};
use serde::Deserialize;
use tokio_tungstenite::tungstenite::Message;

use super::{progress::ReportId, session::Session};
use crate::{
    delivery::{Admitted, LiveResult, Via, failure},
    directory::auth::Proof,
    platform::{
        budget::{Charge, Need},
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// Slows a socket to the rate of requests that an address may make.
const THROTTLE_PAUSE: Duration = Duration::from_millis(5);
/// What an intent or a result takes while it is handled, beside the copies of its frame.
const WORK_BYTES: usize = 2048;
const COPIES: usize = 2;

/// Work that has ended, and what the socket is owed for it.
pub enum FinishedWork {
    Nothing,
    /// `proves` holds if the intent was a signed one to the echo agent.
    Sent {
        nonce: Nonce,
        reply: Result<LiveResult>,
        proves: Option<Proof>,
    },
    Queued(Nonce, Result<Queued>),
    Progress(ReportId, Result<ProgressReceipt>),
    ResultRefused(Nonce, Refusal),
}

/// The outline of a message, read leniently to find out whom a refusal concerns.
#[derive(Deserialize)]
struct Outline {
    r#type: String,
    frame: OutlinedFrame,
}

#[derive(Deserialize)]
struct OutlinedFrame {
    nonce: Nonce,
}

impl Session {
    pub(super) async fn receive(&mut self, message: Message) {
        if mem::take(&mut self.throttled) {
            tokio::time::sleep(THROTTLE_PAUSE).await;
        }
        let text = match &message {
            Message::Text(text) => Ok(text.as_str()),
            Message::Binary(bytes) => std::str::from_utf8(bytes),
            _ => return,
        };
        let Ok(text) = text else {
            return self.send_error(&Refusal::invalid("a message must be JSON in UTF-8"), None);
        };
        let Err(mut refusal) = self.act_on(text).await else { return };
        match serde_json::from_str::<Outline>(text) {
            Ok(Outline { r#type, frame }) if r#type == "intent" => {
                if refusal.code == ErrorCode::InvalidRequest {
                    refusal.code = ErrorCode::InvalidIntent;
                }
                self.refuse_intent(&frame.nonce, &refusal);
            }
            Ok(Outline { frame, .. }) => self.send_error(&refusal, Some(&frame.nonce)),
            Err(_) => self.send_error(&refusal, None),
        }
    }

    async fn act_on(&mut self, text: &str) -> Result<()> {
        if self.auth.proof().is_none() {
            self.sockets.platform.limits.requests.charge(&self.peer.ip.into())?;
        }
        let message = Json::parse_envelope(text).map_err(Refusal::invalid)?;
        match ClientMessage::read(&message).map_err(unreadable)? {
            ClientMessage::Intent { frame, queue } => {
                self.take_intent(frame, queue, IntentOptions::default()).await
            }
            ClientMessage::IntentWithOptions { frame, queue, options } => {
                self.take_intent(frame, queue, options).await
            }
            ClientMessage::Progress { message } => self.take_progress(message).await,
            ClientMessage::Result { frame } => self.take_result(frame).await,
            ClientMessage::Hello { signed } => Box::pin(self.hello(signed)).await,
            ClientMessage::Drain if !self.auth.may_receive() => {
                Err(ErrorCode::Unauthorized
                    .because("this socket is unproven, and is handed nothing"))
            }
            ClientMessage::Drain => {
                self.sockets.broker.stop_receiving(&self.account.beam_id, &self.outbox);
                Ok(())
            }
            ClientMessage::Ping => {
                self.send(&ServerMessage::Pong);
                Ok(())
            }
            _ => Err(Refusal::invalid(
                "a message is an object whose `type` is intent, progress, result, drain, connected or ping",
            )),
        }
    }

    async fn take_intent(
        &mut self,
        frame: &Json<'_>,
        queue: bool,
        options: IntentOptions,
    ) -> Result<()> {
        if queue {
            self.queue_intent(frame, options).await
        } else {
            self.send_intent(frame, options).await
        }
    }

    async fn admit(
        &mut self,
        frame: &Json<'_>,
        options: IntentOptions,
    ) -> Result<(Admitted, Charge)> {
        let via = Via::Socket { agent: &self.account.beam_id, proven: self.auth.proof().is_some() };
        let mut memory = self.charge_work(frame.raw().len(), Need::New)?;
        let admitted = self.sockets.broker.admit(frame, via).await?.with_options(options);
        // Padding, or numbers that JavaScript spells out, can make it larger than its text.
        let growth = admitted.intent.memory_size().saturating_sub(frame.raw().len());
        if growth > WORK_BYTES / COPIES {
            memory.count(COPIES * growth);
        }
        Ok((admitted, memory))
    }

    pub(super) fn charge_work(&self, frame_bytes: usize, need: Need) -> Result<Charge> {
        self.stream.allowance().charge(WORK_BYTES + COPIES * frame_bytes, need)
    }

    async fn send_intent(&mut self, frame: &Json<'_>, options: IntentOptions) -> Result<()> {
        if !self.live.has_room() {
            let message = "this socket has too many intents in flight: wait for some results";
            return Err(ErrorCode::RateLimited
                .because(message)
                .retry_after(Duration::from_secs(1)));
        }
        let (admitted, memory) = self.admit(frame, options).await?;
        let (intent, nonce) = (&admitted.intent, admitted.intent.header().nonce.clone());
        // Any other recipient could replay the intent at another directory, to pose as its sender.
        let proves = (intent.header().to.is_echo() && intent.is_signed())
            .then(|| Proof::signed_by(intent.sender_key()));
        let delivery = self.sockets.broker.prepare(admitted).await;
        self.live.add(frame.raw().len(), async move {
            let _memory = memory;
            FinishedWork::Sent { nonce, reply: delivery.await, proves }
        });
        Ok(())
    }

    async fn queue_intent(&mut self, frame: &Json<'_>, options: IntentOptions) -> Result<()> {
        let (admitted, memory) = self.admit(frame, options).await?;
        let (broker, nonce) = (self.sockets.broker.clone(), admitted.intent.header().nonce.clone());
        self.commits.add(frame.raw().len(), async move {
            let _memory = memory;
            FinishedWork::Queued(nonce, broker.enqueue(admitted).await)
        });
        Ok(())
    }

    async fn take_result(&mut self, frame: &Json<'_>) -> Result<()> {
        if !self.auth.may_receive() {
            return Err(ErrorCode::Unauthorized.because(
                "only a proven socket can answer: connect with an API key, or send a signed hello",
            ));
        }
        let (broker, account) = (self.sockets.broker.clone(), self.account.clone());
        let memory = self.charge_work(frame.raw().len(), Need::Finishing)?;
        let answer =
            broker.admit_result(frame, &account.beam_id, self.auth.proof().is_some()).await?;
        let earlier_progress = self.progress_done.clone();
        self.commits.add(frame.raw().len(), async move {
            let (_memory, nonce) = (memory, answer.nonce.clone());
            // A result ends its task, so it must not overtake the reports that were sent before it.
            if let Some(progress) = earlier_progress {
                progress.cancelled().await;
            }
            let committed = broker.commit_answer(&account.beam_id, answer).await;
            committed.map_or_else(
                |refusal| FinishedWork::ResultRefused(nonce, refusal),
                |()| FinishedWork::Nothing,
            )
        });
        Ok(())
    }

    pub(super) async fn report(&mut self, done: FinishedWork) {
        match done {
            FinishedWork::Nothing => {}
            FinishedWork::Sent { nonce, reply: Ok(reply), proves } => {
                // The proof comes first: on the result, the client may tell others to write to it.
                if let Some(proof) = proves.filter(|_| reply.first_use)
                    && let Err(refusal) = Box::pin(self.prove(proof)).await
                {
                    return self.refuse_intent(&nonce, &refusal);
                }
                self.send(&ServerMessage::Result { frame: &*reply.frame });
            }
            FinishedWork::Queued(_, Ok(queued)) => self.send(&ServerMessage::Queued(queued)),
            FinishedWork::Sent { nonce, reply: Err(refusal), .. }
            | FinishedWork::Queued(nonce, Err(refusal)) => self.refuse_intent(&nonce, &refusal),
            FinishedWork::Progress(id, receipt) => self.acknowledge(id, receipt),
            FinishedWork::ResultRefused(nonce, refusal) => self.send_error(&refusal, Some(&nonce)),
        }
    }

    /// The published TypeScript client ignores errors, and would wait for a result for 30 seconds.
    /// That result is not signed, since refusing must stay cheap when the node is overloaded.
    fn refuse_intent(&mut self, nonce: &Nonce, refusal: &Refusal) {
        self.send_error(refusal, Some(nonce));
        if let Ok(frame) = failure(&self.sockets.platform, nonce, refusal).unsigned() {
            self.send(&ServerMessage::Result { frame: frame.as_str() });
        }
    }

    pub(super) fn send_error(&mut self, refusal: &Refusal, nonce: Option<&Nonce>) {
        self.count_refusal();
        let (code, message) = (refusal.code.as_str().into(), refusal.message.as_ref().into());
        self.send(&ServerMessage::Error { code, message, nonce: nonce.cloned() });
    }

    /// A proven socket pays nothing for what is accepted, but a refusal may have cost a query.
    pub(super) fn count_refusal(&mut self) {
        if self.auth.proof().is_some() {
            self.throttled =
                self.sockets.platform.limits.requests.charge(&self.peer.ip.into()).is_err();
        }
    }

    pub(super) fn send(&mut self, message: &ServerMessage<'_, &str>) {
        self.stream.send(message.to_json());
    }
}

fn unreadable(why: MessageError) -> Refusal {
    let code = match why {
        MessageError::NoIntentFrame => ErrorCode::InvalidIntent,
        MessageError::NoResultFrame => ErrorCode::InvalidResult,
        _ => ErrorCode::InvalidRequest,
    };
    code.because(why.to_string())
}
