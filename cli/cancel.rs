//! `cancel`.

use anyhow::Result;
use beam_client::{Nonce, Scope};
use clap::Args;

use crate::support::{output::Text, session::Session};

#[derive(Args)]
pub struct Cancel {
    /// As `send --queue` printed it, or `status` lists it
    nonce: Nonce,
}

impl Cancel {
    pub async fn run(self, session: &Session) -> Result<()> {
        let status = session.with_account(Scope::Run, async |own| own.cancel(&self.nonce).await);
        let text = Text::new().line(format_args!("{} is cancelled.", self.nonce));
        session.output.show(&status.await?, text)
    }
}
