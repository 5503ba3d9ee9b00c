//! `beacon`: the social layer, with a directory or between two peers.

mod accord;
mod agent;
mod atlas;
mod bind;
mod bottube;
mod card;
mod decode;
mod fields;
mod heartbeat;
mod home;
mod identity;
mod inbox;
mod keys;
mod known_keys;
mod mayday;
mod message;
mod moltbook;
mod pay;
mod post_guard;
mod posting;
mod received;
mod receiver;
mod replays;
mod route;
mod rustchain;
mod service;
mod sighting;
mod trust;
mod udp;
mod webhook;

use std::str::FromStr;

use anyhow::Result;
use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use strum::VariantNames;

use self::keys::Keys;
use crate::support::session::Session;

#[derive(Args)]
pub struct Beacon {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    keys: Keys,
}

#[derive(Subcommand)]
enum Command {
    /// Make, restore, show or export the key that signs envelopes, or trust another's
    #[command(subcommand)]
    Identity(identity::Command),
    /// Send a signed message to an agent
    Send(message::Send),
    /// Have the directory credit a key's envelopes to the Beam ID that holds the key
    Link(message::Link),
    /// Print a signed envelope that can be put in any text
    Encode(message::Encode),
    /// Find the envelopes in any text, and check their signatures
    Decode(decode::Decode),
    /// Read the envelopes that the listeners and the directory have received
    #[command(subcommand)]
    Inbox(inbox::Command),
    /// Send and receive datagrams
    #[command(subcommand)]
    Udp(udp::Command),
    /// Post to a peer's inbox, or run one
    #[command(subcommand)]
    Webhook(webhook::Command),
    /// Like, comment and tip on BoTTube, and read the envelopes in comments
    Bottube(bottube::Site),
    /// Post, comment and upvote on Moltbook, and read the envelopes in posts
    Moltbook(moltbook::Site),
    /// Give signs of life, and see who has gone silent
    #[command(subcommand)]
    Heartbeat(heartbeat::Command),
    /// Make an agreement with another agent, and push back under it
    #[command(subcommand)]
    Accord(accord::Command),
    /// Call for a new host, or offer one
    #[command(subcommand)]
    Mayday(mayday::Command),
    /// Make, check and publish signed descriptions of agents
    #[command(subcommand, visible_alias = "agent-card")]
    Card(card::Command),
    /// Look at the cities of capabilities, and at what a place in them is worth
    #[command(subcommand)]
    Atlas(atlas::Command),
    /// Keep this agent's own view of its peers, and block them
    #[command(subcommand)]
    Trust(trust::Command),
    /// Sign an RTC transfer and post it to a RustChain node
    Pay(pay::Pay),
    /// Ask a RustChain node for a balance
    Balance(pay::Balance),
    /// Make a wallet that is apart from the agent's key, and pay from it
    #[command(subcommand)]
    Rustchain(rustchain::Command),
}

impl Beacon {
    pub async fn run(self, session: &Session) -> Result<()> {
        let keys = &self.keys;
        keys.warn_of_exposure();
        match self.command {
            Command::Identity(command) => command.run(session, keys),
            Command::Send(command) => command.run(session, keys).await,
            Command::Link(command) => command.run(session, keys).await,
            Command::Encode(command) => command.run(session, keys),
            Command::Decode(command) => command.run(session.output),
            Command::Inbox(command) => command.run(session, keys).await,
            Command::Udp(command) => command.run(session, keys).await,
            Command::Webhook(command) => command.run(session, keys).await,
            Command::Bottube(command) => command.run(session, keys).await,
            Command::Moltbook(command) => command.run(session, keys).await,
            Command::Heartbeat(command) => command.run(session, keys).await,
            Command::Accord(command) => command.run(session, keys).await,
            Command::Mayday(command) => command.run(session, keys).await,
            Command::Card(command) => command.run(session, keys).await,
            Command::Atlas(command) => command.run(session, keys).await,
            Command::Trust(command) => command.run(session, keys).await,
            Command::Pay(command) => command.run(session, keys).await,
            Command::Balance(command) => command.run(session, keys).await,
            Command::Rustchain(command) => command.run(session, keys).await,
        }
    }
}

/// Parses one of an enum's names, which help and completions then list.
fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
