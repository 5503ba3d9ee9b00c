//! A notary's signed account of an accord.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};

use super::{Accord, AccordId, AccordStep, Action, ActionKind, State};
use crate::{
    Json, PublicKey, SecretKey, Signature,
    beacon::{
        BeaconId, Envelope, Reason, Rejection, VerifiedEnvelope, canonical, envelope::read_key,
        fields::Fields,
    },
};

/// One step as the notary received it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// What was done.
    pub action: ActionKind,
    /// Who did it.
    pub by: BeaconId,
    /// The party whose key the signer's has replaced, on the notary's word. Such a key can only
    /// dissolve, so a notary cannot bind a party to anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub succeeds: Option<BeaconId>,
    /// When it arrived, in Unix seconds by the notary's clock.
    pub received_at: i64,
    /// What the chain took in: see [`Action::event`].
    pub event: Option<String>,
    /// The head of the chain after it.
    pub hash: String,
    /// The signed envelope.
    pub envelope: Box<RawValue>,
    /// The signer's key in hex, for an envelope that does not embed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pubkey: Option<String>,
}

impl Event {
    /// The event of an envelope that arrived at `received_at` and left the chain at `hash`.
    pub fn new(
        envelope: &VerifiedEnvelope,
        received_at: i64,
        hash: &str,
    ) -> Result<Self, Rejection> {
        Self::restore(envelope.as_json(), &envelope.key(), received_at, hash)
    }

    /// Like [`Event::new`], for a stored envelope that `signer` is known to have signed.
    /// It checks no signature.
    pub fn restore(
        envelope: &str,
        signer: &PublicKey,
        received_at: i64,
        hash: &str,
    ) -> Result<Self, Rejection> {
        let object = Json::parse(envelope)?;
        let action = AccordStep::read(Fields(&object))?.action;
        let by = BeaconId::of(signer);
        Ok(Self {
            action: action.kind(),
            by,
            succeeds: None,
            received_at,
            event: action.event(by),
            hash: hash.to_owned(),
            envelope: RawValue::from_string(envelope.to_owned()).map_err(Rejection::malformed)?,
            pubkey: Fields(&object).filled("pubkey")?.is_none().then(|| signer.to_hex()),
        })
    }

    /// What the envelope says, unchecked.
    pub fn step(&self) -> Result<AccordStep, Rejection> {
        AccordStep::read(Fields(&Json::parse(self.envelope.get())?))
    }

    /// The envelope's signature, unchecked.
    pub fn signature(&self) -> Result<Signature, Rejection> {
        let signature = Fields(&Json::parse(self.envelope.get())?).signature("sig")?;
        signature.ok_or_else(|| Reason::LegacyUnsigned.because("a step has no signature"))
    }

    /// Refuses `next` if it answers another step than this one.
    pub fn check_answered_by(&self, next: &AccordStep) -> Result<(), Rejection> {
        match next.answers {
            Some(answered) if answered != self.signature()? => {
                Err(Reason::IllegalStep.because("it answers a step that is not the accord's last"))
            }
            _ => Ok(()),
        }
    }

    fn verify(&self) -> Result<VerifiedEnvelope, Rejection> {
        let known_key = self.pubkey.as_deref().map(read_key).transpose()?;
        let envelope = Envelope::parse(self.envelope.get())?.verify(known_key.as_ref())?;
        let action = self.step()?.action;
        agree("kind", envelope.kind() == AccordStep::KIND)?;
        agree("by", self.by == envelope.sender())?;
        agree("action", self.action == action.kind())?;
        agree("event", self.event == action.event(self.by))?;
        agree("succeeds", self.succeeds.is_none() || self.action == ActionKind::Dissolve)?;
        Ok(envelope)
    }
}

/// An accord with every step that led to its state, signed by the notary that ordered them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AccordRecord {
    /// The accord.
    pub accord_id: AccordId,
    /// Its title in the proposal.
    pub name: String,
    /// Where it stands.
    pub state: State,
    /// Who proposed it.
    pub proposer: BeaconId,
    /// Who was invited.
    pub peer: BeaconId,
    /// Its steps, the proposal first.
    pub events: Vec<Event>,
    /// The head of the chain.
    pub history_hash: String,
    /// The notary's public key in hex.
    pub notary: String,
    /// The notary's signature over [`AccordRecord::signed_text`], in hex.
    pub signature: String,
}

