//! Intents, from a draft through a frame on the wire to a verified one.

mod draft;
mod frame;
mod remote;
mod verified;

use std::fmt::Display;

pub use draft::IntentDraft;
pub use frame::IntentFrame;
pub use remote::{Parties, Remote};
pub use verified::VerifiedIntent;

use crate::{
    BeamId, Nonce, Timestamp,
    json::{Object, quote},
};

/// The longest name that an intent may have.
pub const MAX_INTENT_NAME_CHARS: usize = 200;

/// More than the keys, IDs, nonce, time and signature of an ordinary frame take.
const TYPICAL_HEADER_BYTES: usize = 384;

/// Everything about an intent but its payload and signature.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntentHeader {
    /// What is asked for, such as `conversation.message`.
    pub name: String,
    /// The sender. An address in the frame is its stand-in here.
    pub from: BeamId,
    /// The recipient, likewise.
    pub to: BeamId,
    /// Names this intent.
    pub nonce: Nonce,
    /// When the sender signed it.
    pub timestamp: Timestamp,
}

impl IntentHeader {
    /// The ordered form of this header around `payload`, in JavaScript's spelling.
    pub(crate) fn ordered_text(&self, payload: &str, timestamp: &Timestamp) -> String {
        Object::with_capacity(TYPICAL_HEADER_BYTES + payload.len())
            .plain("type", "intent")
            .plain("from", &self.from)
            .plain("to", &self.to)
            .json("intent", quote(&self.name))
            .json("payload", payload)
            .plain("timestamp", timestamp)
            .plain("nonce", &self.nonce)
            .finish()
    }

    /// A frame that lacks only its signature.
    pub(crate) fn frame(&self, payload_key: &str, payload: &str, time: impl Display) -> Object {
        self.frame_between(&self.from, &self.to, payload_key, payload, time)
    }

    /// The same with other names for the two agents.
    fn frame_between(
        &self,
        from: impl Display,
        to: impl Display,
        payload_key: &str,
        payload: &str,
        time: impl Display,
    ) -> Object {
        Object::with_capacity(TYPICAL_HEADER_BYTES + payload.len())
            .plain("v", 1)
            .json("intent", quote(&self.name))
            .plain("from", from)
            .plain("to", to)
            .json(payload_key, payload)
            .plain("nonce", &self.nonce)
            .plain("timestamp", time)
    }
}

#[cfg(test)]
mod tests;
