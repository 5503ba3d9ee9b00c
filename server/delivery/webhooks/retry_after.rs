//! A receiver's `Retry-After`.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::{HeaderMap, RETRY_AFTER};

/// So that one wrong header cannot hold mail back until it expires.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, Copy)]
pub enum RetryAfter {
    Span(Duration),
    Date(DateTime<Utc>),
}

impl RetryAfter {
    pub(super) fn of(headers: &HeaderMap) -> Option<Self> {
        let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok().map(Self::Span),
            Err(_) => httpdate::parse_http_date(text).ok().map(|date| Self::Date(date.into())),
        }
    }

    /// `None` if the time has come already.
    pub(super) fn pause(self, now: DateTime<Utc>) -> Option<Duration> {
        let pause = match self {
            Self::Span(span) => span,
            Self::Date(date) => (date - now).to_std().ok()?,
        };
        (!pause.is_zero()).then(|| pause.min(LONGEST_PAUSE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_seconds_or_a_date_and_a_day_at_most() {
        let now = "2026-01-01T12:00:00Z".parse().unwrap();
        for (text, seconds) in [
            ("120", Some(120)),
            ("Thu, 01 Jan 2026 12:05:00 GMT", Some(300)),
            ("Thursday, 01-Jan-26 12:05:00 GMT", Some(300)),
            ("99999999999", Some(86_400)),
            ("Thu, 01 Jan 2026 11:00:00 GMT", None),
            ("0", None),
            ("-1", None),
            ("NaN", None),
            ("soon", None),
        ] {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
            let pause = RetryAfter::of(&headers).and_then(|header| header.pause(now));
            assert_eq!(pause, seconds.map(Duration::from_secs), "{text}");
        }
    }
}
