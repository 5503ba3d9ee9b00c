//! An intent as its recipient sees it.

use std::sync::Arc;

use beam_protocol::{
    AgentName, BeamId, Json, Nonce, Parties, PublicKey, ReceivedIntent, TraceParent, VerifiedIntent,
};
use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;

use crate::{
    Directory, Error, Failure, File, Result,
    sealing::{Opened, ReplySeal},
    transport::Transport,
};

/// An intent that was addressed to this agent and has been verified.
#[derive(Debug, Clone)]
pub struct Intent {
    verified: VerifiedIntent,
    deadline: Option<DateTime<Utc>>,
    traceparent: Option<TraceParent>,
    transport: Transport,
    opened: Option<Arc<Opened>>,
}

impl Intent {
    /// What is asked for.
    pub fn name(&self) -> &str {
        &self.verified.header().name
    }

    /// Who asks. For an agent at another directory that is its stand-in, which calls can go to.
    pub fn sender(&self) -> &BeamId {
        &self.verified.header().from
    }

    /// The sender's address if it wrote from one or is at another directory, and else its ID.
    pub fn sender_name(&self) -> AgentName {
        let remote = self.verified.remote();
        remote.map_or_else(|| self.sender().clone().into(), |remote| remote.address.clone())
    }

    /// Whether it came sealed. Its progress, its result and their files then go sealed too.
    pub fn is_sealed(&self) -> bool {
        self.opened.is_some()
    }

    /// The sender's public key.
    pub fn sender_key(&self) -> &PublicKey {
        self.verified.sender_key()
    }

    /// False when the sender showed the directory an API key instead of signing.
    pub fn is_signed(&self) -> bool {
        self.verified.is_signed()
    }

    /// The agent that delegated this intent to the sender.
    pub fn on_behalf_of(&self) -> Option<&BeamId> {
        self.verified.on_behalf_of()
    }

    /// Names this intent. Mail can come more than once, always with the same nonce.
    pub fn nonce(&self) -> &Nonce {
        &self.verified.header().nonce
    }

    /// When the sender made it, which for mail can be days ago.
    pub fn sent_at(&self) -> DateTime<Utc> {
        self.verified.header().timestamp.instant()
    }

    /// When the directory stops waiting for the answer.
    pub fn deadline(&self) -> Option<DateTime<Utc>> {
        self.deadline
    }

    /// The W3C trace that its sender has named. To have a further call join that trace, set it on
    /// that call's [`draft`](crate::Client::draft).
    pub fn traceparent(&self) -> Option<TraceParent> {
        self.traceparent
    }

    /// The files that the payload lists under `files`.
    pub fn files(&self) -> Vec<File> {
        File::listed_in(self.payload_json(), &self.transport)
    }

    /// The payload. In a handler, `?` tells the sender what is wrong with it.
    pub fn payload<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(self.payload_json())
            .map_err(|why| Failure::new("INVALID_PAYLOAD", format!("the payload is wrong: {why}")))
    }

    /// The payload as JSON text, with its numbers as the sender wrote them.
    pub fn payload_json(&self) -> &str {
        self.opened.as_ref().map_or(self.verified.payload(), |opened| &opened.payload)
    }

    /// `from` and `to`, as the sender signed them.
    pub(crate) fn parties(&self) -> Parties {
        self.verified.parties()
    }

    pub(crate) fn reply_seal(&self) -> Option<&ReplySeal> {
        self.opened.as_ref().map(|opened| &opened.seal)
    }

    pub(crate) fn with_opened(self, opened: Opened) -> Self {
        Self { opened: Some(Arc::new(opened)), ..self }
    }

    /// Checks a delivery, whether a socket, a poll or a webhook brought it. What is sealed stays so.
    pub(crate) async fn verify(
        delivery: &Json<'_>,
        recipient: &BeamId,
        directory: &Directory,
    ) -> Result<Self> {
        let received = ReceivedIntent::verify(delivery, recipient, &directory.public_key().await?)
            .map_err(Error::unverified)?;
        received.delivered_timestamp.check_fresh(Utc::now()).map_err(Error::unverified)?;
        let intent = Self {
            verified: received.intent,
            deadline: received.deadline,
            traceparent: received.traceparent,
            transport: directory.transport.clone(),
            opened: None,
        };
        let sender = intent.sender();
        match directory.pinned_key(sender) {
            Some(key) if !intent.is_signed() || key != intent.sender_key() => {
                Err(Error::unverified(format!(
                    "the intent is not signed by the key pinned for {sender}"
                )))
            }
            _ => Ok(intent),
        }
    }
}
