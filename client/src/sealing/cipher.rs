//! HPKE (RFC 9180) in base mode, with X25519, HKDF-SHA256 and AES-256-GCM.

use std::fmt;

use base64::{Engine, engine::general_purpose::STANDARD};
use hpke::{
    Deserializable, Kem, OpModeR, OpModeS, Serializable, aead::AesGcm256, kdf::HkdfSha256,
    kem::X25519HkdfSha256 as X25519,
};
use serde::{Deserialize, Serialize};

use crate::Result;

const KEY_BYTES: usize = 32;

/// A key of any kind, which JSON spells in base64 and `Debug` leaves out.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct KeyBytes(pub [u8; KEY_BYTES]);

impl From<KeyBytes> for String {
    fn from(key: KeyBytes) -> Self {
        STANDARD.encode(key.0)
    }
}

impl TryFrom<String> for KeyBytes {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = STANDARD.decode(text).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or("a key is 32 bytes in base64")
    }
}

impl fmt::Debug for KeyBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// The public half of an encryption key. It is shown in base64.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealingKey(pub(super) KeyBytes);

impl SealingKey {
    /// The encapsulated key and the ciphertext, in base64. They open only with the same `info`.
    pub fn seal(&self, info: &[u8], plaintext: &[u8]) -> Result<String> {
        let sealed = Deserializable::from_bytes(&self.0.0).and_then(|key| {
            let mode = OpModeS::Base;
            hpke::single_shot_seal::<AesGcm256, HkdfSha256, X25519>(
                &mode,
                &key,
                info,
                plaintext,
                &[],
            )
        });
        let (encapsulated, ciphertext) = sealed
            .map_err(|why| super::failed(format!("nothing can be sealed to {self}: {why}")))?;
        Ok(STANDARD.encode([encapsulated.to_bytes().as_slice(), &ciphertext].concat()))
    }
}

impl fmt::Display for SealingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from(self.0))
    }
}

impl fmt::Debug for SealingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SealingKey({self})")
    }
}

/// The private half of an encryption key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpeningKey(pub(super) KeyBytes);

impl OpeningKey {
    /// A new random key.
    pub fn generate() -> Self {
        Self(KeyBytes(rand::random()))
    }

    /// The half that others seal to.
    pub fn sealing_key(&self) -> SealingKey {
        SealingKey(KeyBytes(X25519::sk_to_pk(&self.private_key()).to_bytes().into()))
    }

    /// What [`SealingKey::seal`] was given, if `sealed` is unchanged and meant for this key and `info`.
    pub fn open(&self, info: &[u8], sealed: &str) -> Option<Vec<u8>> {
        self.open_bytes(info, &STANDARD.decode(sealed).ok()?, &[])
    }

    /// Our formats have no `associated` data, and the RFC's test vectors do.
    pub(super) fn open_bytes(
        &self,
        info: &[u8],
        sealed: &[u8],
        associated: &[u8],
    ) -> Option<Vec<u8>> {
        let (encapsulated, ciphertext) = sealed.split_at_checked(KEY_BYTES)?;
        let opened = hpke::single_shot_open::<AesGcm256, HkdfSha256, X25519>(
            &OpModeR::Base,
            &self.private_key(),
            &Deserializable::from_bytes(encapsulated).ok()?,
            info,
            ciphertext,
            associated,
        );
        opened.ok()
    }

    fn private_key(&self) -> <X25519 as Kem>::PrivateKey {
        Deserializable::from_bytes(&self.0.0).expect("any 32 bytes are an X25519 key")
    }
}
