//! `beacon mayday`.

use anyhow::{Context, Result};
use beam_client::{
    Account, Directory, PublicKey, Scope,
    beacon::{AgentRef, Draft, Envelope, KeptMayday, Mayday, MaydayOffer, OpenMayday, Urgency},
};
use clap::Subcommand;

use super::{Keys, card::trimmed, choice, fields::Extra, route::Route, sighting::content};
use crate::support::{
    input::Paging,
    output::{self, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Say that this agent is losing its host; --fields carries what it wants back later
    Send {
        /// Why; the directory shows this to everyone
        reason: Option<String>,
        /// The same as REASON
        #[arg(long = "reason", value_name = "REASON", conflicts_with = "reason")]
        reason_flag: Option<String>,
        /// How soon
        #[arg(long, default_value_t, value_parser = choice::<Urgency>(), ignore_case = true)]
        urgency: Urgency,
        /// The agent's display name
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
        /// Agents that it asks to pass the call on; the directory passes nothing on
        #[arg(long = "relay", value_name = "IDS", value_delimiter = ',')]
        relays: Vec<String>,
        #[command(flatten)]
        extra: Extra,
        #[command(flatten)]
        route: Route,
    },
    /// List the agents that are looking for a host, the most urgent first
    List(Paging),
    /// Show what everyone may know of an agent's mayday
    Show {
        /// A bcn_ ID or a Beam ID
        agent: AgentRef,
    },
    /// Offer to host an agent
    Offer {
        /// A bcn_ ID or a Beam ID
        agent: AgentRef,
        /// A note
        text: Option<String>,
        /// Something that the new host provides; may be repeated
        #[arg(long = "capability", visible_alias = "capabilities")]
        #[arg(value_name = "NAME", value_delimiter = ',')]
        capabilities: Vec<String>,
        #[command(flatten)]
        route: Route,
    },
    /// Get this agent's mayday back, with the offers; it takes only the key
    Fetch,
    /// Say that this agent has found a host
    Close,
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        match self {
            Self::Send { reason, reason_flag, urgency, name, relays, extra, route } => {
                let reason = reason.or(reason_flag).unwrap_or_default();
                let mayday = Mayday { name, urgency, reason, ..Mayday::default() };
                let relays = Some(trimmed(&relays)).filter(|relays| !relays.is_empty());
                let draft = Draft::from(mayday).with_some("relay_agents", relays);
                route.send(session, keys, extra.add_to(draft)?, "The mayday").await
            }
            Self::List(paging) => {
                let page = session.directory()?.maydays(paging.cursor.as_deref()).await?;
                session.output.show(&page, table(&page.items).more(page.next_cursor.as_deref()))
            }
            Self::Show { agent } => {
                let mayday = find(&session.directory()?, &agent).await?;
                let mayday = mayday.with_context(|| format!("{agent} has no open mayday"))?;
                session.output.show(&mayday, table(std::slice::from_ref(&mayday)))
            }
            Self::Offer { agent, text, capabilities, route } => {
                let text = text.unwrap_or_default();
                let offer = Draft::from(MaydayOffer { capabilities: trimmed(&capabilities), text });
                route.send(session, keys, offer.to(&agent), &format!("The offer to {agent}")).await
            }
            Self::Fetch => {
                let fetch = async |own: &Account| own.mayday().await;
                let kept = keys.with_account(session, Scope::Run, fetch).await?;
                check_is_own(&kept, &keys.public(session)?)?;
                session.output.show(&kept, describe(&kept))
            }
            Self::Close => {
                let close = async |own: &Account| own.close_mayday().await;
                keys.with_account(session, Scope::Full, close).await?;
                session.output.done("The mayday is closed.")
            }
        }
    }
}

async fn find(directory: &Directory, agent: &AgentRef) -> Result<Option<OpenMayday>> {
    let (id, mut cursor) = (directory.beam_id_of(agent).await?, None);
    loop {
        let page = directory.maydays(cursor.as_deref()).await?;
        let found = page.items.into_iter().find(|mayday| mayday.beam_id == id);
        if found.is_some() || page.next_cursor.is_none() {
            return Ok(found);
        }
        cursor = page.next_cursor;
    }
}

fn table(maydays: &[OpenMayday]) -> Text {
    let heading = ["ID", "AGENT", "NAME", "URGENCY", "SINCE", "REASON"];
    Text::table(&heading, maydays, "No open maydays.", |text, one| {
        let since = output::time(one.received_at);
        text.row(&[
            &one.agent_id,
            &one.beam_id,
            &one.display_name,
            &one.urgency,
            &since,
            &one.reason,
        ])
    })
}

/// The agent is about to restore itself from this, so it need not take the directory's word.
fn check_is_own(kept: &KeptMayday, key: &PublicKey) -> Result<()> {
    let envelope = Envelope::parse(kept.envelope.get())?.verify(Some(key))?;
    if envelope.key() != *key {
        output::note(format_args!("warning: another key signed it, that of {}", envelope.sender()));
    }
    Ok(())
}

fn describe(kept: &KeptMayday) -> Text {
    let text = Text::new().row(&[&"Mayday", &content(&kept.envelope)]);
    kept.offers.iter().fold(text, |text, offer| {
        text.row(&[&format_args!("Offer from {}", offer.agent_id), &content(&offer.envelope)])
    })
}
