//! `inbox`: the intents that wait.

use std::time::Duration;

use anyhow::Result;
use beam_client::{Account, BeamId, Intent, Nonce, Scope, WaitingMail};
use chrono::{DateTime, Utc};
use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::support::{output::Text, session::Session};

/// Short enough for the idle limit of any proxy.
const ONE_POLL: Duration = Duration::from_secs(25);

#[derive(Args)]
pub struct Inbox {
    /// Wait until there is something to read
    #[arg(long)]
    wait: bool,

    /// How many to read, up to 100; they are hidden for a minute, then return until answered
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    limit: u32,
}

impl Inbox {
    pub async fn run(self, session: &Session) -> Result<()> {
        let read = async |own: &Account| {
            let mut intents = own.inbox(Duration::ZERO, self.limit).await?;
            while self.wait && intents.is_empty() {
                intents = own.inbox(ONE_POLL, self.limit).await?;
            }
            let hidden =
                if intents.is_empty() { own.waiting_mail(None).await?.items } else { Vec::new() };
            Ok((intents, hidden))
        };
        let (intents, hidden) = session.with_account(Scope::Run, read).await?;
        let listed = intents.iter().map(IntentJson::new).collect::<Result<Vec<_>>>()?;
        if !hidden.is_empty() {
            return session.output.show(&listed, describe_hidden(&hidden));
        }
        let heading = ["NONCE", "FROM", "INTENT", "PAYLOAD"];
        let text = Text::table(&heading, &listed, "The inbox is empty.", |text, shown| {
            text.row(&[shown.nonce, shown.from, &shown.intent, &shown.payload])
        });
        session.output.show(&listed, text)
    }
}

fn describe_hidden(mail: &[WaitingMail]) -> Text {
    let text = Text::new()
        .line(
            "Nothing new. Fetched mail is hidden for a minute, then returns until it is answered.",
        )
        .line("The latest that waits:")
        .row(&[&"NONCE", &"FROM", &"INTENT"]);
    mail.iter().fold(text, |text, one| text.row(&[&one.nonce, &one.from, &one.intent]))
}

/// An intent as scripts read it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IntentJson<'a> {
    nonce: &'a Nonce,
    from: &'a BeamId,
    on_behalf_of: Option<&'a BeamId>,
    intent: &'a str,
    payload: &'a RawValue,
    timestamp: DateTime<Utc>,
}

impl<'a> IntentJson<'a> {
    pub fn new(intent: &'a Intent) -> Result<Self> {
        Ok(Self {
            nonce: intent.nonce(),
            from: intent.sender(),
            on_behalf_of: intent.on_behalf_of(),
            intent: intent.name(),
            payload: serde_json::from_str(intent.payload_json())?,
            timestamp: intent.sent_at(),
        })
    }
}
