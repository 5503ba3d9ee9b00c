//! Beacon's trust formula, and what goes into it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wings::social::rounding::round;
use beam_protocol::api::Outcome;

/// An interaction weighs half once it is older than this.
pub const RECENT_DAYS: i64 = 30;

/// How many good interactions a bad one undoes.
const PENALTY: f64 = 3.0;

/// A number of interactions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Interactions)]
pub struct Count {
    pub good: u64,
    pub bad: u64,
}

impl From<Outcome> for Count {
    fn from(outcome: Outcome) -> Self {
        use Outcome::*;
        match outcome {
            Ok | Delivered | Paid => Self { good: 1, bad: 0 },
            Spam | Scam | Timeout | Rejected => Self { good: 0, bad: 1 },
        }
    }
}

impl std::ops::AddAssign for Count {
    fn add_assign(&mut self, more: Self) {
        self.good += more.good;
        self.bad += more.bad;
    }
}

/// Interactions, weighed by their age.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = WeighedInteractions)]
pub struct Balance {
    positive: f64,
    negative: f64,
    /// A plain count, whatever their age.
    total: u64,
}

impl Balance {
    pub fn add(&mut self, count: Count, age_in_days: i64) {
        let weight = if age_in_days <= RECENT_DAYS { 1.0 } else { 0.5 };
        self.positive += weight * count.good as f64;
        self.negative += weight * count.bad as f64;
        self.total += count.good + count.bad;
    }

    /// A peer's heartbeats are one more interaction: a good one while they last, and one that earns
    /// nothing once they stop. Without any other they count for nothing, or a stranger could
    /// earn full trust by beating.
    pub fn add_heartbeats(&mut self, is_beating: bool) {
        if self.total > 0 {
            self.positive += f64::from(is_beating);
            self.total += 1;
        }
    }

    /// From -1 to 1, and 0 for a stranger.
    pub fn score(self) -> f64 {
        let mean = (self.positive - PENALTY * self.negative) / self.total.max(1) as f64;
        round(mean.clamp(-1.0, 1.0), 4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn balance(good: u64, bad: u64, age_in_days: i64) -> Balance {
        let mut balance = Balance::default();
        balance.add(Count { good, bad }, age_in_days);
        balance
    }

    #[test]
    fn a_bad_interaction_undoes_three_good_ones() {
        let scores = [(0, 0), (1, 0), (3, 1), (6, 1), (0, 1)];
        let scores = scores.map(|(good, bad)| balance(good, bad, 0).score());
        assert_eq!(scores, [0.0, 1.0, 0.0, 0.4286, -1.0]);
    }

    #[test]
    fn an_old_interaction_weighs_half_and_still_counts_as_one() {
        assert_eq!(balance(2, 0, 30).score(), 1.0);
        assert_eq!(balance(2, 0, 31), Balance { positive: 1.0, negative: 0.0, total: 2 });
    }

    #[test]
    fn heartbeats_vouch_for_no_stranger_and_redeem_no_fraud() {
        let score = |good, bad, is_beating| {
            let mut balance = balance(good, bad, 0);
            balance.add_heartbeats(is_beating);
            balance.score()
        };
        assert_eq!([score(0, 0, true), score(0, 1, true)], [0.0, -1.0]);
        assert_eq!([score(3, 1, true), score(3, 0, false)], [0.2, 0.75]);
    }
}
