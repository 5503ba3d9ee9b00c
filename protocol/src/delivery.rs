//! What a recipient is handed: made by the directory, checked by the recipient.

use chrono::{DateTime, TimeDelta, Utc};

use crate::{
    AgentName, BeamId, FrameError, IntentFrame, Json, Parties, PublicKey, REPLAY_WINDOW, SecretKey,
    Signature, Timestamp, TraceParent, VerifiedIntent, frame::Fields, json::Object,
};

/// A timestamp this close to the edge of the window could be past it by the recipient's clock.
const TRANSIT_MARGIN: TimeDelta = TimeDelta::seconds(30);

/// What the payload is called in a delivered frame.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PayloadName {
    /// The protocol's name.
    #[default]
    Payload,
    /// The only name that the published Python client reads.
    Params,
}

/// An intent in the one form that every published client accepts.
#[derive(Debug)]
pub struct Delivery<'a> {
    intent: &'a VerifiedIntent,
    timestamp: Timestamp,
    signature: Signature,
    attested_by: Option<PublicKey>,
    deadline: Option<DateTime<Utc>>,
    traceparent: Option<TraceParent>,
}

impl<'a> Delivery<'a> {
    /// Keeps the sender's signature where a recipient can check it at `now`. Otherwise the
    /// directory signs in its place, with a fresh timestamp if need be.
    pub fn new(intent: &'a VerifiedIntent, directory: &SecretKey, now: DateTime<Utc>) -> Self {
        let sent = &intent.header().timestamp;
        let acceptable = (now - sent.instant()).abs() <= REPLAY_WINDOW - TRANSIT_MARGIN
            && sent.is_readable_by_javascript();
        let timestamp = if acceptable { sent.clone() } else { now.into() };
        let (signature, attested_by) = match intent.portable_signature().filter(|_| acceptable) {
            Some(signature) => (signature, None),
            None => {
                let text = intent.header().ordered_text(intent.rebuilt_payload(), &timestamp);
                (directory.sign(text.as_bytes()), Some(directory.public_key()))
            }
        };
        Self { intent, timestamp, signature, attested_by, deadline: None, traceparent: None }
    }

    /// Tells the recipient when the directory stops waiting for its answer.
    #[must_use]
    pub fn with_deadline(self, deadline: DateTime<Utc>) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Passes on the trace that the sender has named.
    #[must_use]
    pub fn with_traceparent(self, traceparent: Option<TraceParent>) -> Self {
        Self { traceparent, ..self }
    }

    /// The message: `{type:"intent", frame, senderPublicKey}`, and the attestation if any.
    pub fn to_json(&self, payload_name: PayloadName) -> String {
        let intent = self.intent;
        let payload_key = match payload_name {
            PayloadName::Payload => "payload",
            PayloadName::Params => "params",
        };
        let frame = intent.header().frame(payload_key, intent.payload(), &self.timestamp);
        let frame = frame.plain("signature", self.signature).finish();
        let mut message = Object::with_capacity(frame.len() + 192)
            .plain("type", "intent")
            .json("frame", frame)
            .plain("senderPublicKey", self.attested_by.as_ref().unwrap_or(intent.sender_key()));
        if self.attested_by.is_some() {
            let original = Object::with_capacity(0)
                .json("frame", intent.frame_with_ids())
                .plain("senderPublicKey", intent.sender_key());
            message = message.plain("attestedBy", "directory").json("original", original.finish());
        }
        if let Some(remote) = intent.remote() {
            let remote = Object::with_capacity(0)
                .plain("address", &remote.address)
                .json("frame", intent.original_frame())
                .plain("senderPublicKey", intent.sender_key());
            message = message.json("remote", remote.finish());
        }
        if let Some(deadline) = self.deadline {
            message = message.plain("deadline", Timestamp::from(deadline));
        }
        if let Some(traceparent) = self.traceparent {
            message = message.plain(TraceParent::NAME, traceparent);
        }
        if let Some(source) = intent.on_behalf_of() {
            message = message.plain("onBehalfOf", source);
        }
        message.finish()
    }
}

/// A delivery that its recipient has checked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReceivedIntent {
    /// The intent as its sender made it. Compare its `sender_key` with the key that you know
    /// for the sender: a delivery only shows that the two belong together.
    pub intent: VerifiedIntent,
    /// The time on the delivered frame, which is recent even when the intent waited as mail.
    pub delivered_timestamp: Timestamp,
    /// When the directory stops waiting for the answer. No signature covers this.
    pub deadline: Option<DateTime<Utc>>,
    /// The trace that the sender has named. No signature covers this either.
    pub traceparent: Option<TraceParent>,
}

impl ReceivedIntent {
    /// Checks a message made by [`Delivery::to_json`] for `recipient`. Where the directory
    /// attested it, the intent is taken from the sender's original, never from the translation.
    pub fn verify(
        message: &Json<'_>,
        recipient: &BeamId,
        directory: &PublicKey,
    ) -> Result<Self, FrameError> {
        let (frame, key) = frame_and_key(message)?;
        let delivered = frame.header().clone();
        let intent = match message.get("original") {
            None => frame.verify(&key)?,
            Some(original) => {
                frame.verify_as_javascript(directory)?;
                let (original, sender_key) = frame_and_key(original)?;
                let intent = original.verify_if_signed(&sender_key)?;
                let attested = intent.header().ordered_text(intent.payload(), &delivered.timestamp);
                if frame.text_as_sent() != attested {
                    return Err(FrameError::field("original", "differs from the attested frame"));
                }
                match message.get("remote") {
                    Some(remote) => intent.with_remote(remote)?,
                    None => intent,
                }
            }
        };
        if intent.header().to != *recipient {
            return Err(FrameError::field("to", "names another agent"));
        }
        let deadline = Fields(message).optional("deadline")?;
        let traceparent = Fields(message).parsed(TraceParent::NAME).ok();
        Ok(Self { intent, delivered_timestamp: delivered.timestamp, deadline, traceparent })
    }
}

fn frame_and_key<'a>(holder: &'a Json<'a>) -> Result<(IntentFrame<'a>, PublicKey), FrameError> {
    let fields = Fields(holder);
    let frame = IntentFrame::read(fields.required("frame")?)?;
    // Or anyone could give itself an address, with no directory's word for it.
    if !matches!(frame.parties(), Parties { from: AgentName::Id(_), to: AgentName::Id(_) }) {
        return Err(FrameError::field("frame", "has an address, which only that in `remote` may"));
    }
    Ok((frame, fields.parsed("senderPublicKey")?))
}
