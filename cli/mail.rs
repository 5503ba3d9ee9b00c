//! `status`, `inbox`, `answer`, `discard` and `webhook`: the mailbox.

use std::time::Duration;

use anyhow::Result;
use beam_client::{Account, BeamId, Failure, Intent, IntentStatus, Nonce, Scope, WaitingMail};
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{json, value::RawValue};

use crate::{
    input,
    output::{self, Text},
    session::Session,
};

/// Short enough for the idle limit of any proxy.
const ONE_POLL: Duration = Duration::from_secs(25);

#[derive(Args)]
pub struct Status {
    /// As `send --queue` printed it [default: list the latest intents]
    nonce: Option<Nonce>,

    /// Wait until it is answered, fails or expires
    #[arg(long, requires = "nonce")]
    wait: bool,

    /// Continue the list where the page before ended
    #[arg(long, conflicts_with = "nonce")]
    cursor: Option<String>,
}

impl Status {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Some(nonce) = &self.nonce else { return self.list(session).await };
        let follow = async |own: &Account| {
            let mut status = own.status(nonce, Duration::ZERO).await?;
            while self.wait && !status.status.is_final() {
                status = own.status(nonce, ONE_POLL).await?;
            }
            Ok(status)
        };
        let status = session.with_account(Scope::Run, follow).await?;
        session.output.show(&status, describe(&status))
    }

    async fn list(&self, session: &Session) -> Result<()> {
        let cursor = self.cursor.as_deref();
        let page = session.with_account(Scope::Run, async |own| own.history(cursor).await).await?;
        let heading = ["NONCE", "STATUS", "FROM", "TO", "INTENT"];
        let text = Text::table(&heading, &page.items, "No intents yet.", |text, item| {
            text.row(&[&item.nonce, &output::name(item.status), &item.from, &item.to, &item.intent])
        });
        session.output.show(&page, text.more(page.next_cursor.as_deref()))
    }
}

fn describe(status: &IntentStatus) -> Text {
    let reply = status.reply.as_ref();
    let text = Text::new()
        .row(&[&"Intent", &status.intent])
        .row(&[&"From", &status.from])
        .row(&[&"To", &status.to])
        .row(&[&"Status", &output::name(status.status)])
        .field("Answer", reply.and_then(|reply| reply.payload_json().ok()))
        .field("Failure", reply.and_then(|reply| reply.failure()))
        .field("Reason", status.error.as_ref());
    status.timeline.iter().fold(text, |text, step| {
        text.row(&[&format_args!("  {}", output::name(step.status)), &output::time(step.at)])
    })
}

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
        let letters = intents.iter().map(Letter::new).collect::<Result<Vec<_>>>()?;
        if !hidden.is_empty() {
            return session.output.show(&letters, describe_hidden(&hidden));
        }
        let heading = ["NONCE", "FROM", "INTENT", "PAYLOAD"];
        let text = Text::table(&heading, &letters, "The inbox is empty.", |text, letter| {
            text.row(&[letter.nonce, letter.from, &letter.intent, &letter.payload])
        });
        session.output.show(&letters, text)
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
pub struct Letter<'a> {
    nonce: &'a Nonce,
    from: &'a BeamId,
    on_behalf_of: Option<&'a BeamId>,
    intent: &'a str,
    payload: &'a RawValue,
    timestamp: DateTime<Utc>,
}

impl<'a> Letter<'a> {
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

#[derive(Args)]
pub struct Discard {
    /// As `inbox` shows it
    nonce: Nonce,
}

impl Discard {
    pub async fn run(self, session: &Session) -> Result<()> {
        session.with_account(Scope::Run, async |own| own.discard(&self.nonce).await).await?;
        session.output.done(format_args!("{} is discarded.", self.nonce))
    }
}

#[derive(Subcommand)]
pub enum Webhook {
    /// Set the URL, and print the secret that its requests are signed with
    Set {
        /// Where to post intents
        #[arg(value_name = "URL")]
        target: String,
    },
    /// Stop posting intents
    Remove,
}

impl Webhook {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Self::Set { target } = self else {
            session.with_account(Scope::Full, async |own| own.remove_webhook().await).await?;
            return session.output.done("The webhook is removed.");
        };
        let hook =
            session.with_account(Scope::Full, async |own| own.set_webhook(&target).await).await?;
        let secret = hook.secret.expose();
        let text = Text::new().row(&[&"URL", &hook.url]).row(&[&"Secret", &secret]);
        session.output.show(&json!({ "url": hook.url, "secret": secret }), text)
    }
}
