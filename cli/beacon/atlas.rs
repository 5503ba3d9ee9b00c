//! `beacon atlas`: the cities and their residents.

use anyhow::{Context, Result, ensure};
use beam_client::{
    Profile, Scope,
    beacon::{self, AgentRef, CityPage, Comp, Draft, Estimate, Growth, Market},
};
use clap::{Subcommand, ValueEnum};

use super::{Keys, agent::Acting, card::trimmed};
use crate::support::{
    input::Paging,
    output::{self, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Live in the cities of these capabilities, which replace those of the agent's profile
    Register {
        /// Such as 'coding,music'; the first is its home
        #[arg(value_delimiter = ',', required_unless_present = "domains_flag")]
        domains: Vec<String>,
        /// The same as DOMAINS
        #[arg(long = "domains", value_name = "DOMAINS", value_delimiter = ',')]
        #[arg(conflicts_with = "domains")]
        domains_flag: Vec<String>,
    },
    /// List the cities, the largest first
    #[command(visible_alias = "map", aliases = ["cities", "census"])]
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
    #[command(alias = "listing")]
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
    Market {
        /// What to show
        #[arg(value_enum, default_value_t, ignore_case = true)]
        view: MarketView,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum MarketView {
    /// The change since the oldest snapshot
    #[default]
    Trends,
    /// The totals of now; the directory itself keeps one snapshot a day
    Snapshot,
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let (directory, output) = (session.directory()?, session.output);
        let or_own = |agent| keys.or_own(session, Acting::AsOwner, agent);
        match self {
            Self::Register { domains, domains_flag } => {
                register(session, keys, trimmed(&[domains, domains_flag].concat())).await
            }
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
                let estimate = directory.estimate(&or_own(agent).await?).await?;
                output.show(&estimate, estimate_text(&estimate))
            }
            Self::Comps { agent } => {
                let comps = directory.comps(&or_own(agent).await?).await?;
                output.show(&comps, comp_table(&comps))
            }
            Self::Market { view: MarketView::Snapshot } => {
                let now = directory.market().await?.snapshots.pop();
                let now = now.context("the directory sent no snapshot")?;
                let text = Text::new()
                    .row(&[&"Taken", &output::time(now.taken_at)])
                    .row(&[&"Agents", &now.total_agents])
                    .row(&[&"Cities", &now.total_cities]);
                output.show(&now, text)
            }
            Self::Market { view: MarketView::Trends } => {
                let market = directory.market().await?;
                output.show(&market, market_text(&market))
            }
        }
    }
}

async fn register(session: &Session, keys: &Keys, domains: Vec<String>) -> Result<()> {
    ensure!(!domains.is_empty(), "name at least one domain, such as coding");
    let directory = session.directory()?;
    if keys.agent(session, Acting::AsOwner).await?.is_none() {
        // A key's first envelope registers it.
        let hello = Draft::new("hello").sign(&keys.secret(session)?)?;
        directory.deliver(&hello, keys.invitation()).await?;
    }
    let own = keys.account(session, Acting::AsOwner, Scope::Run).await?;
    let agent = own.update_profile(&Profile::new().capabilities(domains)).await?;
    let home = agent.capabilities.first().context("the directory kept no capability")?;
    let beacon::City { name, region, .. } = directory.city(home, None).await?.city;
    let text = Text::new()
        .row(&[&"Agent", &agent.beam_id])
        .row(&[&"Home", &format_args!("{name}, {region}")])
        .row(&[&"Capabilities", &agent.capabilities.join(", ")]);
    session.output.show(&agent, text)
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
