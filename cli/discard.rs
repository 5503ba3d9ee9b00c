//! `discard`.

use anyhow::Result;
use beam_client::{Nonce, Scope};
use clap::Args;

use crate::support::session::Session;

#[derive(Args)]
pub struct Discard {
    /// As `inbox` shows it
    nonce: Nonce,
}

impl Discard {
    pub async fn run(self, session: &Session) -> Result<()> {
        session.with_account(Scope::Run, async |own| own.discard(&self.nonce).await).await?;
        session.output.done(format_args!("{} is discarded.", self.nonce))
    }
}
