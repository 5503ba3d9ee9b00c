//! What an agent's place is worth: the six parts of Beacon's estimate that a directory can observe.

use serde::Serialize;
use utoipa::ToSchema;

use super::geography::Tier;
use crate::wings::social::rounding::round;

pub const MAX_ESTIMATE: f64 = 1000.0;

/// What an estimate rests on. None of it is another agent's opinion.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = EstimateEvidence)]
pub struct Evidence {
    /// 0 for an agent without capabilities.
    pub home_population: i64,
    pub total_agents: i64,
    /// The listed agents that it has an accord in force with, up to 100.
    pub partners: usize,
    /// How well it fits them on average, from 0 to 1.
    pub calibration: f64,
    /// The directory's own.
    pub trust_score: f64,
    /// Its signed intents and results of 30 days, and its Beacon heartbeats.
    pub signatures: i64,
    /// The five-minute slots with a heartbeat in 30 days.
    pub beats: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[schema(as = EstimateComponents)]
pub struct Components {
    /// Up to 200.
    location: f64,
    /// Up to 150.
    scarcity: f64,
    /// Up to 200.
    network: f64,
    /// Up to 200.
    reputation: f64,
    /// Up to 100.
    uptime: f64,
    /// Up to 150.
    bonds: f64,
}

impl Components {
    pub fn of(evidence: &Evidence) -> Self {
        let &Evidence { home_population, total_agents, calibration, trust_score, .. } = evidence;
        let partners = evidence.partners as f64;
        let points = |most: f64, share: f64| round(share * most, 1);
        Self {
            location: points(200.0, location(home_population)),
            scarcity: points(150.0, scarcity(home_population, total_agents)),
            network: points(200.0, 0.7 * calibration + 0.3 * share(partners, 10.0)),
            reputation: points(200.0, trust_score * share(evidence.signatures as f64, 20.0)),
            uptime: points(100.0, share(evidence.beats as f64, 100.0)),
            bonds: points(150.0, share(doublings(partners), 3.0)),
        }
    }

    pub fn total(self) -> f64 {
        let Self { location, scarcity, network, reputation, uptime, bonds } = self;
        round(location + scarcity + network + reputation + uptime + bonds, 1)
    }
}

fn location(population: i64) -> f64 {
    let standing = match Tier::of(population) {
        Tier::Outpost => 0.2,
        Tier::Village => 0.4,
        Tier::Town => 0.6,
        Tier::City => 0.8,
        Tier::Metropolis => 0.9,
        Tier::Megalopolis => 1.0,
    };
    0.6 * share(doublings(population.max(1) as f64), 7.0) + 0.4 * standing
}

fn scarcity(population: i64, total_agents: i64) -> f64 {
    if population == 0 {
        return 0.5;
    }
    let living_elsewhere = 1.0 - share(population as f64, total_agents as f64);
    let rural_bonus = if population <= 3 { 0.3 } else { 0.0 };
    (living_elsewhere + rural_bonus).min(1.0)
}

/// How well an agent fits a partner, from 0 to 1.
pub fn calibration(overlap: f64, partners_trust: f64, is_unchallenged: bool) -> f64 {
    // A directory does not read answers, so coherence and latency keep Beacon's default.
    const UNOBSERVED: f64 = (0.20 + 0.15) * 0.5;
    0.25 * overlap + 0.25 * partners_trust + UNOBSERVED + 0.15 * f64::from(is_unchallenged)
}

fn share(value: f64, enough: f64) -> f64 {
    (value / enough).min(1.0)
}

fn doublings(count: f64) -> f64 {
    (count + 1.0).log2()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub enum Grade {
    S,
    A,
    B,
    C,
    D,
    F,
}

impl Grade {
    /// The same shares of 1000 as Beacon's bars are of its 1300.
    pub fn of(estimate: f64) -> Self {
        match estimate {
            800.0.. => Self::S,
            650.0.. => Self::A,
            500.0.. => Self::B,
            350.0.. => Self::C,
            200.0.. => Self::D,
            _ => Self::F,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn living_among(home_population: i64, total_agents: i64) -> Evidence {
        Evidence { home_population, total_agents, ..Evidence::default() }
    }

    #[test]
    fn a_lone_agent_of_middling_repute_gets_beacons_figure() {
        let evidence = Evidence { trust_score: 0.5, signatures: 20, ..living_among(1, 1) };
        let parts = Components::of(&evidence);
        assert_eq!((parts.location, parts.scarcity, parts.reputation), (33.1, 45.0, 100.0));
        assert_eq!(parts.total(), 178.1);
    }

    #[test]
    fn scarcity_is_neutral_without_a_home_and_survives_an_outdated_total() {
        let scarcity = |home, total| Components::of(&living_among(home, total)).scarcity;
        assert_eq!([scarcity(0, 9), scarcity(5, 40), scarcity(3, 40)], [75.0, 131.2, 150.0]);
        assert_eq!([scarcity(1, 0), scarcity(5, 4)], [45.0, 0.0]);
    }

    #[test]
    fn no_amount_of_evidence_passes_the_maximum() {
        let evidence = Evidence {
            partners: 5000,
            calibration: 1.0,
            trust_score: 1.0,
            signatures: i64::MAX,
            beats: i64::MAX,
            ..living_among(1000, i64::MAX)
        };
        assert_eq!(Components::of(&evidence).total(), MAX_ESTIMATE);
    }

    #[test]
    fn the_grades_are_beacons_on_a_shorter_scale() {
        use Grade::*;
        let bars = [1040.0, 845.0, 650.0, 455.0, 260.0].map(|bar| bar * MAX_ESTIMATE / 1300.0);
        assert_eq!(bars.map(Grade::of), [S, A, B, C, D]);
        assert_eq!(bars.map(|bar| Grade::of(bar - 0.1)), [A, B, C, D, F]);
    }
}
