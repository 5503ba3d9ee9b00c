//! `beacon mayday`.

use anyhow::Result;
use beam_client::{
    Account, PublicKey, Scope,
    beacon::{AgentRef, Draft, Envelope, KeptMayday, Mayday, MaydayOffer, OpenMayday, Urgency},
};
use clap::Subcommand;

use super::{Keys, card::trimmed, choice, message::Extra, route::Route, sighting::content};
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
        /// How soon
        #[arg(long, default_value_t, value_parser = choice::<Urgency>(), ignore_case = true)]
        urgency: Urgency,
        /// The agent's display name
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
        #[command(flatten)]
        extra: Extra,
        #[command(flatten)]
        route: Route,
    },
    /// List the agents that are looking for a host
    List(Paging),
    /// Offer to host an agent
    Offer {
        /// A bcn_ ID or a Beam ID
        agent: AgentRef,
        /// A note
        text: Option<String>,
        /// Something that the new host provides; may be repeated
        #[arg(long = "capability", value_name = "NAME", value_delimiter = ',')]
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
            Self::Send { reason, urgency, name, extra, route } => {
                let reason = reason.unwrap_or_default();
                let mayday = Mayday { name, urgency, reason, ..Mayday::default() };
                route.send(session, keys, extra.add_to(mayday.into())?, "The mayday").await
            }
            Self::List(paging) => {
                let page = session.directory()?.maydays(paging.cursor.as_deref()).await?;
                session.output.show(&page, table(&page.items).more(page.next_cursor.as_deref()))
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

fn table(maydays: &[OpenMayday]) -> Text {
    let heading = ["ID", "AGENT", "URGENCY", "SINCE", "REASON"];
    Text::table(&heading, maydays, "No open maydays.", |text, one| {
        let since = output::time(one.received_at);
        text.row(&[&one.agent_id, &one.beam_id, &one.urgency, &since, &one.reason])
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
