//! What an inbox answers.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::{BeaconId, Envelope, VERSION, VerifiedEnvelope};
use crate::json::JsonError;

/// What became of an envelope.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It was accepted.
    Ok,
    /// It has no signature.
    LegacyUnsigned,
    /// The signature is wrong, or `agent_id` does not derive from the key.
    SignatureInvalid,
    /// It embeds no key, and none is known for its sender.
    SignatureUnverifiable,
    /// `nonce` is absent or blank.
    MissingNonce,
    /// `ts` is absent or no number.
    MissingTs,
    /// `ts` is older than [`MAX_AGE`](super::MAX_AGE).
    StaleTs,
    /// `ts` is further ahead than [`MAX_LEAD`](super::MAX_LEAD).
    FutureTs,
    /// The sender has used this nonce already.
    ReplayNonce,
    /// It is not JSON, or a field of its kind is missing or wrong.
    Malformed,
    /// It is past a size limit.
    TooLarge,
    /// Another key is pinned for this ID.
    KeyMismatch,
    /// The key was revoked.
    KeyRevoked,
    /// The sender is suspended.
    Suspended,
    /// The sender is new, and the directory does not register it.
    RegistrationClosed,
    /// The sender is too fast.
    RateLimited,
    /// There is no room to keep it.
    StorageFull,
    /// The agent that it names is not known.
    UnknownRecipient,
    /// The recipient does not take it from this sender.
    Blocked,
    /// No accord has this ID.
    UnknownAccord,
    /// An accord has this ID already.
    AccordExists,
    /// The accord is between other agents.
    NotAParty,
    /// The accord's state does not allow this step from this party.
    IllegalStep,
    /// It offers to host an agent that has no open mayday.
    NoMayday,
    /// The key cannot be credited to the Beam ID that it names.
    LinkRefused,
    /// The inbox could not handle it now.
    Unavailable,
    /// Another inbox gave a reason that is not listed here.
    #[serde(other)]
    Other,
}

impl Reason {
    /// A rejection for this reason, with a sentence on the cause.
    pub fn because(self, detail: impl Display) -> Rejection {
        Rejection { reason: self, detail: detail.to_string() }
    }
}

/// Why an envelope, a card or a record was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}: {detail}")]
pub struct Rejection {
    /// For programs.
    pub reason: Reason,
    /// For people.
    pub detail: String,
}

impl Rejection {
    pub(super) fn malformed(detail: impl Display) -> Self {
        Reason::Malformed.because(detail)
    }
}

impl From<JsonError> for Rejection {
    fn from(error: JsonError) -> Self {
        Self::malformed(error)
    }
}

/// An inbox's word on one envelope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The envelope's nonce, or empty.
    pub nonce: String,
    /// The envelope's kind, or empty.
    pub kind: String,
    /// Whether the signature is right, if it could be checked.
    pub verified: Option<bool>,
    /// Whether the inbox acted on it.
    pub accepted: bool,
    /// `ok`, or why not.
    pub reason: Reason,
    /// A sentence on the cause. `beacon-skill` gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Receipt {
    /// For something that could not be decoded.
    pub fn unread(rejection: Rejection) -> Self {
        Self::new("", "", None, Err(rejection))
    }

    /// For an envelope that was refused by [`Envelope::verify`], or before it.
    pub fn unverified(envelope: &Envelope, rejection: Rejection) -> Self {
        let verified = (rejection.reason == Reason::SignatureInvalid).then_some(false);
        Self::new(envelope.nonce(), envelope.kind(), verified, Err(rejection))
    }

    /// For an envelope whose signature is right, whatever became of it then.
    pub fn verified(envelope: &VerifiedEnvelope, outcome: Result<(), Rejection>) -> Self {
        Self::new(envelope.nonce(), envelope.kind(), Some(true), outcome)
    }

    fn new(
        nonce: &str,
        kind: &str,
        verified: Option<bool>,
        outcome: Result<(), Rejection>,
    ) -> Self {
        let rejection = outcome.err();
        Self {
            nonce: nonce.to_owned(),
            kind: kind.to_owned(),
            verified,
            accepted: rejection.is_none(),
            reason: rejection.as_ref().map_or(Reason::Ok, |rejection| rejection.reason),
            detail: rejection.map(|rejection| rejection.detail),
        }
    }
}

/// The body of an inbox's answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InboxReply {
    /// Whether any envelope was accepted.
    pub ok: bool,
    /// How many were.
    pub received: usize,
    /// One for each envelope, in order.
    pub results: Vec<Receipt>,
    /// Set when none was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl InboxReply {
    /// Sums up `results`, with `beacon-skill`'s words for failure.
    pub fn new(results: Vec<Receipt>) -> Self {
        let received = results.iter().filter(|receipt| receipt.accepted).count();
        let error =
            if results.is_empty() { "No beacon envelopes found" } else { "no_valid_envelopes" };
        Self { ok: received > 0, received, results, error: (received == 0).then(|| error.into()) }
    }

    /// The answer to a body that was too large to read.
    pub fn too_large() -> Self {
        let results = vec![Receipt::unread(super::decode::body_too_large())];
        Self { error: Some("Payload too large".to_owned()), ..Self::new(results) }
    }

    /// Why nothing was accepted, if it is something that a later try may overcome.
    pub fn passing_obstacle(&self) -> Option<Reason> {
        let mut reasons = self.results.iter().map(|receipt| receipt.reason).filter(|_| !self.ok);
        reasons.find(|it| {
            matches!(it, Reason::RateLimited | Reason::StorageFull | Reason::Unavailable)
        })
    }
}

/// The answer to `GET /beacon/health`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    /// Always true.
    pub ok: bool,
    /// See [`VERSION`].
    pub beacon_version: String,
    /// The node's own ID, if it has a key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<BeaconId>,
}

impl Health {
    /// The answer of a node that is up.
    pub fn new(agent_id: Option<BeaconId>) -> Self {
        Self { ok: true, beacon_version: VERSION.to_owned(), agent_id }
    }
}
