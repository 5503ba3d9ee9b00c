//! `beacon-skill`'s `agent.key`, plain or under a password.

use std::{num::NonZeroU32, str::FromStr};

use ring::{
    aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    pbkdf2,
};
use serde::{Deserialize, Serialize};

use super::BeaconId;
use crate::{PublicKey, SecretKey};

const PBKDF2_ROUNDS: NonZeroU32 = NonZeroU32::new(600_000).expect("it is not zero");

/// Why a key file could not be read. It never quotes a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyFileError {
    /// It is not JSON.
    #[error("it is not a Beacon key file: its JSON is broken at line {line}, column {column}")]
    Syntax {
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
    /// It is JSON of another shape.
    #[error("it is not a Beacon key file: {0}")]
    Format(&'static str),
    /// It is encrypted, and no password was given.
    #[error("it is encrypted and needs its password")]
    Locked,
    /// It does not decrypt.
    #[error("the password is wrong, or the file is damaged")]
    WrongPassword,
    /// Its two halves are of different keys.
    #[error("its public_key_hex does not belong to its private key")]
    Mismatch,
}

/// A private key as it is kept on disk. Serialising gives the file's JSON.
#[derive(Clone, Serialize)]
pub struct KeyFile {
    version: u8,
    agent_id: BeaconId,
    #[serde(rename = "public_key_hex", serialize_with = "as_hex")]
    public_key: PublicKey,
    encrypted: bool,
    #[serde(flatten)]
    secret: Secret,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_mnemonic: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Secret {
    Sealed {
        #[serde(with = "hex")]
        salt: Vec<u8>,
        #[serde(with = "hex")]
        nonce: [u8; 12],
        #[serde(with = "hex")]
        ciphertext: Vec<u8>,
    },
    Plain {
        #[serde(with = "hex")]
        private_key_hex: [u8; 32],
    },
}

impl KeyFile {
    /// The file for `key`, encrypted if there is a password.
    pub fn new(key: &SecretKey, password: Option<&str>) -> Self {
        let secret = match password {
            Some(password) => seal(key, password),
            None => Secret::Plain { private_key_hex: *key.seed() },
        };
        Self::of(key.public_key(), secret)
    }

    fn of(public_key: PublicKey, secret: Secret) -> Self {
        Self {
            version: 1,
            agent_id: BeaconId::of(&public_key),
            public_key,
            encrypted: matches!(secret, Secret::Sealed { .. }),
            secret,
            has_mnemonic: false,
        }
    }

    /// Notes whether a recovery phrase exists. The phrase itself is never stored.
    #[must_use]
    pub fn with_mnemonic(self, has_mnemonic: bool) -> Self {
        Self { has_mnemonic, ..self }
    }

    /// Whether a recovery phrase exists.
    pub fn has_mnemonic(&self) -> bool {
        self.has_mnemonic
    }

    /// The public half, which needs no password.
    pub fn public_key(&self) -> PublicKey {
        self.public_key
    }

    /// Whether [`KeyFile::open`] needs a password.
    pub fn is_encrypted(&self) -> bool {
        self.encrypted
    }

    /// The private key.
    pub fn open(&self, password: Option<&str>) -> Result<SecretKey, KeyFileError> {
        let key = SecretKey::from_seed(&match &self.secret {
            Secret::Plain { private_key_hex } => *private_key_hex,
            Secret::Sealed { salt, nonce, ciphertext } => {
                let cipher = cipher(password.ok_or(KeyFileError::Locked)?, salt);
                let nonce = Nonce::assume_unique_for_key(*nonce);
                let mut buffer = ciphertext.clone();
                let seed = cipher.open_in_place(nonce, Aad::empty(), &mut buffer).ok();
                seed.and_then(|seed| seed.try_into().ok()).ok_or(KeyFileError::WrongPassword)?
            }
        });
        (key.public_key() == self.public_key).then_some(key).ok_or(KeyFileError::Mismatch)
    }
}

/// Also reads `beacon-skill`'s wallet keystores, which differ only in naming an address.
impl FromStr for KeyFile {
    type Err = KeyFileError;

    fn from_str(text: &str) -> Result<Self, KeyFileError> {
        let file: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|why| KeyFileError::Syntax { line: why.line(), column: why.column() })?;
        let public_key = file["public_key_hex"]
            .as_str()
            .and_then(PublicKey::from_hex)
            .ok_or(KeyFileError::Format("public_key_hex must be a key in 64 hex digits"))?;
        let secret = Secret::deserialize(&file).map_err(|_| {
            KeyFileError::Format("it needs private_key_hex, or salt, nonce and ciphertext, in hex")
        })?;
        Ok(Self::of(public_key, secret).with_mnemonic(file["has_mnemonic"] == true))
    }
}

fn seal(key: &SecretKey, password: &str) -> Secret {
    let (salt, nonce): ([u8; 16], [u8; 12]) = rand::random();
    let mut ciphertext = key.seed().to_vec();
    cipher(password, &salt)
        .seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::empty(),
            &mut ciphertext,
        )
        .expect("32 bytes are within AES-GCM's limit");
    Secret::Sealed { salt: salt.to_vec(), nonce, ciphertext }
}

fn cipher(password: &str, salt: &[u8]) -> LessSafeKey {
    let mut key = [0; 32];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, PBKDF2_ROUNDS, salt, password.as_bytes(), &mut key);
    LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).expect("AES-256 takes 32 bytes"))
}

fn as_hex<S: serde::Serializer>(key: &PublicKey, serializer: S) -> Result<S::Ok, S::Error> {
    hex::serialize(key.as_bytes(), serializer)
}
