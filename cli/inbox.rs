//! `inbox`: the intents that wait.

use std::time::Duration;

use anyhow::Result;
use beam_client::{Account, Address, AgentName, BeamId, Intent, Nonce, Scope, WaitingMail};
use chrono::{DateTime, Utc};
use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::support::{
    output::{self, Text},
    session::Session,
};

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

    /// Publish an encryption key, and answer plain intents with SEALING_REQUIRED
    #[arg(long)]
    sealed: bool,
}

impl Inbox {
    pub async fn run(self, session: &Session) -> Result<()> {
        // The SDK says there which intents it has refused or left.
        output::log_warnings();
        let own = self.account(session).await?;
        let mut intents = own.inbox(Duration::ZERO, self.limit).await?;
        while self.wait && intents.is_empty() {
            intents = own.inbox(ONE_POLL, self.limit).await?;
        }
        let hidden =
            if intents.is_empty() { own.waiting_mail(None).await?.items } else { Vec::new() };
        let listed = intents.iter().map(IntentJson::new).collect::<Result<Vec<_>>>()?;
        if !hidden.is_empty() {
            return session.output.show(&listed, describe_hidden(&hidden));
        }
        let heading = ["NONCE", "FROM", "INTENT", "PAYLOAD"];
        let text = Text::table(&heading, &listed, "The inbox is empty.", |text, shown| {
            let from = output::agent(shown.from, shown.from_address.as_ref());
            text.row(&[shown.nonce, &from, &shown.intent, &shown.payload])
        });
        session.output.show(&listed, text)
    }

    async fn account(&self, session: &Session) -> Result<Account> {
        if self.sealed {
            return session.account_of(&session.client()?.into_sealed().await?, Scope::Run).await;
        }
        session.account(Scope::Run).await
    }
}

fn describe_hidden(mail: &[WaitingMail]) -> Text {
    let text = Text::new()
        .line(
            "Nothing new. Fetched mail is hidden for a minute, then returns until it is answered.",
        )
        .line("The latest that waits:")
        .row(&[&"NONCE", &"FROM", &"INTENT"]);
    mail.iter().fold(text, |text, one| {
        text.row(&[&one.nonce, &output::agent(&one.from, one.from_address.as_ref()), &one.intent])
    })
}

/// An intent as scripts read it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IntentJson<'a> {
    nonce: &'a Nonce,
    from: &'a BeamId,
    #[serde(skip_serializing_if = "Option::is_none")]
    from_address: Option<Address>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sealed: bool,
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
            from_address: match intent.sender_name() {
                AgentName::Address(address) => Some(address),
                AgentName::Id(_) => None,
            },
            sealed: intent.is_sealed(),
            on_behalf_of: intent.on_behalf_of(),
            intent: intent.name(),
            payload: serde_json::from_str(intent.payload_json())?,
            timestamp: intent.sent_at(),
        })
    }
}
