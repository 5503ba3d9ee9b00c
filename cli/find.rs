//! `lookup`, `search`, `trust` and `stats`: what anyone may read.

use anyhow::{Context, Result};
use beam_client::{Agent, BeamId, OrgName, Search, TrustPart};
use clap::Args;

use crate::{
    input::Paging,
    output::{self, Text},
    session::Session,
};

#[derive(Args)]
pub struct Lookup {
    /// The agent [default: your own]
    id: Option<BeamId>,
}

impl Lookup {
    pub async fn run(self, session: &Session) -> Result<()> {
        let id = self.id.map_or_else(|| session.own_id(), Ok)?;
        let agent = session.directory()?.lookup(&id).await?;
        let agent = agent.with_context(|| format!("{id} is not registered here"))?;
        let capabilities = Some(agent.capabilities.join(", ")).filter(|names| !names.is_empty());
        let text = Text::new()
            .row(&[&"ID", &agent.beam_id])
            .row(&[&"Name", &agent.display_name])
            .field("Description", agent.description.as_ref())
            .field("Capabilities", capabilities)
            .field("Website", agent.website.as_ref())
            .field("Verified domain", agent.domain.as_ref())
            .row(&[&"Trust", &format_args!("{:.2}", agent.trust_score)])
            .row(&[&"State", &state(&agent)])
            .row(&[&"Heartbeats", &output::name(agent.liveness)])
            .field("Last seen", agent.last_seen.map(output::time))
            .row(&[&"Intents handled", &agent.intents_handled])
            .row(&[&"Registered", &output::time(agent.created_at)])
            .row(&[&"Public key", &agent.public_key]);
        session.output.show(&agent, text)
    }
}

#[derive(Args)]
pub struct Find {
    /// Words of the ID, name, description or capabilities [default: list all]
    words: Vec<String>,

    /// A capability that they must have; repeat it, or separate with commas
    #[arg(long = "capability", alias = "capabilities", value_name = "NAME")]
    capabilities: Vec<String>,

    /// Only agents of this org
    #[arg(long)]
    org: Option<OrgName>,

    /// The lowest trust score, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    min_trust: Option<f64>,

    /// Only agents that are connected now
    #[arg(long)]
    online: bool,

    /// How many to show, up to 100
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    limit: u32,

    #[command(flatten)]
    paging: Paging,
}

impl Find {
    pub async fn run(self, session: &Session) -> Result<()> {
        let search = Search::new()
            .text(self.words.join(" "))
            .org(self.org)
            .min_trust(self.min_trust)
            .online(self.online.then_some(true))
            .limit(self.limit)
            .after(self.paging.cursor);
        let search = self.capabilities.iter().fold(search, |search, name| search.capability(name));
        let page = session.directory()?.search(&search).await?;

        let heading = ["ID", "TRUST", "STATE", "NAME", "CAPABILITIES"];
        let text = Text::table(&heading, &page.items, "No agent matches.", |text, agent| {
            text.row(&[
                &agent.beam_id,
                &format_args!("{:.2}", agent.trust_score),
                &state(agent),
                &format_args!("{:.40}", agent.display_name),
                &format_args!("{:.80}", agent.capabilities.join(", ")),
            ])
        });
        session.output.show(&page, text.more(page.next_cursor.as_deref()))
    }
}

#[derive(Args)]
pub struct Explain {
    /// The agent [default: your own]
    id: Option<BeamId>,
}

impl Explain {
    pub async fn run(self, session: &Session) -> Result<()> {
        let id = self.id.map_or_else(|| session.own_id(), Ok)?;
        let trust = session.directory()?.trust(&id).await?;
        let signatures = trust.signatures;
        let evidence = format!("{} verified, {} failed", signatures.succeeded, signatures.failed);
        let parts: [(&str, TrustPart, &str); 3] = [
            ("domain", trust.domain, "a verified domain"),
            ("uptime", trust.uptime, "heartbeats, or a socket"),
            ("signatures", signatures.part, &evidence),
        ];
        let heading = ["PART", "VALUE", "WEIGHT", "ADDS", "FROM"];
        let text = Text::table(&heading, &parts, "", |text, (name, part, source)| {
            let [value, weight, adds] =
                [part.value, part.weight, part.value * part.weight].map(|n| format!("{n:.2}"));
            text.row(&[name, &value, &weight, &adds, source])
        });
        let total = format!("{id} has trust {:.2}; every agent starts at 0.10", trust.trust_score);
        session.output.show(&trust, text.line(total))
    }
}

pub async fn stats(session: &Session) -> Result<()> {
    let stats = session.directory()?.stats().await?;
    let text = Text::new()
        .row(&[&"Agents", &stats.total_agents])
        .row(&[&"Verified", &stats.verified_agents])
        .row(&[&"Connected", &stats.connected_agents])
        .row(&[&"Intents", &stats.intents_processed])
        .row(&[&"Version", &stats.version]);
    session.output.show(&stats, text)
}

fn state(agent: &Agent) -> &'static str {
    match agent {
        Agent { suspended: true, .. } => "suspended",
        Agent { connected: true, .. } => "online",
        Agent { unproven_socket: true, .. } => "unproven",
        _ => "offline",
    }
}
