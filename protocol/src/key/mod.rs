//! Ed25519 keys and signatures, in every spelling that clients use.

mod check;

use std::{fmt, str::FromStr};

use base64::{
    Engine,
    display::Base64Display,
    engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT},
};
use ed25519_dalek::{
    Signer, SigningKey, VerifyingKey,
    pkcs8::{DecodePrivateKey, DecodePublicKey},
};
use hex::FromHex;

/// What precedes the 32 key bytes in an Ed25519 SubjectPublicKeyInfo (RFC 8410).
const SPKI_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// The same for PKCS #8 version 1. Version 2, which the library writes, is unreadable to the
/// published Python client.
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// Why a text is no key or signature.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// It cannot be decoded at all.
    #[error("it is not base64 or PEM")]
    Encoding,
    /// It is a key of another kind, or no key.
    #[error("it is not an Ed25519 public key; send its SPKI DER or its raw 32 bytes in base64")]
    NotPublicKey,
    /// Anyone could sign for it.
    #[error("it is a small-order point that anyone can sign for; generate a new key")]
    Weak,
    /// It is no private key of the right kind.
    #[error("it is not an Ed25519 private key in PKCS #8")]
    NotSecretKey,
    /// It has the wrong length.
    #[error("it is not the 64 bytes of an Ed25519 signature")]
    NotSignature,
}

/// An Ed25519 public key, decompressed and of large order. It displays as base64 of its SPKI.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicKey(VerifyingKey);

impl PublicKey {
    /// The raw key.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// The raw key in hex, as Beacon writes it.
    pub fn to_hex(&self) -> String {
        hex::encode(self.as_bytes())
    }

    /// The inverse of [`PublicKey::to_hex`].
    pub fn from_hex(text: &str) -> Option<Self> {
        <[u8; 32]>::from_hex(text).ok()?.as_slice().try_into().ok()
    }

    /// How the key with these raw bytes displays, without the cost of checking them.
    pub fn spell(raw: &[u8; 32]) -> impl fmt::Display {
        // The prefix is a whole number of base64 groups, so the two halves can be encoded apart.
        let base64 = |bytes| Base64Display::new(bytes, &STANDARD);
        fmt::from_fn(move |f| write!(f, "{}{}", base64(SPKI_PREFIX), base64(raw)))
    }

    /// Whether this key made `signature` over `message`, by the strict rules that leave a
    /// message no second signature to be derived.
    ///
    /// A process remembers the keys that have signed lately, in about 4 MiB, and checks their
    /// signatures faster.
    pub fn verifies(&self, message: &[u8], signature: &Signature) -> bool {
        check::holds(&self.0, message, &signature.0)
    }

    /// The same answer as [`verifies`](Self::verifies), from `verify_strict` of ed25519-dalek.
    /// That is slower, and is the unit in which benchmarks count CPU time.
    pub fn verifies_by_reference(&self, message: &[u8], signature: &Signature) -> bool {
        self.0.verify_strict(message, &signature.0).is_ok()
    }
}

/// Takes the raw 32 bytes or SPKI DER.
impl TryFrom<&[u8]> for PublicKey {
    type Error = KeyError;

    fn try_from(bytes: &[u8]) -> Result<Self, KeyError> {
        let key = match bytes.try_into() {
            Ok(raw) => VerifyingKey::from_bytes(raw).ok(),
            Err(_) => VerifyingKey::from_public_key_der(bytes).ok(),
        };
        match key.ok_or(KeyError::NotPublicKey)? {
            key if key.is_weak() => Err(KeyError::Weak),
            key => Ok(Self(key)),
        }
    }
}

impl TryFrom<Vec<u8>> for PublicKey {
    type Error = KeyError;

    fn try_from(bytes: Vec<u8>) -> Result<Self, KeyError> {
        bytes.as_slice().try_into()
    }
}

impl FromStr for PublicKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        decode(text)?.try_into()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::spell(self.as_bytes()).fmt(f)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

