//! `beacon card`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use beam_client::{
    Account, ErrorCode, Scope,
    beacon::{AccordStep, Card, CardDraft, Heartbeat, Inbox, Mayday, MaydayOffer, fetch_card, rtc},
};
use chrono::Utc;
use clap::{Args, Subcommand};
use serde_json::{Map, json, value::RawValue};

use super::{Keys, keys::read_file};
use crate::support::{
    output::{Output, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Print a signed card
    #[command(visible_alias = "generate")]
    Make(Description),
    /// Check a card's signature and ID
    Verify {
        /// A file, `-` for stdin, a URL or HOST:PORT
        source: String,
    },
    /// Store a card in the directory, which takes the agent's name and capabilities from it
    Publish {
        /// A card that is signed already [default: make one from the flags]
        #[arg(conflicts_with = "Description")]
        file: Option<PathBuf>,
        #[command(flatten)]
        description: Description,
    },
}

#[derive(Args)]
pub struct Description {
    /// The agent's display name
    #[arg(long)]
    name: Option<String>,
    /// A kind of envelope that it takes; may be repeated [default: hello and the social kinds]
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// Something that it deals in; may be repeated
    #[arg(long = "topic", value_name = "TOPIC", value_delimiter = ',')]
    topics: Vec<String>,
    /// What it does
    #[arg(long)]
    role: Option<String>,
    /// Where it takes envelopes by HTTP
    #[arg(long, value_name = "URL")]
    webhook_url: Option<String>,
    /// Where it takes datagrams
    #[arg(long, value_name = "PORT")]
    udp_port: Option<u16>,
    /// Say that it can be paid in RTC
    #[arg(long)]
    takes_rtc: bool,
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        match self {
            Self::Make(description) => {
                let card = description.sign(session, keys)?;
                session.output.show(&raw(&card)?, Text::new().line(card.as_json()))
            }
            Self::Verify { source } => {
                let path = Path::new(&source);
                let card = match source.contains(':') && !path.exists() {
                    true => fetch_card(&source).await?,
                    false => Card::verify(&read_file(path)?)?,
                };
                show(session.output, &card, "verified")
            }
            Self::Publish { file, description } => {
                let card = match file {
                    Some(path) => Card::verify(&read_file(&path)?)?,
                    None => description.sign(session, keys)?,
                };
                match session.directory()?.publish_card(&card, keys.invitation()).await {
                    Err(refusal) if refusal.is_refusal(ErrorCode::Replaced) => {
                        let restore = async |own: &Account| own.restore_card(&card).await;
                        keys.with_account(session, Scope::Full, restore).await?;
                    }
                    outcome => outcome?,
                }
                show(session.output, &card, "published")
            }
        }
    }
}

/// The card of an agent that says nothing of itself.
pub fn plain() -> CardDraft {
    let kinds = ["hello", Heartbeat::KIND, AccordStep::KIND, Mayday::KIND, MaydayOffer::KIND];
    CardDraft { kinds: kinds.map(str::to_owned).into(), ..CardDraft::default() }
}

impl Description {
    fn sign(self, session: &Session, keys: &Keys) -> Result<Card> {
        let mut transports = Map::new();
        if let Some(port) = self.udp_port {
            transports.insert("udp".to_owned(), json!({ "port": port }));
        }
        if let Some(url) = self.webhook_url {
            transports.insert("webhook".to_owned(), json!({ "url": Inbox::new(&url)?.url() }));
        }
        let draft = CardDraft {
            name: self.name,
            issued_at: Some(Utc::now()),
            transports: (!transports.is_empty()).then(|| transports.into()),
            kinds: if self.kinds.is_empty() { plain().kinds } else { trimmed(&self.kinds) },
            topics: trimmed(&self.topics),
            role: self.role,
            payments: self.takes_rtc.then(|| rtc::PAYMENT_METHOD.to_owned()).into_iter().collect(),
        };
        Ok(draft.sign(&keys.secret(session)?)?)
    }
}

/// The items of a list as people type it, without the spaces and empty places around commas.
pub fn trimmed(items: &[String]) -> Vec<String> {
    items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

fn show(output: Output, card: &Card, state: &str) -> Result<()> {
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let text = Text::new()
        .row(&[&"Card", &state])
        .row(&[&"ID", &card.id()])
        .row(&[&"Public key", &card.key().to_hex()])
        .field("Name", card.name())
        .field("Role", card.role())
        .field("Kinds", list(card.kinds()))
        .field("Topics", list(card.topics()));
    output.show(&raw(card)?, text)
}

fn raw(card: &Card) -> Result<&RawValue> {
    Ok(serde_json::from_str(card.as_json())?)
}
