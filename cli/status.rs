//! `status`: what became of an intent.

use std::time::Duration;

use anyhow::Result;
use beam_client::{IntentState, IntentStatus, Nonce, Reply, Scope};
use clap::Args;

use crate::support::{
    follow::Follower,
    output::{self, Text},
    session::Session,
};

#[derive(Args)]
pub struct Status {
    /// As `send --queue` printed it [default: list the latest intents]
    nonce: Option<Nonce>,

    /// Wait until it is answered, fails or expires
    #[arg(long, requires = "nonce")]
    wait: bool,

    /// Wait, and meanwhile show the text and the notes that the recipient reports
    #[arg(long, requires = "nonce")]
    follow: bool,

    /// Continue the list where the page before ended
    #[arg(long, conflicts_with = "nonce")]
    cursor: Option<String>,
}

impl Status {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Some(nonce) = &self.nonce else { return self.list(session).await };
        let account = session.account(Scope::Run).await?;
        // At once, so that a directory that is down is reported, and not waited for.
        let mut status = account.status(nonce, Duration::ZERO).await?;
        let mut call = account.follow(nonce);
        if self.follow {
            let mut follower = Follower::new(session.output);
            follower.show_progress(&mut call).await?;
            follower.end_line()?;
        }
        if (self.wait || self.follow) && !status.status.is_final() {
            status = call.ended().await?;
        }
        session.output.show(&status, describe(&status))
    }

    async fn list(&self, session: &Session) -> Result<()> {
        let cursor = self.cursor.as_deref();
        let page = session.with_account(Scope::Run, async |own| own.history(cursor).await).await?;
        let heading = ["NONCE", "STATUS", "FROM", "TO", "INTENT"];
        let text = Text::table(&heading, &page.items, "No intents yet.", |text, item| {
            let (from, to) = parties(item);
            text.row(&[&item.nonce, &state(item), &from, &to, &item.intent])
        });
        session.output.show(&page, text.more(page.next_cursor.as_deref()))
    }
}

/// An answer that is a failure must not look like a success.
fn state(status: &IntentStatus) -> String {
    match status {
        IntentStatus { status: IntentState::Answered, success: Some(false), .. } => {
            "answered: failure".to_owned()
        }
        _ => output::name(status.status),
    }
}

fn parties(status: &IntentStatus) -> (String, String) {
    let from = output::agent(&status.from, status.from_address.as_ref());
    (from, output::agent(&status.to, status.to_address.as_ref()))
}

fn describe(status: &IntentStatus) -> Text {
    let (reply, (from, to)) = (status.reply.as_ref(), parties(status));
    let text = Text::new()
        .row(&[&"Intent", &status.intent])
        .row(&[&"From", &from])
        .row(&[&"To", &to])
        .row(&[&"Status", &state(status)])
        .field("Waiting for", status.waiting_for.as_ref())
        .field("Note", status.note.as_ref())
        .field("Sealed", reply.is_some_and(Reply::is_sealed).then_some("yes"))
        .field("Answer", reply.and_then(|reply| reply.payload_json().ok()))
        .field("Failure", reply.and_then(|reply| reply.failure()))
        .field("Reason", status.error.as_ref());
    status.timeline.iter().fold(text, |text, step| {
        text.row(&[&format_args!("  {}", output::name(step.status)), &output::time(step.at)])
    })
}