crate::serde_as_text!(PublicKey);

/// An Ed25519 private key. It has no `Display`, and its `Debug` shows the public half only.
#[derive(Clone)]
pub struct SecretKey(SigningKey);

impl SecretKey {
    /// A new key from a cryptographically secure generator.
    pub fn generate() -> Self {
        Self::from_seed(&rand::random())
    }

    /// The key with these 32 secret bytes.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    /// The 32 secret bytes.
    pub fn seed(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// The public half.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    /// Signs `message`.
    pub fn sign(&self, message: &[u8]) -> Signature {
        Signature(self.0.sign(message))
    }

    /// Base64 of the key in PKCS #8, as identity files hold it.
    pub fn to_pkcs8_base64(&self) -> String {
        STANDARD.encode([PKCS8_PREFIX, self.seed()].concat())
    }
}

impl FromStr for SecretKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        SigningKey::from_pkcs8_der(&decode(text)?).map(Self).map_err(|_| KeyError::NotSecretKey)
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey(for {})", self.public_key())
    }
}

/// An Ed25519 signature. It displays as standard base64.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signature(ed25519_dalek::Signature);

impl Signature {
    /// The signature in hex, as Beacon writes it.
    pub fn to_hex(&self) -> String {
        hex::encode(self.0.to_bytes())
    }

    /// The inverse of [`Signature::to_hex`].
    pub fn from_hex(text: &str) -> Option<Self> {
        Some(Self(ed25519_dalek::Signature::from_bytes(&FromHex::from_hex(text).ok()?)))
    }
}

impl FromStr for Signature {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let signature = ed25519_dalek::Signature::from_slice(&decode(text)?);
        signature.map(Self).map_err(|_| KeyError::NotSignature)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Base64Display::new(&self.0.to_bytes(), &STANDARD).fmt(f)
    }
}

crate::serde_as_text!(Signature);

/// Reads base64 in either alphabet, padded or not, bare or between PEM's marker lines.
fn decode(text: &str) -> Result<Vec<u8>, KeyError> {
    let armoured = text.trim_start().starts_with("-----BEGIN");
    let body = if armoured { text.split("-----").nth(2).unwrap_or_default() } else { text };
    let standard: Vec<u8> = body
        .bytes()
        .filter(|byte| !byte.is_ascii_whitespace())
        .map(|byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        })
        .collect();
    STANDARD_PAD_INDIFFERENT.decode(standard).map_err(|_| KeyError::Encoding)
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;

    use super::*;

    #[test]
    fn every_spelling_means_the_same_key() {
        let key = SecretKey::from_seed(&[7; 32]).public_key();
        for text in [
            key.to_string(),
            format!(" {key}\n"),
            STANDARD.encode(key.as_bytes()),
            URL_SAFE_NO_PAD.encode([SPKI_PREFIX, key.as_bytes()].concat()),
            format!("-----BEGIN PUBLIC KEY-----\r\n{key}\r\n-----END PUBLIC KEY-----\r\n"),
        ] {
            assert_eq!(text.parse(), Ok(key), "{text}");
        }
    }

    #[test]
    fn weak_foreign_and_private_keys_are_refused() {
        let mut neutral_point = [0; 32];
        neutral_point[0] = 1;
        assert_eq!(STANDARD.encode(neutral_point).parse::<PublicKey>(), Err(KeyError::Weak));

        let secret = SecretKey::generate();
        let x25519 = secret.public_key().to_string().replacen("K2Vw", "K2Vu", 1);
        assert_eq!(x25519.parse::<PublicKey>(), Err(KeyError::NotPublicKey));
        assert_eq!(secret.to_pkcs8_base64().parse::<PublicKey>(), Err(KeyError::NotPublicKey));
    }

    #[test]
    fn a_secret_key_survives_export() {
        let key = SecretKey::generate();
        assert_eq!(key.to_pkcs8_base64().parse::<SecretKey>().unwrap().seed(), key.seed());
    }
}
