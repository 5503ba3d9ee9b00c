//! A request that proves itself: an object with `beamId`, `timestamp` and `signature`.

use crate::{
    BeamId, Fingerprint, FrameError, Json, PublicKey, Signature, Timestamp, frame::Fields,
    signing::verify_sorted,
};

/// A signed body that has been read but not yet verified. [`sign_sorted`](crate::sign_sorted)
/// makes one.
#[derive(Debug)]
#[non_exhaustive]
pub struct SignedBody<'a> {
    /// Who claims to have signed it.
    pub beam_id: BeamId,
    /// When.
    pub timestamp: Timestamp,
    /// The only directory that may accept it, if it names one.
    pub audience: Option<PublicKey>,
    signature: Signature,
    json: &'a Json<'a>,
}

impl<'a> SignedBody<'a> {
    /// Reads the fields that every signed body has.
    pub fn read(json: &'a Json<'a>) -> Result<Self, FrameError> {
        let fields = Fields::of(json)?;
        let id_field = if json.get("beam_id").is_some() { "beam_id" } else { "beamId" };
        Ok(Self {
            beam_id: fields.parsed(id_field)?,
            timestamp: fields.text("timestamp")?.parse()?,
            audience: fields.optional("audience")?,
            signature: fields.optional("signature")?.ok_or(FrameError::Unsigned)?,
            json,
        })
    }

    /// Checks the signature. The fingerprint lets a receiver accept each signed text once.
    pub fn verify(&self, key: &PublicKey) -> Result<Fingerprint, FrameError> {
        verify_sorted(self.json, &self.signature, key).map(|text| Fingerprint::of(&text))
    }

    /// The very text that `key` signed, and the signature: all that anyone needs to check it.
    pub fn signed_text(&self, key: &PublicKey) -> Result<(String, Signature), FrameError> {
        verify_sorted(self.json, &self.signature, key).map(|text| (text, self.signature))
    }
}
