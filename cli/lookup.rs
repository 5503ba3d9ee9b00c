//! `lookup`.

use anyhow::{Context, Result};
use beam_client::{Agent, Recipient, Visibility};
use clap::Args;

use crate::support::{
    output::{self, Text},
    session::Session,
};

#[derive(Args)]
pub struct Lookup {
    /// The agent's ID or address [default: your own]
    id: Option<Recipient>,
}

impl Lookup {
    pub async fn run(self, session: &Session) -> Result<()> {
        let id = self.id.map_or_else(|| session.own_id().map(Recipient::from), Ok)?;
        let agent = session.own_view().await?.lookup(&id).await?;
        let agent = agent.with_context(|| format!("{id} is not registered here"))?;
        let capabilities = Some(agent.capabilities.join(", ")).filter(|names| !names.is_empty());
        let text = Text::new()
            .row(&[&"ID", &agent.beam_id])
            .field("Address", agent.address.as_ref())
            .row(&[&"Name", &agent.display_name])
            .field("Description", agent.description.as_ref())
            .field("Capabilities", capabilities);
        let text =
            agent.examples.iter().fold(text, |text, example| text.row(&[&"Example", example]));
        let text = text
            .field("Website", agent.website.as_ref())
            .field("Verified domain", agent.domain.as_ref())
            .row(&[&"Trust", &format_args!("{:.2}", agent.trust_score)])
            .row(&[&"State", &state(&agent)])
            .field("Reachable by", agent.reachable_by.map(output::name))
            .row(&[&"Heartbeats", &output::name(agent.liveness)])
            .field("Last seen", agent.last_seen.map(output::time))
            .row(&[&"Intents handled", &agent.intents_handled])
            .row(&[&"Registered", &output::time(agent.created_at)])
            .row(&[&"Public key", &agent.public_key])
            .field("Encryption key", agent.encryption_key.as_ref().map(|key| &key.public_key));
        session.output.show(&agent, text)
    }
}

pub fn state(agent: &Agent) -> &'static str {
    match agent {
        Agent { suspended: true, .. } => "suspended",
        Agent { remote: true, .. } => "at another directory",
        Agent { reachable_by: Some(_), .. } => "online",
        // A stranger is not told, and sees every private agent as unlisted and never heard from.
        Agent { private: true, visibility: Visibility::Unlisted, last_seen: None, .. } => "private",
        // It needs no socket.
        Agent { beam_id, .. } if beam_id.is_echo() => "online",
        Agent { unproven_socket: true, .. } => "unproven",
        _ => "offline",
    }
}
