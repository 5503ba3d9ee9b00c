//! Making an intent.

use chrono::Utc;

use super::{IntentFrame, IntentHeader, Parties};
use crate::{
    BeamId, FrameError, Identity, Json, Nonce, Timestamp, TraceParent,
    json::{Form, Order, Spelling},
    sign_sorted,
};

/// An intent to be sent.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct IntentDraft {
    /// The recipient.
    pub to: BeamId,
    /// What is asked for.
    pub name: String,
    /// A JSON object, as text. Its numbers are signed and delivered as written.
    pub payload: String,
    /// Random unless set.
    pub nonce: Nonce,
    /// The present unless set.
    pub timestamp: Timestamp,
    /// The agent that delegated this intent to the sender.
    pub on_behalf_of: Option<BeamId>,
    /// The trace that it is a part of. This goes beside the frame, and is not signed.
    pub traceparent: Option<TraceParent>,
    /// What the frame has as `from` and `to`, if not the two Beam IDs.
    pub parties: Option<Parties>,
}

impl IntentDraft {
    /// An intent with a new nonce, dated now.
    pub fn new(to: BeamId, name: impl Into<String>, payload: impl Into<String>) -> Self {
        Self {
            to,
            name: name.into(),
            payload: payload.into(),
            nonce: Nonce::random(),
            timestamp: Utc::now().into(),
            on_behalf_of: None,
            traceparent: None,
            parties: None,
        }
    }

    /// The signed frame: in the ordered form, which every recipient can check, unless
    /// `on_behalf_of` needs the sorted form to be covered.
    pub fn sign(&self, sender: &Identity) -> Result<String, FrameError> {
        let unsigned = self.unsigned(sender.id())?;
        if self.on_behalf_of.is_some() {
            return sign_sorted(&unsigned, sender.secret_key());
        }
        let json = Json::parse(&unsigned)?;
        let signature = sender.sign(IntentFrame::read(&json)?.javascript_text().as_bytes());
        let members = unsigned.strip_suffix('}').unwrap_or(&unsigned);
        Ok(format!("{members},\"signature\":\"{signature}\"}}"))
    }

    /// The frame without a signature, which a directory takes only with the sender's API key.
    pub fn unsigned(&self, from: &BeamId) -> Result<String, FrameError> {
        let header = IntentHeader {
            name: self.name.clone(),
            from: from.clone(),
            to: self.to.clone(),
            nonce: self.nonce.clone(),
            timestamp: self.timestamp.clone(),
        };
        let payload = Form(Order::AsSent, Spelling::Unicode).render(&Json::parse(&self.payload)?);
        let ids = || Parties { from: from.clone().into(), to: self.to.clone().into() };
        let Parties { from, to } = self.parties.clone().unwrap_or_else(ids);
        let frame = header
            .frame_between(from, to, "payload", &payload, &self.timestamp)
            .optional("onBehalfOf", self.on_behalf_of.as_ref().map(|id| format!("\"{id}\"")))
            .finish();
        IntentFrame::read(&Json::parse(&frame)?)?;
        Ok(frame)
    }
}
