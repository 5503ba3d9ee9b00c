//! W3C Trace Context, by which the traces of a sender and a recipient join up.

use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Serialize};

const LENGTH: usize = 55;
const VERSION: Range<usize> = 0..2;
const TRACE_ID: Range<usize> = 3..35;
const PARENT_ID: Range<usize> = 36..52;
const FLAGS: Range<usize> = 53..55;

/// A `traceparent`. It travels beside a frame, so no signature covers it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TraceParent([u8; LENGTH]);

/// The text is no `traceparent`. The standard has a receiver go on as if there were none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a traceparent looks like 00-<32 hex digits>-<16 hex digits>-01")]
#[non_exhaustive]
pub struct TraceParentError;

impl TraceParent {
    /// Its name as a header, and as a field beside a frame.
    pub const NAME: &str = "traceparent";

    /// Its text, in version `00`.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl FromStr for TraceParent {
    type Err = TraceParentError;

    /// Of a later version, it keeps the fields that version `00` has.
    fn from_str(text: &str) -> Result<Self, TraceParentError> {
        let (&(mut known), rest) =
            text.trim().as_bytes().split_first_chunk::<LENGTH>().ok_or(TraceParentError)?;
        let is_hex = |field: Range<usize>| {
            known[field].iter().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
        };
        let is_zero = |field: Range<usize>| known[field].iter().all(|&digit| digit == b'0');
        let is_valid = [VERSION, TRACE_ID, PARENT_ID, FLAGS].into_iter().all(is_hex)
            && [VERSION, TRACE_ID, PARENT_ID].into_iter().all(|field| known[field.end] == b'-')
            && !is_zero(TRACE_ID)
            && !is_zero(PARENT_ID)
            && known[VERSION] != *b"ff"
            && (rest.is_empty() || !is_zero(VERSION) && rest.starts_with(b"-"));
        known[VERSION].fill(b'0');
        is_valid.then_some(Self(known)).ok_or(TraceParentError)
    }
}

impl TryFrom<String> for TraceParent {
    type Error = TraceParentError;

    fn try_from(text: String) -> Result<Self, TraceParentError> {
        text.parse()
    }
}

impl From<TraceParent> for String {
    fn from(traceparent: TraceParent) -> Self {
        traceparent.as_str().to_owned()
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TraceParent").field(&self.as_str()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALID: &str = "00-5e0c63257de34c92bf9efcd03927272e-1d2f6a3b9c4e5f70-01";

    #[test]
    fn a_later_version_is_cut_to_the_first() {
        for text in [format!(" {VALID}\t"), format!("cc{}-more", &VALID[2..])] {
            assert_eq!(text.parse::<TraceParent>().unwrap().as_str(), VALID);
        }
    }

    #[test]
    fn what_the_standard_calls_invalid_is_refused() {
        for text in [
            VALID[1..].to_owned(),
            VALID.to_uppercase(),
            VALID.replace('-', "_"),
            VALID.replace("01", "\"\""),
            VALID.replace(&VALID[TRACE_ID], &"0".repeat(32)),
            VALID.replace(&VALID[PARENT_ID], &"0".repeat(16)),
            format!("{VALID}-more"),
            format!("ff{}", &VALID[2..]),
            format!("cc{}more", &VALID[2..]),
        ] {
            assert_eq!(text.parse::<TraceParent>(), Err(TraceParentError), "{text}");
        }
    }
}
