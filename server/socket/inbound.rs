//! The messages that a socket sends, and the replies to them. A bad one never closes it.

use std::{mem, time::Duration};

use beam_protocol::{Json, Nonce};
use serde::Deserialize;
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use super::session::Session;
use crate::{
    auth::Proof,
    intents,
    mailbox::Receipt,
    platform::error::{Code, Refusal, Result},
    relay::{Reply, Via, failure, result_message},
};

/// Slows a socket to the rate of requests that an address may make.
const THROTTLE_PAUSE: Duration = Duration::from_millis(5);

/// Work that has ended, and what the socket is owed for it.
pub enum Done {
    Nothing,
    /// `proves` holds if the intent was a signed one to the echo agent.
    Sent {
        nonce: Nonce,
        reply: Result<Reply>,
        proves: Option<Proof>,
    },
    Queued(Nonce, Result<Receipt>),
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
            return self.complain(&Refusal::invalid("a message must be JSON in UTF-8"), None);
        };
        let Err(mut refusal) = self.act_on(text).await else { return };
        match serde_json::from_str::<Outline>(text) {
            Ok(Outline { r#type, frame }) if r#type == "intent" => {
                if refusal.code == Code::InvalidRequest {
                    refusal.code = Code::InvalidIntent;
                }
                self.refuse_intent(&frame.nonce, &refusal);
            }
            Ok(Outline { frame, .. }) => self.complain(&refusal, Some(&frame.nonce)),
            Err(_) => self.complain(&refusal, None),
        }
    }

    async fn act_on(&mut self, text: &str) -> Result<()> {
        if self.standing.proof().is_none() {
            self.sockets.platform.limits.requests.charge(&self.peer.ip.into())?;
        }
        let message = Json::parse_envelope(text).map_err(Refusal::invalid)?;
        let frame = |code: Code| {
            message.get("frame").ok_or_else(|| code.because("this message needs a `frame`"))
        };
        match message.get("type").and_then(Json::as_str).as_deref() {
            Some("intent") => match message.get("queue").map(Json::as_bool) {
                None | Some(Some(false)) => self.send_intent(frame(Code::InvalidIntent)?).await,
                Some(Some(true)) => self.queue_intent(frame(Code::InvalidIntent)?).await,
                Some(None) => Err(Refusal::invalid("`queue` must be true or false")),
            },
            Some("result") => self.take_result(frame(Code::InvalidResult)?).await,
            Some("connected") => Box::pin(self.hello(&message)).await,
            Some("ping") => {
                self.wire.send(r#"{"type":"pong"}"#);
                Ok(())
            }
            _ => Err(Refusal::invalid(
                "a message is an object whose `type` is intent, result, connected or ping",
            )),
        }
    }

    async fn send_intent(&mut self, frame: &Json<'_>) -> Result<()> {
        if !self.flights.has_room() {
            let message = "this socket has too many intents in flight: wait for some results";
            return Err(Code::RateLimited.because(message).retry_after(Duration::from_secs(1)));
        }
        let via = Via::Socket { agent: &self.account.beam_id, proven: self.standing.receives() };
        let admitted = self.sockets.intents.admit(frame, via).await?;
        let (intent, nonce) = (&admitted.intent, admitted.intent.header().nonce.clone());
        // Any other recipient could replay the intent at another directory, to pose as its sender.
        let proves = (intent.header().to.is_echo() && intent.is_signed())
            .then(|| Proof::signed_by(intent.sender_key()));
        let dispatch = self.sockets.intents.relay.dispatch(admitted, true).await;
        self.flights.add(frame.raw().len(), async move {
            Done::Sent { nonce, reply: intents::run(dispatch).await, proves }
        });
        Ok(())
    }

    async fn queue_intent(&mut self, frame: &Json<'_>) -> Result<()> {
        let via = Via::Socket { agent: &self.account.beam_id, proven: self.standing.receives() };
        let admitted = self.sockets.intents.admit(frame, via).await?;
        let (intents, nonce) =
            (self.sockets.intents.clone(), admitted.intent.header().nonce.clone());
        self.commits.add(frame.raw().len(), async move {
            Done::Queued(nonce, intents.enqueue(admitted).await)
        });
        Ok(())
    }

    async fn take_result(&mut self, frame: &Json<'_>) -> Result<()> {
        if !self.standing.receives() {
            return Err(Code::Unauthorized.because(
                "only a proven socket can answer: connect with an API key, or send a signed hello",
            ));
        }
        let (intents, account) = (self.sockets.intents.clone(), self.account.clone());
        let admitted = intents.relay.admission.admit_result(frame, &account.beam_id);
        let answer = self.sockets.platform.db.unless_away(admitted).await?;
        self.commits.add(frame.raw().len(), async move {
            let nonce = answer.nonce.clone();
            let committed = intents.commit_answer(&account.beam_id, answer).await;
            committed.map_or_else(|refusal| Done::ResultRefused(nonce, refusal), |()| Done::Nothing)
        });
        Ok(())
    }

    pub(super) async fn report(&mut self, done: Done) {
        match done {
            Done::Nothing => {}
            Done::Sent { nonce, reply: Ok(reply), proves } => {
                // Before the result, on which the client may tell others that it is reachable.
                if let Some(proof) = proves.filter(|_| reply.first_use)
                    && let Err(refusal) = Box::pin(self.prove(proof)).await
                {
                    return self.refuse_intent(&nonce, &refusal);
                }
                self.wire.send(result_message(&reply.frame));
            }
            Done::Queued(_, Ok(Receipt { nonce, status, expires_at })) => {
                let message = json!({ "type": "queued", "nonce": nonce, "status": status, "expiresAt": expires_at });
                self.wire.send(message.to_string())
            }
            Done::Sent { nonce, reply: Err(refusal), .. } | Done::Queued(nonce, Err(refusal)) => {
                self.refuse_intent(&nonce, &refusal)
            }
            Done::ResultRefused(nonce, refusal) => self.complain(&refusal, Some(&nonce)),
        }
    }

    /// The published TypeScript client ignores errors, and would wait for a result for 30 seconds.
    /// That result is not signed, since refusing must stay cheap when the node is overloaded.
    fn refuse_intent(&mut self, nonce: &Nonce, refusal: &Refusal) {
        self.complain(refusal, Some(nonce));
        if let Ok(frame) = failure(&self.sockets.platform, nonce, refusal).unsigned() {
            self.wire.send(result_message(&frame));
        }
    }

    pub(super) fn complain(&mut self, refusal: &Refusal, nonce: Option<&Nonce>) {
        // A proven socket pays nothing for what is accepted, but a refusal may have cost a query.
        if self.standing.proof().is_some() {
            self.throttled =
                self.sockets.platform.limits.requests.charge(&self.peer.ip.into()).is_err();
        }
        let mut message =
            json!({ "type": "error", "error": refusal.message, "errorCode": refusal.code });
        if let Some(nonce) = nonce {
            message["nonce"] = json!(nonce);
        }
        self.wire.send(message.to_string())
    }
}
