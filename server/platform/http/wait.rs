//! The `wait` of a long poll.

use std::time::Duration;

use serde::Deserialize;

/// How long a request may be held open.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub struct Wait(pub Duration);

impl TryFrom<f64> for Wait {
    type Error = &'static str;

    /// Cut to less than the minute after which proxies give up.
    fn try_from(seconds: f64) -> Result<Self, &'static str> {
        let wait = (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(55.0).abs()));
        wait.map(Self).ok_or("expected a number of seconds from 0 up")
    }
}
