//! Transfers of RTC, the RustChain token in which Beacon agents pay each other.

use std::{fmt, str::FromStr};

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Rejection, canonical, id::prefixed_hex};
use crate::{PublicKey, SecretKey};

/// How a card says that its agent takes RTC.
pub const PAYMENT_METHOD: &str = "rustchain_rtc";

/// Why a text is no address or amount.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RtcError {
    /// It is no address.
    #[error("an RTC address is RTC and 40 hex digits")]
    Address,
    /// It is no amount.
    #[error("an amount is a number above 0, such as 2.5")]
    Amount,
}

/// `RTC` and the first 160 bits of a key's SHA-256.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address([u8; 20]);

impl Address {
    /// The address of `key`.
    pub fn of(key: &PublicKey) -> Self {
        let digest = Sha256::digest(key.as_bytes());
        Self(std::array::from_fn(|index| digest[index]))
    }
}

impl FromStr for Address {
    type Err = RtcError;

    fn from_str(text: &str) -> Result<Self, RtcError> {
        prefixed_hex("rtc", text).map(Self).ok_or(RtcError::Address)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RTC{}", hex::encode(self.0))
    }
}

crate::serde_as_text!(Address);

/// A finite amount above zero. It is a float because that is what gets signed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Amount(f64);

impl FromStr for Amount {
    type Err = RtcError;

    fn from_str(text: &str) -> Result<Self, RtcError> {
        let amount = text.trim().parse().ok().filter(|rtc: &f64| rtc.is_finite() && *rtc > 0.0);
        amount.map(Self).ok_or(RtcError::Amount)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} RTC", self.0)
    }
}

/// A payment before it is signed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Transfer {
    /// Who is paid.
    #[serde(rename = "to_address")]
    pub to: Address,
    /// How much.
    #[serde(rename = "amount_rtc")]
    pub amount: Amount,
    /// What for, or empty.
    pub memo: String,
    /// Tells it from the payer's other transfers. By custom it is the time in Unix milliseconds.
    pub nonce: i64,
}

/// A payment as a node takes it. Its fields are posted under other names than they are signed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SignedTransfer {
    from_address: Address,
    #[serde(flatten)]
    transfer: Transfer,
    signature: String,
    public_key: String,
}

impl Transfer {
    /// What the holder of `from` signs.
    pub fn signed_text(&self, from: Address) -> Result<String, Rejection> {
        let Self { to, amount, memo, nonce } = self;
        canonical::of(
            &json!({"from": from, "to": to, "amount": amount, "memo": memo, "nonce": nonce}),
        )
    }

    /// Pays it from the address of `key`.
    pub fn sign(self, key: &SecretKey) -> Result<SignedTransfer, Rejection> {
        let from_address = Address::of(&key.public_key());
        Ok(SignedTransfer {
            from_address,
            signature: key.sign(self.signed_text(from_address)?.as_bytes()).to_hex(),
            public_key: key.public_key().to_hex(),
            transfer: self,
        })
    }
}
