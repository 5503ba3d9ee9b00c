//! What several commands read, taken as people really write and save it.

use std::{
    io::{self, Read},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use beam_client::MAX_MESSAGE_BYTES;
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use clap::Args;
use serde_json::value::RawValue;

/// Far more than a frame can carry, even indented and in UTF-16.
const MAX_INPUT_BYTES: usize = 16 * MAX_MESSAGE_BYTES;

#[derive(Args)]
pub struct Paging {
    /// Continue where the page before ended
    #[arg(long, allow_hyphen_values = true)]
    pub cursor: Option<String>,
}

/// Like [`read_whole_text`], without the blank space around it.
pub fn read_text(source: impl Read) -> Result<String> {
    Ok(read_whole_text(source)?.trim().to_owned())
}

/// Reads UTF-8, or whatever a byte order mark says, such as the UTF-16 that PowerShell's `>` writes.
pub fn read_whole_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_INPUT_BYTES, "it has more than {MAX_INPUT_BYTES} bytes");
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed, "it is not text in {}", encoding.name());
    Ok(text.into_owned())
}

/// The JSON object in `argument`, or on stdin if that is `-`. Its numbers stay as written.
pub fn payload(argument: &str) -> Result<Box<RawValue>> {
    const EXAMPLE: &str = r#"the payload must be a JSON object, such as '{"text":"hello"}'"#;
    let text = match argument {
        "-" => read_text(io::stdin()).context("cannot read the payload from stdin")?,
        _ => tidy(argument).to_owned(),
    };
    ensure!(text.starts_with('{'), EXAMPLE);
    RawValue::from_string(text).context(EXAMPLE)
}

pub fn tidy(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

/// A bare number of seconds, or a span such as `5m`.
pub fn span(text: &str) -> Result<Duration> {
    const LONGEST: Duration = Duration::from_secs(366 * 86_400);
    let span = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text.trim())?,
    };
    ensure!(span <= LONGEST, "a year is the longest");
    Ok(span)
}

/// A span ago, a date in UTC, or a time in RFC 3339.
pub fn moment(text: &str) -> Result<DateTime<Utc>> {
    let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
    let stated = text.trim().parse().or_else(|_| text.trim().parse().map(midnight));
    stated.or_else(|_| span(text).map(|span| Utc::now() - span)).ok().context(
        "expected a span of up to a year such as 2h, a date such as 2026-03-01, or a time such as 2026-03-01T09:30:00Z",
    )
}

/// For a flag whose text may begin with a hyphen, as a list does. A lone flag is no such text.
pub fn prose(text: &str) -> Result<String> {
    let is_flag = text.starts_with("--") && !text.contains(char::is_whitespace);
    ensure!(!is_flag, "that looks like a flag, so the text is missing");
    Ok(text.to_owned())
}
