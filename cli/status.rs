//! `status`: what became of an intent.

use std::time::Duration;

use anyhow::Result;
use beam_client::{Account, IntentStatus, Nonce, Scope};
use clap::Args;

use crate::support::{
    output::{self, Text},
    session::Session,
};

/// Short enough for the idle limit of any proxy.
pub const ONE_POLL: Duration = Duration::from_secs(25);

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
