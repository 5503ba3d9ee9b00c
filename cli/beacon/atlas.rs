//! `beacon atlas`: what anyone may read of the cities and their residents.

use anyhow::{Context, Result};
use beam_client::beacon::{self, AgentRef, CityPage, Comp, Estimate, Growth, Market};
use clap::Subcommand;

use super::Keys;
use crate::support::{
    input::Paging,
    output::{self, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// List the cities, the largest first
    #[command(visible_alias = "map", alias = "cities")]
    List {
        /// Only those of the 500 largest that lie in this region, such as 'Rust Belt'
        #[arg(long)]
        region: Option<String>,
        /// How many at most
        #[arg(long, default_value_t = 30)]
        limit: usize,
    },
    /// List the residents of a capability's city
    City {
        /// Such as `coding`
        capability: String,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show what an agent's place is worth, part by part
    Estimate {
        /// A bcn_ ID or a Beam ID [default: this agent]
        agent: Option<AgentRef>,
    },
    /// List the agents that are most like one
    Comps {
        /// A bcn_ ID or a Beam ID [default: this agent]
        agent: Option<AgentRef>,
    },
    /// Show how the cities have grown in up to 30 days
    Market,
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let (directory, output) = (session.directory()?, session.output);
        let or_own = |agent| match agent {
            None if keys.is_beam_identity(session) => session.own_id().map(AgentRef::Beam),
            agent => keys.or_own(session, agent),
        };
        match self {
            Self::List { region, limit } => {
                let mut atlas = directory.atlas().await?;
                if let Some(region) = region {
                    keep_region(&mut atlas, &region)?;
                }
                atlas.cities.truncate(limit);
                output.show(&atlas, city_table(&atlas))
            }
            Self::City { capability, paging } => {
                let page = directory.city(&capability, paging.cursor.as_deref()).await?;
                output.show(&page, resident_table(&page))
            }
            Self::Estimate { agent } => {
                let estimate = directory.estimate(&or_own(agent)?).await?;
                output.show(&estimate, estimate_text(&estimate))
            }
            Self::Comps { agent } => {
                let comps = directory.comps(&or_own(agent)?).await?;
                output.show(&comps, comp_table(&comps))
            }
            Self::Market => {
                let market = directory.market().await?;
                output.show(&market, market_text(&market))
            }
        }
    }
}

/// Takes `rust-belt` for `Rust Belt`.
fn keep_region(atlas: &mut beacon::Atlas, wanted: &str) -> Result<()> {
    let listed = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
    let names: Vec<_> = atlas.regions.iter().map(|region| region.name.as_str()).collect();
    let name = names.iter().find(|name| listed(name) == listed(wanted));
    let name = name.with_context(|| format!("--region must be one of {}", names.join(", ")))?;
    atlas.cities.retain(|city| city.region == *name);
    Ok(())
}

fn city_table(atlas: &beacon::Atlas) -> Text {
    let heading = ["CITY", "REGION", "TIER", "RESIDENTS", "CAPABILITY"];
    let table = Text::table(&heading, &atlas.cities, "No cities.", |text, city| {
        text.row(&[&city.name, &city.region, &city.tier, &city.population, &city.capability])
    });
    let (agents, cities) = (atlas.total_agents, atlas.total_cities);
    table.line(format_args!("In the whole atlas: agents {agents}, cities {cities}."))
}

fn resident_table(CityPage { city, agents, next_cursor, .. }: &CityPage) -> Text {
    let heading = ["ID", "TRUST", "KEEPS", "NAME"];
    let table = Text::table(&heading, agents, "No residents.", |text, agent| {
        let is_home = agent.capabilities.first() == Some(&city.capability);
        let keeps = if is_home { "home" } else { "office" };
        let trust = format!("{:.2}", agent.trust_score);
        text.row(&[&agent.beam_id, &trust, &keeps, &agent.display_name])
    });
    let beacon::City { name, region, tier, population, .. } = city;
    let size = if *population == 0 { "unsettled" } else { &format!("{tier} of {population}") };
    table.line(format_args!("{name}, {region}: {size}.")).more(next_cursor.as_deref())
}

fn estimate_text(agent: &Estimate) -> Text {
    let Estimate { estimate, max_possible, grade, components: parts, evidence: seen, .. } = agent;
    let summary = Text::new()
        .row(&[&"Address", &agent.address.as_deref().unwrap_or("none: it has no capabilities")])
        .row(&[&"Estimate", &format_args!("{estimate:5.1} of {max_possible}, grade {grade}")]);
    let parts = [
        ("Location", parts.location, format!("residents at home: {}", seen.home_population)),
        ("Scarcity", parts.scarcity, format!("agents in the atlas: {}", seen.total_agents)),
        ("Network", parts.network, format!("fit with partners: {:.2}", seen.calibration)),
        (
            "Reputation",
            parts.reputation,
            format!("trust: {:.2}, signatures: {}", seen.trust_score, seen.signatures),
        ),
        ("Uptime", parts.uptime, format!("five-minute slots with a heartbeat: {}", seen.beats)),
        ("Bonds", parts.bonds, format!("partners: {}", seen.partners)),
    ];
    parts.iter().fold(summary, |text, (name, points, evidence)| {
        text.row(&[name, &format_args!("{points:5.1}  {evidence}")])
    })
}

fn comp_table(comps: &[Comp]) -> Text {
    let heading = ["ID", "SIMILARITY", "ESTIMATE", "GRADE", "SHARES"];
    Text::table(&heading, comps, "No other agent is like this one.", |text, comp| {
        let Estimate { beam_id, estimate, grade, .. } = &comp.agent;
        let (similarity, estimate) = (format!("{:.2}", comp.similarity), format!("{estimate:.1}"));
        text.row(&[beam_id, &similarity, &estimate, grade, &comp.shared_capabilities.join(", ")])
    })
}

fn market_text(market: &Market) -> Text {
    let change = |growth: Growth| format!("{:+} ({:+.1}%)", growth.change, growth.growth_rate);
    let movers: Vec<_> = market.hottest.iter().chain(&market.coldest).collect();
    let heading = ["CITY", "RESIDENTS", "CHANGE", "CAPABILITY"];
    let table = Text::table(&heading, &movers, "No city has grown or shrunk.", |text, trend| {
        let city = &trend.city;
        text.row(&[&city.name, &city.population, &change(trend.growth), &city.capability])
    });
    let since = market.snapshots.first().map(|oldest| output::time(oldest.taken_at));
    let (since, agents, cities) =
        (since.unwrap_or_default(), change(market.agents), change(market.cities));
    table.line(format_args!("Since {since}: agents {agents}, cities {cities}."))
}
