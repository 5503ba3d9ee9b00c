//! Deciding whether an intent reaches a handler, and opening it if it is sealed.

use std::time::Duration;

use beam_protocol::{Address, AgentName, Parties, api::ErrorCode};

use super::{PeerPin, ReplySeal, Sealer, failed, is_sealed, message::Context};
use crate::{Intent, KeyRecord, Result, recipient::name_of, retry::persist};

/// How long a check waits for a directory that has gone away. Mail that is left comes again.
const PATIENCE: Duration = Duration::from_secs(10);

/// What was inside a sealed intent.
#[derive(Debug)]
pub(crate) struct Opened {
    pub payload: String,
    pub seal: ReplySeal,
}

impl Sealer<'_> {
    /// `intent` as its handler gets it. [`Error::Sealing`](crate::Error::Sealing) is the failure to
    /// answer with; after any other error it is left unanswered.
    pub async fn admit(&self, intent: Intent) -> Result<Intent> {
        if !is_sealed(intent.payload_json()) {
            if self.settings.refuses_plain {
                let why = format!("{} takes only sealed intents", self.id);
                return Err(super::error(ErrorCode::SealingRequired, why));
            }
            return Ok(intent);
        }
        if !intent.is_signed() {
            return Err(failed("a sealed intent must carry its sender's own signature"));
        }
        let parties = intent.parties();
        persist(PATIENCE, || self.check_parties(&intent, &parties)).await?;
        let (payload, seal) = Context::new(parties, intent.name(), intent.nonce())
            .open_intent(&self.settings.keyring.own_keys()?, intent.payload_json())
            .ok_or_else(|| failed(format!("no encryption key of {} opens the intent", self.id)))?;
        // Last, so that only an intent that is good in every other way can leave a pin.
        persist(PATIENCE, || self.pin_sender(&intent)).await?;
        Ok(intent.with_opened(Opened { payload, seal }))
    }

    /// Like [`admit`](Self::admit), for an intent that is answered later by its nonce alone.
    pub async fn admit_and_remember(&self, intent: Intent) -> Result<Intent> {
        let (intent, keyring) = (self.admit(intent).await?, &self.settings.keyring);
        let can_be_sealed = !keyring.own_keys()?.is_empty();
        if can_be_sealed && !keyring.add_reply(&intent).await? {
            return Err(failed("another intent has come with this nonce"));
        }
        Ok(intent)
    }

    /// An ID means something only within one directory, so what has crossed must have addresses.
    async fn check_parties(&self, intent: &Intent, Parties { from, to }: &Parties) -> Result<()> {
        let is_from_its_sender = match from {
            AgentName::Id(id) => id == intent.sender() && Address::behind(id).is_none(),
            AgentName::Address(_) => *from == intent.sender_name(),
        };
        let is_for_this_agent = match to {
            AgentName::Id(id) => id == self.id,
            AgentName::Address(address) => self.own_address().await?.as_ref() == Some(address),
        };
        if !(is_from_its_sender && is_for_this_agent) {
            return Err(failed(format!(
                "the intent was sealed by {from} for {to}, and is not delivered so"
            )));
        }
        Ok(())
    }

    /// A handler sees both the sender's name and its ID, so its key must be right for both.
    async fn pin_sender(&self, intent: &Intent) -> Result<()> {
        let mut names = vec![intent.sender_name(), name_of(intent.sender())];
        names.dedup();
        let (key, keyring) = (*intent.sender_key(), &self.settings.keyring);
        let judge = |name: &AgentName, pin: Option<&PeerPin>, history: &[KeyRecord]| match pin {
            Some(pin) => pin.after_signature(key, history).map(Some),
            None if keyring.has_room_for_pins() => {
                Ok(Some(PeerPin::of_identity(name.clone(), key)))
            }
            None => {
                tracing::warn!(sender = %name, "a sender is not pinned: the keyring is full");
                Ok(None)
            }
        };
        self.advance_pins(intent.sender(), &names, judge).await
    }
}
