//! `beacon pay` and `balance`. They reach only the node that the user names.

use anyhow::{Context, Result};
use beam_client::beacon::{
    RtcNode,
    rtc::{Address, Amount, Transfer},
};
use chrono::Utc;
use clap::Args;

use super::{Keys, service};
use crate::support::{
    output::{self, Exit, Text},
    session::Session,
};

const WRONG_USAGE: Exit = Exit(2);

#[derive(Args)]
pub struct Pay {
    /// RTC and 40 hex digits
    to: Address,
    /// How many RTC
    amount: Amount,
    /// What it is for
    #[arg(long, default_value = "", hide_default_value = true)]
    memo: String,
    /// Tells it from the payer's other transfers [default: the time in Unix milliseconds]
    #[arg(long)]
    nonce: Option<i64>,
    #[command(flatten)]
    node: Node,
    /// Print the signed transfer, and send nothing
    #[arg(long, visible_alias = "dry-run")]
    print: bool,
}

impl Pay {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let Self { to, amount, memo, .. } = self;
        let nonce = self.nonce.unwrap_or_else(|| Utc::now().timestamp_millis());
        let transfer = Transfer { to, amount, memo, nonce }.sign(&keys.secret(session)?)?;
        if self.print {
            let text = Text::new().line(serde_json::to_string(&transfer)?);
            return session.output.show(&transfer, text);
        }
        let answer = match self.node.open()?.pay(&transfer).await {
            Err(error) if service::may_have_acted(&error) => Err(error).context(format!(
                "the transfer may or may not have been made; to repeat this very one, add \
                 --nonce {nonce}"
            ))?,
            outcome => outcome?,
        };
        let heading = format!("The node took the transfer of {amount} to {to}.");
        service::show(session.output, &heading, &answer)
    }
}

#[derive(Args)]
pub struct Balance {
    /// RTC and 40 hex digits [default: the key's own address]
    pub address: Option<Address>,
    #[command(flatten)]
    node: Node,
}

impl Balance {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let address = match self.address {
            Some(address) => address,
            None => Address::of(&keys.public(session)?),
        };
        let answer = self.node.open()?.balance(address).await?;
        service::show(session.output, &format!("The node's word on {address}:"), &answer)
    }
}

#[derive(Args)]
struct Node {
    /// The RustChain node; there is no default
    #[arg(long, env = "RUSTCHAIN_URL", hide_env_values = true, value_name = "URL")]
    node: Option<String>,
}

impl Node {
    fn open(&self) -> Result<RtcNode> {
        // Not left to clap, which would miss a variable that had to be cleaned.
        let Some(url) = &self.node else {
            output::note("error: there is no default node: give --node <URL> or set RUSTCHAIN_URL");
            return Err(WRONG_USAGE.into());
        };
        Ok(RtcNode::new(url)?)
    }
}
