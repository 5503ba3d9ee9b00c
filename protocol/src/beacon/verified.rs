//! An envelope whose signature is right, and what it says.

use chrono::{DateTime, TimeDelta, Utc};

use super::{
    AccordStep, BeaconId, Envelope, Heartbeat, Mayday, MaydayOffer, Reason, Rejection,
    fields::Fields,
};
use crate::{Json, PublicKey};

/// How old an envelope may be, and so how long its nonce must be remembered after its `ts`.
pub const MAX_AGE: TimeDelta = TimeDelta::seconds(900);

/// How far ahead of the receiver's clock an envelope may be.
pub const MAX_LEAD: TimeDelta = TimeDelta::seconds(120);

const MAX_NONCE_BYTES: usize = 128;

/// An envelope that [`VerifiedEnvelope::key`] signed. It may still be stale or a replay.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifiedEnvelope {
    envelope: Envelope,
    key: PublicKey,
    to: Option<String>,
}

/// What a receiver remembers of a fresh envelope in order to refuse a replay.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stamp {
    /// Trimmed, and 1 to 128 bytes long.
    pub nonce: String,
    /// When it was signed, to the second.
    pub ts: DateTime<Utc>,
}

/// The content of an envelope, for the kinds that have a meaning here.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Message {
    /// Kind `heartbeat`.
    Heartbeat(Heartbeat),
    /// Kind `accord`.
    Accord(AccordStep),
    /// Kind `mayday`.
    Mayday(Mayday),
    /// Kind `mayday_offer`.
    MaydayOffer(MaydayOffer),
    /// Any other kind.
    Other,
}

impl VerifiedEnvelope {
    pub(super) fn new(envelope: Envelope, key: PublicKey, to: Option<String>) -> Self {
        Self { envelope, key, to }
    }

    /// The key that signed it.
    pub fn key(&self) -> PublicKey {
        self.key
    }

    /// The ID of that key.
    pub fn sender(&self) -> BeaconId {
        BeaconId::of(&self.key)
    }

    /// Free text such as `hello`, or empty.
    pub fn kind(&self) -> &str {
        self.envelope.kind()
    }

    /// The nonce, or empty.
    pub fn nonce(&self) -> &str {
        self.envelope.nonce()
    }

    /// Whom it is for, unless that is left empty: an ID, a URL or `udp:HOST:PORT`.
    pub fn to(&self) -> Option<&str> {
        self.to.as_deref()
    }

    /// The top-level string called `name`, unless it is empty or has a NUL or a lone surrogate.
    pub fn field(&self, name: &str) -> Option<String> {
        Fields(&Json::parse(self.as_json()).ok()?).filled(name).ok()?
    }

    /// The envelope as canonical JSON, which verifies again anywhere.
    pub fn as_json(&self) -> &str {
        self.envelope.as_json()
    }

    /// Checks that it has a nonce and was signed about `now`.
    pub fn check_freshness(&self, now: DateTime<Utc>) -> Result<Stamp, Rejection> {
        let nonce = self.nonce().trim();
        if nonce.is_empty() {
            return Err(Reason::MissingNonce.because("a signed envelope needs a nonce"));
        }
        if nonce.len() > MAX_NONCE_BYTES {
            let detail = format!("nonce may have {MAX_NONCE_BYTES} bytes at most");
            return Err(Rejection::malformed(detail));
        }
        let ts = self
            .unix_seconds()
            .ok_or_else(|| Reason::MissingTs.because("ts must be a time in Unix seconds"))?;
        let age = now.timestamp().saturating_sub(ts);
        let (max_age, max_lead) = (MAX_AGE.num_seconds(), MAX_LEAD.num_seconds());
        if age > max_age {
            return Err(Reason::StaleTs.because(format!("ts is more than {max_age} s old")));
        }
        match DateTime::from_timestamp_secs(ts) {
            Some(ts) if age >= -max_lead => Ok(Stamp { nonce: nonce.to_owned(), ts }),
            _ => Err(Reason::FutureTs.because(format!("ts is more than {max_lead} s ahead"))),
        }
    }

    /// Like `beacon-skill`, takes a float or a numeric string and drops the fraction.
    fn unix_seconds(&self) -> Option<i64> {
        let object = Json::parse(self.as_json()).ok()?;
        let ts = object.get("ts")?;
        let seconds: f64 = ts.as_str().unwrap_or(ts.raw().into()).trim().parse().ok()?;
        seconds.is_finite().then_some(seconds as i64)
    }

    /// Reads the fields of its kind.
    pub fn message(&self) -> Result<Message, Rejection> {
        let object = Json::parse(self.as_json())?;
        let fields = Fields(&object);
        match self.kind() {
            Heartbeat::KIND => Heartbeat::read(fields).map(Message::Heartbeat),
            AccordStep::KIND => AccordStep::read(fields).map(Message::Accord),
            Mayday::KIND => Mayday::read(fields).map(Message::Mayday),
            MaydayOffer::KIND => MaydayOffer::read(fields).map(Message::MaydayOffer),
            _ => Ok(Message::Other),
        }
    }
}
