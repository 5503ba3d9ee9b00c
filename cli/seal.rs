//! `seal`: the agent's encryption key, and its pins of other agents.

use anyhow::{Context, Result};
use beam_client::{Client, EncryptionKey, PeerPin, Recipient, Scope};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::support::{
    output::{self, Output, Text},
    session::Session,
};

#[derive(Args)]
pub struct Seal {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show this agent's encryption key, which is the default, or the keys pinned for another
    Show {
        /// The other agent's ID or address
        name: Option<Recipient>,
    },
    /// Publish an encryption key, so that callers seal what they send
    Enable,
    /// Publish a new key; the old one is kept for 30 days, for the mail that waits
    NewKey,
    /// Take the key out of the agent's record; callers that have pinned it must accept that
    Disable,
    /// After KEY_CHANGED: pin the keys that another agent has now, once its owner has confirmed them
    Accept {
        /// Its ID or address
        name: Recipient,
    },
}

impl Seal {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (client, output) = (session.client()?, session.output);
        match self.command.unwrap_or(Command::Show { name: None }) {
            Command::Show { name: None } => {
                let (id, own) = (client.id(), client.directory().lookup(client.id()).await?);
                let own = own.with_context(|| format!("{id} is not registered here"))?;
                show_own(&client, own.encryption_key.as_ref(), output)
            }
            Command::Show { name: Some(name) } => {
                let pin = client.keyring().pin(&name.name())?;
                show_pin(&pin.with_context(|| format!("no key of {name} is pinned"))?, output)
            }
            Command::Enable => {
                show_own(&client, Some(&client.publish_encryption_key().await?), output)
            }
            Command::NewKey => {
                show_own(&client, Some(&client.rotate_encryption_key().await?), output)
            }
            Command::Disable => {
                session.account_of(&client, Scope::Full).await?.remove_encryption_key().await?;
                output.done(format_args!("{} has no encryption key in its record.", client.id()))
            }
            Command::Accept { name } => show_pin(&client.accept_keys(&name).await?, output),
        }
    }
}

fn show_own(client: &Client, published: Option<&EncryptionKey>, output: Output) -> Result<()> {
    let (keyring, identity_key) = (client.keyring(), client.identity().public_key());
    let (kept, folder) =
        (keyring.sealing_keys()?, keyring.folder().map(|path| path.display().to_string()));
    let can_open =
        published.is_some_and(|key| kept.iter().any(|own| own.to_string() == key.public_key));
    let advice = match published {
        None => "publish a key with `beam-directory seal enable`",
        Some(_) if can_open => "keep a copy of the folder; `listen --sealed` refuses plain intents",
        Some(_) => {
            "that key is not in the folder: put it back, or run `beam-directory seal new-key`"
        }
    };
    let text = Text::new()
        .row(&[&"ID", client.id()])
        .row(&[&"Identity key", &identity_key])
        .row(&[&"Encryption key", &published.map_or("none", |key| &key.public_key)])
        .field("Made", published.map(|key| output::time(key.created_at.instant())))
        .field("Folder", folder.as_ref())
        .row(&[&"Next", &advice]);
    let summary = json!({
        "beamId": client.id(),
        "identityKey": identity_key,
        "encryptionKey": published,
        "canOpen": can_open,
        "folder": folder,
    });
    output.show(&summary, text)
}

fn show_pin(pin: &PeerPin, output: Output) -> Result<()> {
    let key = pin.encryption_key.as_ref();
    let text = Text::new()
        .row(&[&"Pinned", &pin.name])
        .row(&[&"Identity key", &pin.identity_key])
        .row(&[&"Encryption key", &key.map_or("none".to_owned(), |key| key.public_key.to_string())])
        .field("Made", key.map(|key| output::time(key.created_at.instant())));
    output.show(pin, text)
}
