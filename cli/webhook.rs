//! `webhook`.

use anyhow::Result;
use beam_client::Scope;
use clap::Subcommand;
use serde_json::json;

use crate::support::{output::Text, session::Session};

#[derive(Subcommand)]
pub enum Webhook {
    /// Set the URL, and print the secret that its requests are signed with
    Set {
        /// Where to post intents
        #[arg(value_name = "URL")]
        target: String,
    },
    /// Stop posting intents
    Remove,
}

impl Webhook {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Self::Set { target } = self else {
            session.with_account(Scope::Full, async |own| own.remove_webhook().await).await?;
            return session.output.done("The webhook is removed.");
        };
        let hook =
            session.with_account(Scope::Full, async |own| own.set_webhook(&target).await).await?;
        let secret = hook.secret.expose();
        let text = Text::new().row(&[&"URL", &hook.url]).row(&[&"Secret", &secret]);
        session.output.show(&json!({ "url": hook.url, "secret": secret }), text)
    }
}
