//! `delete`.

use anyhow::{Result, ensure};
use beam_client::{BeamId, Scope};
use clap::Args;

use crate::support::session::Session;

#[derive(Args)]
pub struct Delete {
    /// The agent's own ID, so that the wrong identity file deletes nothing
    id: BeamId,
}

impl Delete {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (id, own_id) = (self.id, session.own_id()?);
        ensure!(id == own_id, "you act as {own_id}: name the file of {id} with --identity");
        session.with_account(Scope::Full, async |own| own.delete().await).await?;
        session.output.done(format_args!("{id} is deleted. Only its key can register it again."))
    }
}
