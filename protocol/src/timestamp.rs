//! The time on a frame or a signed body.

use std::{fmt, str::FromStr};

use chrono::{DateTime, SecondsFormat, TimeDelta, Timelike, Utc};

use crate::FrameError;

/// How far a signed timestamp may be from the receiver's clock, either way.
pub const REPLAY_WINDOW: TimeDelta = TimeDelta::minutes(5);

/// An RFC 3339 time that remembers its spelling, since the spelling is what was signed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Timestamp {
    text: String,
    instant: DateTime<Utc>,
}

impl Timestamp {
    /// The moment that it names.
    pub fn instant(&self) -> DateTime<Utc> {
        self.instant
    }

    /// The time as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Refuses a time outside the [`REPLAY_WINDOW`] around `now`.
    pub fn check_fresh(&self, now: DateTime<Utc>) -> Result<(), FrameError> {
        let age = now - self.instant;
        if age.abs() > REPLAY_WINDOW {
            return Err(FrameError::Stale { seconds_old: age.num_seconds() });
        }
        Ok(())
    }

    /// JavaScript's `Date` reads neither a leap second nor a typographic minus in the offset.
    pub(crate) fn is_readable_by_javascript(&self) -> bool {
        self.instant.nanosecond() < 1_000_000_000 && self.text.is_ascii()
    }
}

impl From<DateTime<Utc>> for Timestamp {
    fn from(instant: DateTime<Utc>) -> Self {
        Self { text: instant.to_rfc3339_opts(SecondsFormat::Millis, true), instant }
    }
}

impl FromStr for Timestamp {
    type Err = FrameError;

    fn from_str(text: &str) -> Result<Self, FrameError> {
        let instant = DateTime::parse_from_rfc3339(text).map_err(|_| {
            FrameError::field(
                "timestamp",
                "must be RFC 3339 with a zone, like 2030-01-31T12:00:00Z",
            )
        })?;
        Ok(Self { text: text.to_owned(), instant: instant.to_utc() })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

crate::serde_as_text!(Timestamp);
