//! What an envelope asks of the directory.

use std::sync::Arc;

use beam_protocol::{
    Json, MAX_INTENT_NAME_CHARS,
    api::AgentStatus,
    beacon::{
        AccordStep, Mayday, Message, Reason, Rejection, VerifiedEnvelope, accord::ActionKind,
    },
};
use serde::Deserialize;

use super::addressee::Site;
use crate::{
    directory::{agents::Account, trust::Health},
    platform::http::from_json,
    wings::social::peers::PeerName,
};

const INTENT_PREFIX: &str = "beacon.";
const MAX_KIND_CHARS: usize = MAX_INTENT_NAME_CHARS - INTENT_PREFIX.len();

pub enum Action {
    /// Nothing but its delivery, if it names an agent.
    Message,
    Link {
        /// The other agent that the key has been credited to so far.
        former: Option<Arc<Account>>,
    },
    Heartbeat {
        status: AgentStatus,
        health: Option<Health>,
    },
    Accord(AccordStep),
    Mayday(Mayday),
    Offer,
}

impl Action {
    /// Whatever makes an envelope malformed is found here, before its key is registered.
    pub fn read(envelope: &VerifiedEnvelope) -> Result<Self, Rejection> {
        if !(1..=MAX_KIND_CHARS).contains(&envelope.kind().chars().count()) {
            let detail = format!("kind must have 1 to {MAX_KIND_CHARS} characters");
            return Err(Reason::Malformed.because(detail));
        }
        Ok(match envelope.message()? {
            Message::Heartbeat(beat) => {
                Self::Heartbeat { status: beat.status.into(), health: health(envelope)? }
            }
            Message::Accord(step) => Self::Accord(step),
            Message::Mayday(mayday) => Self::Mayday(mayday),
            Message::MaydayOffer(_) => Self::Offer,
            Message::Other => Self::Message,
        })
    }

    /// The agent whose mailbox the envelope is meant for.
    pub fn addressee(
        &self,
        envelope: &VerifiedEnvelope,
        site: &Site,
    ) -> Result<Option<PeerName>, Rejection> {
        let named = site.agent_named(envelope.to().unwrap_or_default());
        match self {
            Self::Accord(step) => Ok(Some(PeerName::Beacon(step.peer))),
            // These are for the record first, whatever they call their audience.
            Self::Heartbeat { .. } | Self::Mayday(_) => Ok(named.unwrap_or_default()),
            Self::Offer if named == Ok(None) => {
                Err(Reason::Malformed.because("to must name the agent that called for help"))
            }
            _ => named,
        }
    }

    /// Whether it leaves a record that counts towards its sender's stored bytes.
    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Accord(_) | Self::Mayday(_) | Self::Offer)
    }

    /// What the sender calls itself. The `name` of an accord is the accord's.
    pub fn sender_name(&self, envelope: &VerifiedEnvelope) -> Option<String> {
        let names_itself = matches!(self, Self::Heartbeat { .. } | Self::Mayday(_));
        envelope.field("name").filter(|_| names_itself).or_else(|| envelope.field("from"))
    }

    /// Whether it is recorded although its addressee cannot be told. A party must not escape a
    /// pushback, or hold the other in an accord, by closing its own mailbox.
    pub fn stands_despite(&self, obstacle: Reason) -> bool {
        match self {
            Self::Message | Self::Link { .. } | Self::Offer => false,
            Self::Accord(step) if step.action.kind() == ActionKind::Propose => {
                obstacle == Reason::UnknownRecipient
            }
            Self::Accord(_) | Self::Heartbeat { .. } | Self::Mayday(_) => {
                matches!(obstacle, Reason::UnknownRecipient | Reason::Blocked | Reason::StorageFull)
            }
        }
    }
}

pub fn intent_name(envelope: &VerifiedEnvelope) -> String {
    format!("{INTENT_PREFIX}{}", envelope.kind())
}

fn health(heartbeat: &VerifiedEnvelope) -> Result<Option<Health>, Rejection> {
    #[derive(Deserialize)]
    struct Readings {
        health: Option<Health>,
    }

    Ok(from_json::<Readings>(&Json::parse(heartbeat.as_json())?)?.health)
}