impl AccordRecord {
    /// Signs for `events` having led to `accord`.
    pub fn notarise(
        accord: &Accord,
        events: Vec<Event>,
        notary: &SecretKey,
    ) -> Result<Self, Rejection> {
        let mut record = Self {
            accord_id: accord.id,
            name: proposed_name(&events)?,
            state: accord.state,
            proposer: accord.proposer,
            peer: accord.peer,
            events,
            history_hash: accord.history_hash.clone(),
            notary: notary.public_key().to_hex(),
            signature: String::new(),
        };
        record.signature = notary.sign(record.signed_text()?.as_bytes()).to_hex();
        Ok(record)
    }

    /// What the notary signs. The chain leaves out the proposal and cuts long texts, so the
    /// proposal's time and the envelopes' own signatures are listed to bind those too.
    pub fn signed_text(&self) -> Result<String, Rejection> {
        let in_hex = |event: &Event| event.signature().map(|signature| signature.to_hex());
        let signatures: Vec<_> = self.events.iter().map(in_hex).collect::<Result<_, _>>()?;
        canonical::of(&json!({
            "accord_id": self.accord_id,
            "history_hash": self.history_hash,
            "proposed_at": self.events.first().ok_or_else(no_proposal)?.received_at,
            "purpose": "beam.accord",
            "signatures": signatures,
            "state": self.state,
        }))
    }

    /// Verifies every envelope, replays the steps and the chain, and verifies the notary's
    /// signature. Whether that notary is the expected one is for the caller to say.
    pub fn check(&self) -> Result<(), Rejection> {
        self.check_envelopes()?;
        let accord = self.replay()?;
        agree("accordId", self.accord_id == accord.id)?;
        agree("name", self.name == proposed_name(&self.events)?)?;
        agree("state", self.state == accord.state)?;
        agree("proposer", self.proposer == accord.proposer)?;
        agree("peer", self.peer == accord.peer)?;
        agree("historyHash", self.history_hash == accord.history_hash)?;

        let (notary, text) = (read_key(&self.notary)?, self.signed_text()?);
        match Signature::from_hex(&self.signature) {
            Some(signature) if notary.verifies(text.as_bytes(), &signature) => Ok(()),
            _ => Err(Reason::SignatureInvalid.because("the notary did not sign this record")),
        }
    }

    fn check_envelopes(&self) -> Result<(), Rejection> {
        let mut keys = HashMap::new();
        let mut signatures = HashSet::new();
        for event in &self.events {
            let key = event.verify()?.key();
            if *keys.entry(event.by).or_insert(key) != key {
                return Err(Reason::KeyMismatch.because(format!("{} has two keys", event.by)));
            }
            if !signatures.insert(event.signature()?.to_hex()) {
                return Err(Reason::ReplayNonce.because("an envelope is in the record twice"));
            }
        }
        Ok(())
    }

    fn replay(&self) -> Result<Accord, Rejection> {
        let (proposal, later) = self.events.split_first().ok_or_else(no_proposal)?;
        let mut accord = Accord::propose(proposal.by, &proposal.step()?)?;
        agree("hash", proposal.hash == accord.history_hash)?;
        for (last, event) in self.events.iter().zip(later) {
            let step = event.step()?;
            accord.apply(event.succeeds.unwrap_or(event.by), &step, event.received_at)?;
            last.check_answered_by(&step)?;
            agree("hash", event.hash == accord.history_hash)?;
        }
        Ok(accord)
    }
}

fn proposed_name(events: &[Event]) -> Result<String, Rejection> {
    match events.first().ok_or_else(no_proposal)?.step()?.action {
        Action::Propose { name, .. } => Ok(name),
        _ => Err(no_proposal()),
    }
}

fn no_proposal() -> Rejection {
    Rejection::malformed("the record does not start with a proposal")
}

fn agree(field: &str, agrees: bool) -> Result<(), Rejection> {
    let disagreement = || format!("the record's {field} does not follow from its envelopes");
    agrees.then_some(()).ok_or_else(|| Rejection::malformed(disagreement()))
}
