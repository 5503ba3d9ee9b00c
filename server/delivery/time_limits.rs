//! How long an intent may wait for its answer, and when a worker's lease has run out.

use std::time::Duration;

use chrono::{DateTime, Utc};

use crate::platform::{
    Platform,
    config::Config,
    error::{Refusal, Result},
};

/// The time that workers get to return to a node that has started, or has its database back.
const LEASE_GRACE: Duration = Duration::from_secs(15);

pub fn for_live(config: &Config, timeout: Option<Duration>) -> Result<Duration> {
    let cure = "ask for less, queue it as mail, or have the operator raise BEAM_MAX_INTENT_TIMEOUT";
    let checked = |timeout| check(timeout, config.longest_intent_timeout(), "a live intent", cure);
    timeout.map_or(Ok(config.intent_timeout), checked)
}

pub fn for_mail(config: &Config, timeout: Option<Duration>) -> Result<Duration> {
    let cure = "ask for less, or have the operator raise BEAM_MAIL_LIFETIME";
    let checked = |timeout| check(timeout, config.mail_lifetime, "mail", cure);
    timeout.map_or(Ok(config.mail_lifetime), checked)
}

fn check(timeout: Duration, longest: Duration, what: &str, cure: &str) -> Result<Duration> {
    if timeout.is_zero() || timeout > longest {
        let longest = longest.as_secs_f64();
        return Err(Refusal::invalid(format_args!(
            "the `timeout` of {what} is above 0 and up to {longest} seconds: {cure}"
        )));
    }
    // In whole milliseconds, so that a deadline reads the same before and after it is stored.
    Ok(Duration::from_millis(timeout.as_nanos().div_ceil(1_000_000) as u64))
}

/// No lease runs out before this time, which is long past on a node that has been up for a while.
pub fn end_of_lease_grace(platform: &Platform) -> DateTime<Utc> {
    let end = platform.db.joined_at() + LEASE_GRACE;
    let remaining = end.checked_duration_since(platform.clock.instant());
    remaining.map_or(DateTime::UNIX_EPOCH, |remaining| platform.clock.now() + remaining)
}
