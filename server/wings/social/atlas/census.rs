//! Who lives where: totals over all cities, and the largest of them by name.

use serde::Serialize;
use strum::VariantArray;
use utoipa::ToSchema;

use super::geography::{City, Region};
use crate::directory::agents::CapabilityCount;

/// Anyone can found a city, so a census names only so many.
const CITIES_NAMED: usize = 500;

#[derive(Debug, Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Census {
    /// The listed agents that have a capability.
    pub total_agents: i64,
    pub total_cities: i64,
    regions: Vec<RegionCount>,
    /// The 500 largest, the largest first.
    pub cities: Vec<City>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
struct RegionCount {
    name: Region,
    /// Those whose home is here.
    agents: i64,
    cities: i64,
}

impl Default for Census {
    fn default() -> Self {
        let empty = |&name| RegionCount { name, agents: 0, cities: 0 };
        let regions = Region::VARIANTS.iter().map(empty).collect();
        Self { total_agents: 0, total_cities: 0, regions, cities: Vec::new() }
    }
}

impl Census {
    /// Takes the cities in order, the largest first.
    pub fn with(mut self, count: CapabilityCount) -> Self {
        let city = City::new(count.capability, count.agents);
        let region = &mut self.regions[city.region as usize];
        region.agents += count.as_main;
        region.cities += 1;
        self.total_agents += count.as_main;
        self.total_cities += 1;
        if self.cities.len() < CITIES_NAMED {
            self.cities.push(city);
        }
        self
    }

    pub fn city(&self, capability: &str) -> Option<&City> {
        self.cities.iter().find(|city| city.capability == capability)
    }
}
