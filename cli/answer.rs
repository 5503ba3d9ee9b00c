//! `answer`.

use anyhow::Result;
use beam_client::{Failure, Nonce, Scope};
use clap::Args;

use crate::support::{input, session::Session};

#[derive(Args)]
pub struct Answer {
    /// As `inbox` shows it
    nonce: Nonce,

    /// A JSON object, or - to read one from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    payload: String,

    /// Answer with a failure that gives this reason
    #[arg(long, value_name = "REASON", conflicts_with = "payload")]
    fail: Option<String>,
}

impl Answer {
    pub async fn run(self, session: &Session) -> Result<()> {
        let outcome = match self.fail {
            Some(reason) => Err(Failure::new("REFUSED", reason)),
            None => Ok(input::payload(&self.payload)?),
        };
        let result = session.client()?.try_sign_result(&self.nonce, outcome)?;
        session.with_account(Scope::Run, async |own| own.answer(&result).await).await?;
        session.output.done(format_args!("{} is answered.", self.nonce))
    }
}
