//! Intents whose frames do not name their agents by the Beam IDs that they have at this directory.

use super::{IntentFrame, VerifiedIntent, verified::Provenance};
use crate::{
    Address, AgentName, BeamId, Fingerprint, FrameError, Json, PublicKey, frame::Fields,
    json::Object,
};

/// `from` and `to`, as a frame has them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parties {
    /// The sender.
    pub from: AgentName,
    /// The recipient.
    pub to: AgentName,
}

/// What an intent has beside its header if its frame has an address, or is from another directory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remote {
    /// The sender's address. A local sender that has none is named by its ID.
    pub address: AgentName,
    /// What the sender wrote.
    pub signed: Parties,
}

impl VerifiedIntent {
    /// Puts the IDs that the two agents have at this directory into the header. The sender's own
    /// frame then goes beside the delivery, under its `address`.
    #[must_use]
    pub fn between(mut self, from: BeamId, to: BeamId, address: AgentName) -> Self {
        let (frame, on_behalf_of) = (self.original_frame().into(), self.on_behalf_of().cloned());
        self.provenance = Provenance::Original { frame, on_behalf_of };
        self.remote = Some(Box::new(Remote { address, signed: self.parties() }));
        // Two directories can each have an agent with the ID in a frame, and those are two intents.
        let named = format!("{from} {to} {}", hex::encode(self.fingerprint.0));
        self.fingerprint = Fingerprint::of(&named);
        (self.header.from, self.header.to) = (from, to);
        self
    }

    /// `None` for a frame with two Beam IDs, unless it was put [`between`](Self::between) others.
    pub fn remote(&self) -> Option<&Remote> {
        self.remote.as_deref()
    }

    /// `from` and `to`, as its sender wrote them.
    pub fn parties(&self) -> Parties {
        match &self.remote {
            Some(remote) => remote.signed.clone(),
            None => {
                Parties { from: self.header.from.clone().into(), to: self.header.to.clone().into() }
            }
        }
    }

    /// What to store, or to give another node. [`from_stored`](Self::from_stored) gives it back.
    pub fn to_stored(&self) -> String {
        let Some(remote) = self.remote() else { return self.original_frame().into_owned() };
        // No frame looks like this, so an earlier release cannot take its sender for a local one.
        let stored = Object::with_capacity(0)
            .plain("sender", &self.header.from)
            .plain("recipient", &self.header.to)
            .plain("address", &remote.address);
        stored.json("frame", self.original_frame()).finish()
    }

    /// Checks what [`to_stored`](Self::to_stored) has made, parsed by [`Json::parse_envelope`].
    pub fn from_stored(stored: &Json<'_>, sender_key: &PublicKey) -> Result<Self, FrameError> {
        let fields = Fields(stored);
        if stored.get("v").is_some() {
            return IntentFrame::read(stored)?.verify_if_signed(sender_key);
        }
        let intent = IntentFrame::read(fields.required("frame")?)?.verify_if_signed(sender_key)?;
        let (from, to) = (fields.parsed("sender")?, fields.parsed("recipient")?);
        Ok(intent.between(from, to, fields.parsed("address")?))
    }

    /// The sender's own intent in the `remote` of a delivery whose `original` this is.
    pub(crate) fn with_remote(self, remote: &Json<'_>) -> Result<Self, FrameError> {
        let fields = Fields(remote);
        let address: AgentName = fields.parsed("address")?;
        let frame = IntentFrame::read(fields.required("frame")?)?;
        let own = frame.verify_if_signed(&fields.parsed("senderPublicKey")?)?;

        let (theirs, ours, signed) = (&own.header, &self.header, own.parties());
        let is_same = (&theirs.name, &theirs.nonce, &theirs.timestamp)
            == (&ours.name, &ours.nonce, &ours.timestamp)
            && (own.payload(), own.sender_key()) == (self.payload(), self.sender_key())
            && own.on_behalf_of() == self.on_behalf_of()
            && signed.to.agent() == ours.to.agent();
        let names_sender = match &address {
            AgentName::Address(address) => {
                signed.from.can_mean(address) && AgentName::Id(ours.from.clone()).can_mean(address)
            }
            AgentName::Id(id) => {
                signed.from == address && *id == ours.from && Address::behind(id).is_none()
            }
        };
        if !(is_same && names_sender) {
            return Err(FrameError::field("remote", "differs from the attested frame"));
        }
        Ok(own.between(self.header.from, self.header.to, address))
    }
}
