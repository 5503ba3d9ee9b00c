//! `beacon pay` and `balance`. They reach only the node that the user names.

use anyhow::{Context, Result};
use beam_client::{
    Error,
    beacon::{
        RtcNode,
        rtc::{Address, Amount, Transfer},
    },
};
use chrono::Utc;
use clap::Args;
use serde_json::{Map, Value};

use super::Keys;
use crate::support::{
    output::{Output, Text},
    session::Session,
};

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
    /// The RustChain node; there is no default
    #[arg(long, value_name = "URL", required_unless_present = "print")]
    node: Option<String>,
    /// Print the signed transfer, and send nothing
    #[arg(long)]
    print: bool,
}

impl Pay {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let Self { to, amount, memo, .. } = self;
        let nonce = self.nonce.unwrap_or_else(|| Utc::now().timestamp_millis());
        let transfer = Transfer { to, amount, memo, nonce }.sign(&keys.secret(session)?)?;
        let Some(node) = self.node.filter(|_| !self.print) else {
            let text = Text::new().line(serde_json::to_string(&transfer)?);
            return session.output.show(&transfer, text);
        };
        let answer = match RtcNode::new(&node)?.pay(&transfer).await {
            Err(error) if error.is_transient() || matches!(error, Error::Unexpected(_)) => {
                Err(error).context(format!(
                    "the transfer may or may not have been made; to repeat this very one, add \
                     --nonce {nonce}"
                ))?
            }
            outcome => outcome?,
        };
        show(session.output, format!("The node took the transfer of {amount} to {to}."), &answer)
    }
}

#[derive(Args)]
pub struct Balance {
    /// RTC and 40 hex digits [default: the key's own address]
    address: Option<Address>,
    /// The RustChain node; there is no default
    #[arg(long, value_name = "URL")]
    node: String,
}

impl Balance {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let address = match self.address {
            Some(address) => address,
            None => Address::of(&keys.public(session)?),
        };
        let answer = RtcNode::new(&self.node)?.balance(address).await?;
        show(session.output, format!("The node's word on {address}:"), &answer)
    }
}

/// A node's answers have no fixed shape, so each field is shown as it came.
fn show(output: Output, heading: String, answer: &Map<String, Value>) -> Result<()> {
    let heading = Text::new().line(heading);
    output.show(answer, answer.iter().fold(heading, |text, (name, value)| text.row(&[name, value])))
}
