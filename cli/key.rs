//! `key`: API keys for other programs.

use anyhow::Result;
use beam_client::{ApiKeyInfo, ApiKeyOptions, Scope};
use clap::{Args, Subcommand};
use serde_json::json;
use uuid::Uuid;

use crate::support::{
    output::{self, Text},
    session::Session,
};

#[derive(Args)]
pub struct Key {
    #[command(subcommand)]
    command: Option<Command>,

    /// Let the key also rotate, delete, and set domains, webhooks, delegations and invitations
    #[arg(long)]
    full: bool,

    /// Let the key only send, receive, report progress, upload and beat: the kind for a URL
    #[arg(long, conflicts_with = "full")]
    delivery_only: bool,

    /// Pool the key's sockets, so that several copies of the agent share its intents
    #[arg(long)]
    shared: bool,

    /// End every other API key of the agent
    #[arg(long)]
    revoke_others: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the agent's API keys, without their secrets
    List,
    /// End an API key and close its sockets
    Revoke {
        /// As `key list` shows it
        id: Uuid,
    },
}

impl Key {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self.command {
            None => self.create(session).await,
            Some(Command::List) => list(session).await,
            Some(Command::Revoke { id }) => {
                session.with_account(Scope::Full, async |own| own.revoke_api_key(id).await).await?;
                session.output.done(format_args!("The API key {id} is revoked."))
            }
        }
    }

    async fn create(&self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let scope = if self.full { Scope::Full } else { Scope::Run };
        let kind = if self.delivery_only {
            ApiKeyOptions::delivery_only()
        } else {
            ApiKeyOptions::new(scope)
        };
        let new = client
            .create_api_key(kind.shared(self.shared).revoke_others(self.revoke_others))
            .await?;

        let (id, key) = (new.info.id, new.api_key.expose());
        let url = format!("{}/k/{key}", client.directory().url());
        let text = Text::new()
            .row(&[&"API key", &key])
            .row(&[&"URL", &url])
            .row(&[&"Scope", &powers(&new.info)])
            .row(&[&"ID", &id])
            .line("Give the URL to a published client as its directory URL, and keep it secret.");
        let shown = json!({
            "apiKey": key, "url": url, "scope": scope, "deliveryOnly": new.info.delivery_only, "id": id,
        });
        session.output.show(&shown, text)
    }
}

async fn list(session: &Session) -> Result<()> {
    let keys = session.with_account(Scope::Run, async |own| own.api_keys().await).await?;
    let heading = ["ID", "SCOPE", "SOCKETS", "CREATED"];
    let text = Text::table(&heading, &keys, "No API keys.", |text, key| {
        let sockets = if key.shared { "pooled" } else { "single" };
        text.row(&[&key.id, &powers(key), &sockets, &output::time(key.created_at)])
    });
    session.output.show(&keys, text)
}

fn powers(key: &ApiKeyInfo) -> String {
    if key.delivery_only { "delivery only".to_owned() } else { output::name(key.scope) }
}
