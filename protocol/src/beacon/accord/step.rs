//! Envelopes of kind `accord`.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    Signature,
    beacon::{BeaconId, Draft, Rejection, fields::Fields, id::prefixed_hex},
};

/// How much of a party's words goes into the chain.
const CHAINED_CHARS: usize = 100;

/// Why a text is no accord ID.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("an accord ID is acc_ and 12 hex digits")]
pub struct AccordIdError;

/// `acc_` and 12 hex digits, chosen by the proposer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AccordId([u8; 6]);

impl AccordId {
    /// A new one.
    pub fn random() -> Self {
        Self(rand::random())
    }
}

impl FromStr for AccordId {
    type Err = AccordIdError;

    fn from_str(text: &str) -> Result<Self, AccordIdError> {
        prefixed_hex("acc_", text).map(Self).ok_or(AccordIdError)
    }
}

impl fmt::Display for AccordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "acc_{}", hex::encode(self.0))
    }
}

crate::serde_as_text!(AccordId);

/// One party's move.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AccordStep {
    /// The accord.
    pub accord_id: AccordId,
    /// The party other than the signer.
    pub peer: BeaconId,
    /// The move.
    pub action: Action,
    /// The signature of the step before it, which ties an acceptance to the terms and an
    /// acknowledgement to the challenge. `beacon-skill` leaves it out.
    pub answers: Option<Signature>,
}

/// What a party does, and what it says with it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Invites the peer.
    Propose {
        /// The accord's title, or empty.
        name: String,
        /// What the proposer binds itself to.
        terms: Terms,
        /// How either may challenge the other.
        pushback_clause: String,
    },
    /// Takes the invitation.
    Accept {
        /// What the invited party binds itself to.
        terms: Terms,
    },
    /// Challenges the peer.
    Pushback {
        /// What is wrong.
        challenge: String,
        /// How wrong.
        severity: Severity,
        /// What shows it.
        evidence: Option<String>,
    },
    /// Answers a challenge.
    Acknowledge {
        /// The answer.
        response: String,
        /// Whether the challenge was right.
        accepted: bool,
    },
    /// Ends the accord for good.
    Dissolve {
        /// Why, or empty.
        reason: String,
    },
}

/// An [`Action`] without its words.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "each is described at the action of the same name")]
pub enum ActionKind {
    Propose,
    Accept,
    Pushback,
    Acknowledge,
    Dissolve,
}

impl ActionKind {
    /// Whether it is said in answer to the step before it.
    pub fn is_answer(self) -> bool {
        matches!(self, Self::Accept | Self::Acknowledge)
    }
}

/// One party's side of an accord.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms {
    /// What it will not do.
    pub boundaries: Vec<String>,
    /// What it will do.
    pub obligations: Vec<String>,
}

/// How grave a challenge is.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Severity {
    /// Worth a look.
    #[default]
    Notice,
    /// Serious.
    Warning,
    /// Against the accord's terms.
    Breach,
}

impl AccordStep {
    /// The envelope's `kind`.
    pub const KIND: &str = "accord";

    pub(in crate::beacon) fn read(fields: Fields<'_, '_>) -> Result<Self, Rejection> {
        Ok(Self {
            accord_id: fields.required("accord_id", "acc_ and 12 hex digits")?,
            peer: fields.required("peer_agent_id", "bcn_ and 12 hex digits")?,
            action: Action::read(fields)?,
            answers: fields.signature("answers")?,
        })
    }
}

impl Action {
    fn read(fields: Fields<'_, '_>) -> Result<Self, Rejection> {
        let actions = "propose, accept, pushback, acknowledge or dissolve";
        Ok(match fields.required("action", actions)? {
            ActionKind::Propose => Self::Propose {
                name: fields.text("name")?,
                terms: Terms::read(fields, "proposer")?,
                pushback_clause: fields.text("pushback_clause")?,
            },
            ActionKind::Accept => Self::Accept { terms: Terms::read(fields, "accepter")? },
            ActionKind::Pushback => Self::Pushback {
                challenge: fields.text("challenge")?,
                severity: fields
                    .parsed("severity", "notice, warning or breach")?
                    .unwrap_or_default(),
                evidence: fields.filled("evidence")?,
            },
            ActionKind::Acknowledge => Self::Acknowledge {
                response: fields.text("response")?,
                accepted: fields.flag("accepted")?.unwrap_or(true),
            },
            ActionKind::Dissolve => Self::Dissolve { reason: fields.text("reason")? },
        })
    }

    /// Which of the five it is.
    pub fn kind(&self) -> ActionKind {
        match self {
            Self::Propose { .. } => ActionKind::Propose,
            Self::Accept { .. } => ActionKind::Accept,
            Self::Pushback { .. } => ActionKind::Pushback,
            Self::Acknowledge { .. } => ActionKind::Acknowledge,
            Self::Dissolve { .. } => ActionKind::Dissolve,
        }
    }

    /// The text that the hash chain takes in when `by` does this. A proposal adds none.
    pub fn event(&self, by: BeaconId) -> Option<String> {
        let cut = |words: &str| words.chars().take(CHAINED_CHARS).collect::<String>();
        Some(match self {
            Self::Propose { .. } => return None,
            Self::Accept { .. } => format!("accepted_by:{by}"),
            Self::Pushback { challenge, severity, .. } => {
                format!("pushback:{severity}:{}", cut(challenge))
            }
            Self::Acknowledge { response, accepted } => {
                format!("ack:{}:{}", if *accepted { "accepted" } else { "rejected" }, cut(response))
            }
            Self::Dissolve { reason } => format!("dissolved:{}", cut(reason)),
        })
    }
}

impl Terms {
    fn read(fields: Fields<'_, '_>, party: &str) -> Result<Self, Rejection> {
        Ok(Self {
            boundaries: fields.texts(&format!("{party}_boundaries"))?,
            obligations: fields.texts(&format!("{party}_obligations"))?,
        })
    }

    fn write(self, draft: Draft, party: &str) -> Draft {
        draft
            .with(&format!("{party}_boundaries"), self.boundaries)
            .with(&format!("{party}_obligations"), self.obligations)
    }
}

impl From<AccordStep> for Draft {
    fn from(step: AccordStep) -> Self {
        let draft = Self::new(AccordStep::KIND)
            .to(step.peer)
            .with("peer_agent_id", step.peer.to_string())
            .with("accord_id", step.accord_id.to_string())
            .with("action", step.action.kind().to_string())
            .with_some("answers", step.answers.map(|signature| signature.to_hex()));
        match step.action {
            Action::Propose { name, terms, pushback_clause } => terms
                .write(draft, "proposer")
                .with("name", name)
                .with("pushback_clause", pushback_clause),
            Action::Accept { terms } => terms.write(draft, "accepter"),
            Action::Pushback { challenge, severity, evidence } => draft
                .with("challenge", challenge)
                .with("severity", severity.to_string())
                .with_some("evidence", evidence),
            Action::Acknowledge { response, accepted } => {
                draft.with("response", response).with("accepted", accepted)
            }
            Action::Dissolve { reason } => draft.with("reason", reason),
        }
    }
}
