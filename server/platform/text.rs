//! Texts and numbers that can only hold what may be stored.

use std::time::Duration;

use base64::{
    DecodeError, Engine,
    engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD},
};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, Utc};
use serde::{Deserialize, Deserializer};
use url::Url;

/// At most `MAX` characters, and no NUL, which Postgres cannot hold.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const MAX: usize>(String);

impl<const MAX: usize> Text<MAX> {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn trimmed(&self) -> &str {
        self.0.trim()
    }

    pub fn into_trimmed(self) -> Self {
        Self(self.trimmed().to_owned())
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl<const MAX: usize> TryFrom<String> for Text<MAX> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.chars().count() {
            _ if text.contains('\0') => Err("the NUL character is not allowed".to_owned()),
            length if length > MAX => Err(format!("{length} characters, and {MAX} are allowed")),
            _ => Ok(Self(text)),
        }
    }
}

/// An http or https URL, as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Text<2000>")]
pub struct WebUrl {
    pub text: String,
    pub url: Url,
}

impl TryFrom<Text<2000>> for WebUrl {
    type Error = &'static str;

    fn try_from(text: Text<2000>) -> Result<Self, &'static str> {
        let text = text.0.trim().to_owned();
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Self { url: url.ok_or("expected a URL that starts with http:// or https://")?, text })
    }
}

/// A trust score to compare with: 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Score(pub f64);

impl TryFrom<f64> for Score {
    type Error = &'static str;

    fn try_from(score: f64) -> Result<Self, &'static str> {
        (0.0..=1.0).contains(&score).then_some(Self(score)).ok_or("expected a number from 0 to 1")
    }
}

/// A lifetime given in hours: above zero, and ten years at most.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Hours(pub TimeDelta);

impl TryFrom<f64> for Hours {
    type Error = &'static str;

    fn try_from(hours: f64) -> Result<Self, &'static str> {
        if !(hours > 0.0 && hours <= 87_600.0) {
            return Err("expected a number of hours above 0 and up to 87600");
        }
        Ok(Self(TimeDelta::milliseconds((hours * 3_600_000.0).ceil() as i64)))
    }
}

/// A length of time in a query string. Whoever takes one has a limit of its own.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Seconds(pub Duration);

impl TryFrom<String> for Seconds {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0);
        let span = seconds.map(|it| Duration::try_from_secs_f64(it).unwrap_or(Duration::MAX));
        span.map(Self).ok_or("expected a number of seconds above 0")
    }
}

/// A time in a query string: RFC 3339, or a date for the start of that day in UTC.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Moment(pub DateTime<Utc>);

impl TryFrom<String> for Moment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let text = text.trim();
        // An offset's plus sign that was not escaped arrives as a space.
        let with_plus = text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
        let in_utc = format!("{text}Z");
        let mut spellings = [text, &in_utc].into_iter().chain(with_plus.as_deref());
        let time = spellings.find_map(|text| DateTime::parse_from_rfc3339(text).ok());
        let midnight = || {
            NaiveDate::parse_from_str(text, "%F")
                .ok()
                .map(|day| day.and_time(NaiveTime::MIN).and_utc())
        };
        let moment = time.map(|time| time.to_utc()).or_else(midnight);
        moment
            .filter(|moment| (0..=9999).contains(&moment.year()))
            .map(Self)
            .ok_or("expected a time such as 2026-03-01T09:30:00Z, or a date")
    }
}

/// Takes either alphabet, padded or not, and with the line breaks that tools such as `base64` add.
pub fn decode_base64(mut text: String) -> Result<Vec<u8>, DecodeError> {
    text.retain(|character| !character.is_ascii_whitespace());
    let alphabet = if text.contains(['-', '_']) { URL_SAFE_NO_PAD } else { STANDARD_NO_PAD };
    alphabet.decode(text.trim_end_matches('='))
}

/// A yes or no in a query string, as shells, Python and JavaScript spell it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Flag(pub bool);

impl TryFrom<String> for Flag {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        match text.trim().to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(Self(true)),
            "false" | "0" => Ok(Self(false)),
            _ => Err("expected true or false"),
        }
    }
}

/// For `deserialize_with`: tells a field that is `null`, `Some(None)`, from one left out.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
