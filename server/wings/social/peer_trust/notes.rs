//! The outcomes that one agent has recorded about another, in a size that does not grow with them.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::score::{Count, RECENT_DAYS};
use beam_protocol::api::Outcome;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Notes {
    /// By UTC day. Those that are no longer recent weigh the same, and share one entry.
    days: BTreeMap<NaiveDate, Count>,
    pub rtc_volume: f64,
}

impl Notes {
    /// The most that they take as JSON.
    pub const BYTES: usize = 2048;

    pub fn record(&mut self, outcome: Outcome, rtc: f64, today: NaiveDate) {
        for (day, count) in std::mem::take(&mut self.days) {
            let is_recent = (today - day).num_days() <= RECENT_DAYS;
            let day = if is_recent { day } else { NaiveDate::default() };
            *self.days.entry(day).or_default() += count;
        }
        *self.days.entry(today).or_default() += outcome.into();
        self.rtc_volume += rtc;
    }

    /// Each count with its age in days.
    pub fn by_age(&self, today: NaiveDate) -> impl Iterator<Item = (Count, i64)> {
        self.days.iter().map(move |(&day, &count)| (count, (today - day).num_days()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn years_of_outcomes_stay_small_and_lose_nothing() {
        let first = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap();
        let days: Vec<_> = first.iter_days().take(1000).collect();
        let mut notes = Notes::default();
        for &day in &days {
            notes.record(Outcome::Paid, 0.5, day);
            notes.record(Outcome::Spam, 0.0, day);
        }
        let (recent, old): (Vec<_>, Vec<_>) =
            notes.by_age(days[999]).partition(|&(_, age)| age <= RECENT_DAYS);
        assert_eq!((recent.len(), old.len()), (31, 1));
        assert_eq!((old[0].0, notes.rtc_volume), (Count { good: 969, bad: 969 }, 500.0));
        assert!(serde_json::to_string(&notes).unwrap().len() < Notes::BYTES);
    }
}
