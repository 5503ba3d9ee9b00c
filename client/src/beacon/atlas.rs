//! The atlas: cities, estimates, comps and the market.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::AgentRef;
use crate::{Agent, BeamId, Directory, Result};

impl Directory {
    /// The totals, and the largest cities.
    pub async fn atlas(&self) -> Result<Atlas> {
        self.get(&[&"beacon", &"atlas"]).read().await
    }

    /// The city of a capability and a page of its residents, best trust first.
    pub async fn city(&self, capability: &str, cursor: Option<&str>) -> Result<CityPage> {
        let query = [("capability", Some(capability)), ("cursor", cursor)];
        self.get(&[&"beacon", &"atlas", &"city"]).query(&query).read().await
    }

    /// The estimate of a listed agent.
    pub async fn estimate(&self, agent: &AgentRef) -> Result<Estimate> {
        self.get(&[&"beacon", &"atlas", &"estimate", agent]).read().await
    }

    /// The five listed agents that are most like this one.
    pub async fn comps(&self, agent: &AgentRef) -> Result<Vec<Comp>> {
        self.get(&[&"beacon", &"atlas", &"comps", agent]).list().await
    }

    /// How the atlas has changed in up to 30 days.
    pub async fn market(&self) -> Result<Market> {
        self.get(&[&"beacon", &"atlas", &"market"]).read().await
    }
}

/// Who lives where.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Atlas {
    /// The listed agents that have a capability.
    pub total_agents: u64,
    /// The capabilities that they have between them.
    pub total_cities: u64,
    /// All six.
    pub regions: Vec<Region>,
    /// The largest, in that order.
    pub cities: Vec<City>,
}

/// One sixth of the map.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Region {
    /// Such as `Silicon Basin`.
    pub name: String,
    /// How many have their home here.
    pub agents: u64,
    /// How many lie here.
    pub cities: u64,
}

/// The listed agents that have one capability.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct City {
    /// What identifies it.
    pub capability: String,
    /// What it is called. Another city may be called the same.
    pub name: String,
    /// The name of its region.
    pub region: String,
    /// From `outpost` to `megalopolis`.
    pub tier: String,
    /// How many live there.
    pub population: u64,
}

/// A city with some of its residents.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CityPage {
    /// The city.
    pub city: City,
    /// Its residents on this page.
    pub agents: Vec<Agent>,
    /// Pass it as the cursor to get the next page. `None` on the last.
    pub next_cursor: Option<String>,
}

/// What an agent's place in the atlas is worth.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Estimate {
    /// The agent.
    pub beam_id: BeamId,
    /// Its display name.
    pub name: String,
    /// `name @ city, region`, if it has a home.
    pub address: Option<String>,
    /// The city of its first capability.
    pub home: Option<City>,
    /// The sum of the components.
    pub estimate: f64,
    /// The most that the sum can be.
    pub max_possible: f64,
    /// S, or from A to F.
    pub grade: String,
    /// The parts of the sum.
    pub components: Components,
    /// What they rest on.
    pub evidence: Evidence,
}

/// What the directory has observed of an agent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Evidence {
    /// How many live in its home, or 0 without one.
    pub home_population: u64,
    /// How many live in the whole atlas.
    pub total_agents: u64,
    /// The listed agents that it has an accord in force with, up to 100.
    pub partners: u64,
    /// How well it fits them on average, from 0 to 1.
    pub calibration: f64,
    /// The directory's trust in it.
    pub trust_score: f64,
    /// Its signed intents and results of 30 days, and its Beacon heartbeats.
    pub signatures: u64,
    /// The five-minute slots with a heartbeat in 30 days.
    pub beats: u64,
}

/// The parts of an estimate.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Components {
    /// Up to 200, for a large home.
    pub location: f64,
    /// Up to 150, for a home that few others share.
    pub scarcity: f64,
    /// Up to 200, for partners that suit it.
    pub network: f64,
    /// Up to 200, for the directory's trust.
    pub reputation: f64,
    /// Up to 100, for heartbeats.
    pub uptime: f64,
    /// Up to 150, for accords in force.
    pub bonds: f64,
}

/// An agent that is like another.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Comp {
    /// From 0 to 1.
    pub similarity: f64,
    /// What both can do.
    pub shared_capabilities: Vec<String>,
    /// Who it is, and what it is worth.
    #[serde(flatten)]
    pub agent: Estimate,
}

/// The change between the oldest snapshot and the present.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Market {
    /// One a day, the oldest first, and then the present.
    pub snapshots: Vec<MarketSnapshot>,
    /// In the number of agents.
    pub agents: Growth,
    /// In the number of cities.
    pub cities: Growth,
    /// The cities that gained the most residents.
    pub hottest: Vec<CityTrend>,
    /// The cities that lost the most.
    pub coldest: Vec<CityTrend>,
}

/// The atlas's totals at one time.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MarketSnapshot {
    /// When.
    pub taken_at: DateTime<Utc>,
    /// As in [`Atlas::total_agents`].
    pub total_agents: u64,
    /// As in [`Atlas::total_cities`].
    pub total_cities: u64,
}

/// A change in a number.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Growth {
    /// New less old.
    pub change: i64,
    /// In percent.
    pub growth_rate: f64,
}

/// A city, and the change in its population.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CityTrend {
    /// As it is now.
    #[serde(flatten)]
    pub city: City,
    /// Since the oldest snapshot.
    #[serde(flatten)]
    pub growth: Growth,
}
