//! The arithmetic of trust. The base and the domain's weight are added in the `agents` table.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

pub const DOMAIN_WEIGHT: f64 = 0.35;
pub const UPTIME_WEIGHT: f64 = 0.30;
pub const SIGNATURES_WEIGHT: f64 = 0.25;

pub const WINDOW_DAYS: i32 = 30;
pub const SLOTS_PER_DAY: i32 = 288;
const SLOT_SECONDS: i64 = 300;

/// The 97.5th percentile of the normal distribution: a 95% interval.
const Z: f64 = 1.959_964;

/// Five minutes, counted from 1970. However many beats fall in one, it counts once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UptimeSlot(i32);

impl UptimeSlot {
    pub fn at(moment: DateTime<Utc>) -> Self {
        Self((moment.timestamp() / SLOT_SECONDS) as i32)
    }

    /// The UTC day, counted from 1970.
    pub fn day(self) -> i32 {
        self.0 / SLOTS_PER_DAY
    }

    pub fn within_day(self) -> i32 {
        self.0 % SLOTS_PER_DAY
    }

    /// The first slot of the window that ends with this one.
    pub fn window_start(self) -> Self {
        Self(self.0 + 1 - WINDOW_DAYS * SLOTS_PER_DAY)
    }
}

pub fn date_of(day: i32) -> NaiveDate {
    (DateTime::UNIX_EPOCH + TimeDelta::days(day.into())).date_naive()
}

/// What an agent has earned, and from what.
#[derive(Debug, Clone, Copy, Default, sqlx::FromRow)]
pub struct EarnedTrust {
    pub uptime: f64,
    pub succeeded: i64,
    pub failed: i64,
}

impl EarnedTrust {
    pub fn new(slots: i64, succeeded: i64, failed: i64, age: TimeDelta) -> Self {
        let span = age.clamp(TimeDelta::days(1), TimeDelta::days(WINDOW_DAYS.into()));
        let uptime = (slots as f64 / (span.num_seconds() / SLOT_SECONDS) as f64).min(1.0);
        Self { uptime, succeeded, failed }
    }

    /// The lower bound of Wilson's interval for the success rate, so that three good signatures
    /// are worth less than three hundred.
    pub fn signatures(&self) -> f64 {
        if self.succeeded == 0 {
            return 0.0;
        }
        let (good, bad) = (self.succeeded as f64, self.failed as f64);
        let spread = Z * (good * bad / (good + bad) + Z * Z / 4.0).sqrt();
        (good + Z * Z / 2.0 - spread) / (good + bad + Z * Z)
    }

    pub fn earned_thousandths(&self) -> i16 {
        let earned = UPTIME_WEIGHT * self.uptime + SIGNATURES_WEIGHT * self.signatures();
        (earned * 1000.0).round() as i16
    }

    /// Whether the passing of time can still change it.
    pub fn can_decay(&self) -> bool {
        self.uptime > 0.0 || self.succeeded + self.failed > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_bounds_match_the_textbook() {
        for (succeeded, failed, bound) in
            [(0, 0, 0.0), (1, 0, 0.2065), (20, 0, 0.8389), (50, 50, 0.4038)]
        {
            let earned = EarnedTrust { uptime: 0.0, succeeded, failed };
            assert!((earned.signatures() - bound).abs() < 1e-4, "{earned:?}");
        }
    }

    #[test]
    fn uptime_is_measured_over_a_day_at_least_and_a_month_at_most() {
        let uptime = |slots, age| EarnedTrust::new(slots, 0, 0, age).uptime;
        assert_eq!(uptime(72, TimeDelta::hours(6)), 0.25);
        assert_eq!(uptime(288, TimeDelta::days(2)), 0.5);
        assert_eq!(uptime(8640, TimeDelta::days(400)), 1.0);
        assert_eq!(uptime(289, TimeDelta::days(1)), 1.0);
    }
}
