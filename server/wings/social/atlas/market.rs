//! How the cities have grown between the oldest snapshot and now.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{census::Census, geography::City};
use crate::wings::social::rounding::round;

const CITIES_RANKED: usize = 5;

#[derive(Debug, Clone, Copy, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
#[schema(as = MarketSnapshot)]
pub struct Totals {
    pub taken_at: DateTime<Utc>,
    pub total_agents: i64,
    pub total_cities: i64,
}

/// What is kept of a census.
#[derive(Debug, sqlx::FromRow)]
pub struct Snapshot {
    #[sqlx(flatten)]
    pub totals: Totals,
    /// By capability, for the cities that the census named.
    #[sqlx(json)]
    pub populations: BTreeMap<String, i64>,
}

impl Snapshot {
    pub fn of(census: &Census, taken_at: DateTime<Utc>) -> Self {
        let &Census { total_agents, total_cities, .. } = census;
        let cities = census.cities.iter().map(|city| (city.capability.clone(), city.population));
        Self {
            totals: Totals { taken_at, total_agents, total_cities },
            populations: cities.collect(),
        }
    }

    /// `None` if the city may only have been too small to be named.
    fn population(&self, capability: &str) -> Option<i64> {
        let names_every_city = self.populations.len() as i64 == self.totals.total_cities;
        self.populations.get(capability).copied().or(names_every_city.then_some(0))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Growth {
    change: i64,
    /// In percent of what there was, or of 1 if there was nothing.
    growth_rate: f64,
}

impl Growth {
    fn between(old: i64, new: i64) -> Self {
        let change = new - old;
        Self { change, growth_rate: round(change as f64 / old.max(1) as f64 * 100.0, 1) }
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
struct CityTrend {
    #[serde(flatten)]
    city: City,
    #[serde(flatten)]
    growth: Growth,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Market {
    /// One a day for up to 30 days, the oldest first, and then the present.
    snapshots: Vec<Totals>,
    agents: Growth,
    cities: Growth,
    /// The five cities that gained the most residents.
    hottest: Vec<CityTrend>,
    /// The five that lost the most, of those that are still lived in.
    coldest: Vec<CityTrend>,
}

impl Market {
    pub fn new(mut snapshots: Vec<Totals>, oldest: &Snapshot, present: &Snapshot) -> Self {
        snapshots.push(present.totals);
        let trends = trends(oldest, present);
        Self {
            snapshots,
            agents: Growth::between(oldest.totals.total_agents, present.totals.total_agents),
            cities: Growth::between(oldest.totals.total_cities, present.totals.total_cities),
            hottest: leaders(&trends, |growth| growth.change),
            coldest: leaders(&trends, |growth| -growth.change),
        }
    }
}

/// An abandoned city has none, since its name may be all that is left of an agent that has hidden.
fn trends(old: &Snapshot, new: &Snapshot) -> Vec<CityTrend> {
    let trend = |(capability, &now): (&String, &i64)| {
        let before = old.population(capability)?;
        let city = City::new(capability.clone(), now);
        Some(CityTrend { city, growth: Growth::between(before, now) })
    };
    new.populations.iter().filter_map(trend).collect()
}

fn leaders(trends: &[CityTrend], lead: fn(Growth) -> i64) -> Vec<CityTrend> {
    let mut ahead: Vec<_> = trends.iter().filter(|trend| lead(trend.growth) > 0).collect();
    ahead.sort_by_key(|trend| -lead(trend.growth));
    ahead.into_iter().take(CITIES_RANKED).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snapshot(total_cities: i64, named: &[(&str, i64)]) -> Snapshot {
        let totals = Totals { taken_at: DateTime::UNIX_EPOCH, total_agents: 9, total_cities };
        let populations = named.iter().map(|&(name, count)| (name.to_owned(), count)).collect();
        Snapshot { totals, populations }
    }

    fn rates(trends: &[CityTrend]) -> Vec<(&str, f64)> {
        trends.iter().map(|it| (it.city.capability.as_str(), it.growth.growth_rate)).collect()
    }

    #[test]
    fn a_founded_city_counts_from_nothing_and_an_abandoned_one_is_not_named() {
        let old = snapshot(3, &[("ai", 3), ("api", 4), ("music", 2)]);
        let new = snapshot(3, &[("ai", 4), ("api", 3), ("video", 2)]);
        let market = Market::new(Vec::new(), &old, &new);
        assert_eq!(rates(&market.hottest), [("video", 200.0), ("ai", 33.3)]);
        assert_eq!(rates(&market.coldest), [("api", -25.0)]);
    }

    #[test]
    fn a_city_that_was_too_small_to_be_named_has_no_trend() {
        let old = snapshot(900, &[("ai", 3), ("music", 2)]);
        let new = snapshot(900, &[("ai", 4), ("video", 2)]);
        let market = Market::new(Vec::new(), &old, &new);
        assert_eq!(rates(&market.hottest), [("ai", 33.3)]);
        assert_eq!(rates(&market.coldest), []);
    }
}
