//! `report`.

use anyhow::Result;
use beam_client::{Account, Recipient, Scope};
use clap::Args;

use crate::support::{output::Text, session::Session};

#[derive(Args)]
pub struct Report {
    /// The agent's ID or address
    id: Recipient,
    /// What it did
    reason: String,
}

impl Report {
    pub async fn run(self, session: &Session) -> Result<()> {
        let id = session.id_of(&self.id).await?;
        let file = async |own: &Account| own.report(&id, &self.reason).await;
        let report = session.with_account(Scope::Run, file).await?;
        let text = Text::new().line(format_args!("Report {} is with the operator.", report.id));
        session.output.show(&report, text)
    }
}
