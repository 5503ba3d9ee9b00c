//! `bcn_` IDs, which are derived from a key.

use std::{fmt, str::FromStr};

use hex::FromHex;
use sha2::{Digest, Sha256};

use crate::{BeamId, PublicKey};

/// Why a text is no Beacon ID.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a Beacon ID is bcn_ and 12 hex digits")]
pub struct BeaconIdError;

/// `bcn_` and the first 48 bits of a key's SHA-256. That is short enough for two keys to share
/// one, so whoever keeps records pins the whole key.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BeaconId([u8; 6]);

impl BeaconId {
    /// The organisation under which a directory registers Beacon agents.
    pub const ORG: &str = "beacon";

    /// The ID of `key`.
    pub fn of(key: &PublicKey) -> Self {
        let digest = Sha256::digest(key.as_bytes());
        Self(std::array::from_fn(|index| digest[index]))
    }

    /// Its address in a directory: `bcn_…@beacon.beam.directory`.
    pub fn beam_id(&self) -> BeamId {
        let address = format!("{self}@{}.beam.directory", Self::ORG);
        address.parse().expect("hex digits and an underscore make a valid agent name")
    }

    /// The inverse of [`BeaconId::beam_id`].
    pub fn from_beam_id(id: &BeamId) -> Option<Self> {
        id.agent().parse().ok().filter(|_| id.org() == Some(Self::ORG))
    }
}

impl FromStr for BeaconId {
    type Err = BeaconIdError;

    fn from_str(text: &str) -> Result<Self, BeaconIdError> {
        prefixed_hex("bcn_", text).map(Self).ok_or(BeaconIdError)
    }
}

impl TryFrom<String> for BeaconId {
    type Error = BeaconIdError;

    fn try_from(text: String) -> Result<Self, BeaconIdError> {
        text.parse()
    }
}

impl fmt::Display for BeaconId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("bcn_{}", hex::encode(self.0)))
    }
}

impl fmt::Debug for BeaconId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::serde_as_text!(BeaconId);

/// The bytes of a name made of a lower-case prefix and hex digits, trimmed and in any case.
pub(super) fn prefixed_hex<Bytes: FromHex>(prefix: &str, text: &str) -> Option<Bytes> {
    Bytes::from_hex(text.trim().to_ascii_lowercase().strip_prefix(prefix)?).ok()
}
