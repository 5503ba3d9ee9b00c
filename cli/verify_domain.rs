//! `verify-domain`.

use anyhow::Result;
use beam_client::Scope;
use clap::Args;

use crate::support::{output::Text, session::Session, txt_record};

#[derive(Args)]
pub struct VerifyDomain {
    /// Such as example.com
    domain: String,

    /// Keep checking until the record is found
    #[arg(long)]
    wait: bool,

    /// Give the domain up instead, whether it is verified or pending
    #[arg(long, conflicts_with = "wait")]
    remove: bool,
}

impl VerifyDomain {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (directory, id) = (session.directory()?, session.own_id()?);
        if self.remove {
            session
                .with_account(Scope::Full, async |own| own.remove_domain(&self.domain).await)
                .await?;
            return session.output.done(format_args!("{} is no domain of {id}.", self.domain));
        }
        let claim = session
            .with_account(Scope::Full, async |own| own.claim_domain(&self.domain).await)
            .await?;
        let output = session.output;
        let check = if claim.verified {
            claim
        } else {
            txt_record::ask_for(&claim.domain, &claim.txt_name, &claim.txt_value, output).await?;
            txt_record::verify(async || directory.check_domain(&id).await, self.wait, output)
                .await?
        };
        output
            .show(&check, Text::new().line(format_args!("{} is verified for {id}.", check.domain)))
    }
}
