//! An envelope that has been read but not checked.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::{BeaconId, Reason, Rejection, VerifiedEnvelope, canonical, fields::Fields};
use crate::{Json, PublicKey, Signature};

/// `beacon-skill`'s decoder adds this key, and its sender lets it onto the wire unsigned.
pub(super) const DECODER_MARK: &str = "_beacon_version";

/// One JSON object within the limits. Nothing that it says is vouched for. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Envelope {
    json: Arc<str>,
    kind: Arc<str>,
    nonce: Arc<str>,
    claimed_id: Option<BeaconId>,
    signed: bool,
}

impl Envelope {
    /// Reads one bare JSON object.
    pub fn parse(text: &str) -> Result<Self, Rejection> {
        Self::read(&Json::parse(text)?)
    }

    pub(super) fn read(object: &Json<'_>) -> Result<Self, Rejection> {
        let json = canonical::bounded(object, &[DECODER_MARK])?;
        let fields = Fields(object);
        let nonce = match object.get("nonce").map(|nonce| nonce.raw().parse::<u64>()) {
            Some(Ok(number)) => number.to_string(),
            _ => fields.text("nonce")?,
        };
        Ok(Self {
            json: json.into(),
            kind: fields.text("kind")?.into(),
            nonce: nonce.into(),
            claimed_id: fields.text("agent_id")?.parse().ok(),
            signed: fields.filled("sig")?.is_some(),
        })
    }

    /// Free text such as `hello`, or empty.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The nonce, or empty.
    pub fn nonce(&self) -> &str {
        &self.nonce
    }

    /// Who it says it is from. Use it to look up a key for [`Envelope::verify`].
    pub fn claimed_id(&self) -> Option<BeaconId> {
        self.claimed_id
    }

    /// The envelope as canonical JSON, with its signature.
    pub fn as_json(&self) -> &str {
        &self.json
    }

    /// The same, for embedding in other JSON.
    pub fn to_raw_value(&self) -> Box<RawValue> {
        RawValue::from_string(self.json.to_string()).expect("the canonical form is JSON")
    }

    /// The envelope under its header, ready to be put in any text.
    pub fn frame(&self) -> String {
        let version = if self.signed { 2 } else { 1 };
        format!("[BEACON v{version}]\n{}", self.json)
    }

    /// Checks the signature with the embedded key, or else with `known_key`.
    pub fn verify(&self, known_key: Option<&PublicKey>) -> Result<VerifiedEnvelope, Rejection> {
        if !self.signed {
            return Err(Reason::LegacyUnsigned.because("the envelope has no signature"));
        }
        let object = Json::parse(&self.json)?;
        let fields = Fields(&object);
        let key = match fields.filled("pubkey")? {
            Some(embedded) => read_key(&embedded)?,
            None => *known_key.ok_or_else(|| {
                Reason::SignatureUnverifiable.because("there is no pubkey, and no key is known")
            })?,
        };
        check_signature(&object, "sig", &key)?;
        Ok(VerifiedEnvelope::new(self.clone(), key, fields.filled("to")?))
    }
}

pub(super) fn read_key(hex: &str) -> Result<PublicKey, Rejection> {
    PublicKey::from_hex(hex).ok_or_else(|| {
        Reason::SignatureInvalid.because("the key is not a usable Ed25519 key in 64 hex digits")
    })
}

/// Checks that the member `name` is `key`'s signature over the others, and that any `agent_id`
/// is that of `key`.
pub(super) fn check_signature(
    object: &Json<'_>,
    name: &str,
    key: &PublicKey,
) -> Result<(), Rejection> {
    let fields = Fields(object);
    let id = BeaconId::of(key);
    if fields.filled("agent_id")?.is_some_and(|claimed| claimed != id.to_string()) {
        let detail = format!("agent_id is not {id}, the ID of the key");
        return Err(Reason::SignatureInvalid.because(detail));
    }
    let signed = canonical::without(object, &[name]);
    match Signature::from_hex(&fields.text(name)?) {
        Some(signature) if key.verifies(signed.as_bytes(), &signature) => Ok(()),
        _ => Err(Reason::SignatureInvalid.because("the signature does not match the content")),
    }
}
