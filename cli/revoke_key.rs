//! `revoke-key`.

use anyhow::Result;
use beam_client::{PublicKey, Scope};
use clap::Args;

use crate::support::session::Session;

#[derive(Args)]
pub struct RevokeKey {
    /// As `identity show --identity RETIRED_FILE` prints it
    #[arg(value_parser = |text: &str| text.parse::<PublicKey>().map(Box::new))]
    public_key: Box<PublicKey>,
}

impl RevokeKey {
    pub async fn run(self, session: &Session) -> Result<()> {
        let key = &self.public_key;
        session.with_account(Scope::Full, async |own| own.revoke_key(key).await).await?;
        session.output.done(format_args!("The signing key {key} is revoked."))
    }
}
