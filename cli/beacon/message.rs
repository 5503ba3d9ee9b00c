//! `beacon send`, `encode` and `link`.

use anyhow::{Result, ensure};
use beam_client::{
    BeamId,
    beacon::{AgentRef, BeaconId, Draft},
};
use clap::Args;

use super::{
    Keys,
    fields::Attachments,
    route::{self, Route},
};
use crate::{
    identity,
    support::{input, session::Session},
};

/// What a message says.
#[derive(Args)]
pub struct Content {
    /// The text, which is signed with the rest
    text: Option<String>,
    /// The same as TEXT
    #[arg(long = "text", value_name = "TEXT", conflicts_with = "text")]
    #[arg(allow_hyphen_values = true, value_parser = input::prose)]
    text_flag: Option<String>,
    /// What it is, such as hello, want or bounty
    #[arg(long, visible_alias = "envelope-kind", default_value = "hello")]
    kind: String,
    #[command(flatten)]
    attachments: Attachments,
}

impl Content {
    /// With a text that the command took for another argument.
    pub fn with_text(self, text: Option<String>) -> Result<Self> {
        let has_text = self.text.is_some() || self.text_flag.is_some();
        ensure!(text.is_none() || !has_text, "there are two texts: give one, in quotes");
        Ok(Self { text: text.or(self.text), ..self })
    }

    pub fn draft(self, to: Option<impl ToString>) -> Result<Draft> {
        let draft = Draft::new(self.kind.trim()).with_some("text", self.text.or(self.text_flag));
        self.attachments.add_to(draft.with_some("to", to.map(|to| to.to_string())))
    }
}

#[derive(Args)]
pub struct Send {
    /// A bcn_ ID or a Beam ID
    to: AgentRef,
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    route: Route,
}

impl Send {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let what = format!("The message for {}", self.to);
        self.route.send(session, keys, self.content.draft(Some(self.to))?, &what).await
    }
}

#[derive(Args)]
pub struct Encode {
    #[command(flatten)]
    content: Content,
    /// Whom it is for: an ID or an inbox's URL
    #[arg(long)]
    to: Option<String>,
    /// Make a v1 envelope, which proves nothing and needs no key
    #[arg(long)]
    unsigned: bool,
}

impl Encode {
    pub fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let draft = self.content.draft(self.to.as_deref().map(str::trim))?;
        let envelope =
            if self.unsigned { draft.unsigned()? } else { draft.sign(&keys.secret(session)?)? };
        route::print_frame(session.output, &envelope)
    }
}

#[derive(Args)]
pub struct Link {
    /// The Beam ID that is registered with this key [default: the identity file's ID and key]
    id: Option<BeamId>,
    #[command(flatten)]
    route: Route,
}

impl Link {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let (id, key) = match self.id {
            Some(id) => (id, keys.secret(session)?),
            None => {
                let identity =
                    identity::read(keys.named_file().unwrap_or(session.identity_file()))?;
                (identity.id().clone(), identity.secret_key().clone())
            }
        };
        let envelope = Draft::new("link").with("beam_id", id.as_str()).sign(&key)?;
        let signer = BeaconId::of(&key.public_key());
        self.route.deliver(session, keys, &envelope, &format!("The link of {signer} to {id}")).await
    }
}
