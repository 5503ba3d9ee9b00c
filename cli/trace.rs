//! `trace`: find calls, and why they failed.

use anyhow::{Context, Result};
use beam_client::{
    IntentState, LoggedIntent, Nonce, Operator, OrgName, Page, Recipient, Scope, Trace,
};
use chrono::{DateTime, Utc};
use clap::Args;

use crate::support::{
    input::{self, Paging},
    output::{self, Text},
    session::Session,
};

#[derive(Args)]
pub struct TraceArgs {
    /// Show this call in full [default: list the latest]
    nonce: Option<Nonce>,

    /// The calls of the members of this org, which you own
    #[arg(long, value_name = "NAME", conflicts_with = "all")]
    org: Option<OrgName>,

    /// Everyone's calls, with the operator's token. Without an agent, that is the default
    #[arg(long)]
    all: bool,

    /// The token that the server was started with
    #[arg(long, env = "BEAM_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    admin_token: Option<String>,

    /// Only calls that this agent sent, by its ID or address
    #[arg(long, value_name = "ID")]
    from: Option<Recipient>,

    /// Only calls to this agent
    #[arg(long, value_name = "ID")]
    to: Option<Recipient>,

    /// Only intents of this name
    #[arg(long, value_name = "NAME")]
    intent: Option<String>,

    /// Only calls that ended with this code, be it the directory's or a handler's
    #[arg(long, value_name = "CODE")]
    error_code: Option<String>,

    /// Only calls that were refused, failed, expired or got a failed result
    #[arg(long)]
    failed: bool,

    /// Only calls that were refused, with those that others sent to this agent
    #[arg(long)]
    refused: bool,

    /// Only calls from then on: a span ago such as 2h, a date in UTC, or a time in RFC 3339
    #[arg(long, value_name = "WHEN", value_parser = input::moment)]
    since: Option<DateTime<Utc>>,

    /// Only calls before then
    #[arg(long, value_name = "WHEN", value_parser = input::moment)]
    until: Option<DateTime<Utc>>,

    /// How many to show, up to 100
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    limit: u32,

    #[command(flatten)]
    paging: Paging,
}

impl TraceArgs {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        for agent in [&mut self.from, &mut self.to].into_iter().flatten() {
            *agent = session.id_of(agent).await?.into();
        }
        let has_only_token =
            self.admin_token.is_some() && self.org.is_none() && session.own_id().is_err();
        let page = if self.all || has_only_token {
            let token = self
                .admin_token
                .as_deref()
                .context("set BEAM_ADMIN_TOKEN, or give --admin-token")?;
            let operator = Operator::new(&session.directory()?, token)?;
            self.first_matches(async |trace| operator.trace(trace).await).await?
        } else if let Some(org) = &self.org {
            let owner = session.account(Scope::Full).await?;
            self.first_matches(async |trace| owner.trace_org(org, trace).await).await?
        } else {
            let own = session.account(Scope::Run).await?;
            self.first_matches(async |trace| own.trace(trace).await).await?
        };
        let text = if self.nonce.is_some() && !page.items.is_empty() {
            in_full(&page.items)
        } else {
            table(&page.items)
        };
        session.output.show(&page, text.more(page.next_cursor.as_deref()))
    }

    /// Goes on past the pages on which the directory found nothing in its time.
    async fn first_matches(
        &self,
        read: impl AsyncFn(&Trace) -> beam_client::Result<Page<LoggedIntent>>,
    ) -> Result<Page<LoggedIntent>> {
        let mut cursor = self.paging.cursor.clone();
        loop {
            let page = read(&self.filters().after(cursor)).await?;
            if !page.items.is_empty() || page.next_cursor.is_none() {
                return Ok(page);
            }
            cursor = page.next_cursor;
        }
    }

    fn filters(&self) -> Trace {
        Trace::new()
            .nonce(self.nonce.clone())
            .sender(self.from.as_deref().cloned())
            .recipient(self.to.as_deref().cloned())
            .intent(self.intent.as_deref())
            .error_code(self.error_code.as_deref())
            .failed(self.failed.then_some(true))
            .refused(self.refused.then_some(true))
            .since(self.since)
            .until(self.until)
            .limit(self.limit)
    }
}

fn table(calls: &[LoggedIntent]) -> Text {
    let heading = ["TIME", "NONCE", "FROM", "TO", "INTENT", "TOOK", "OUTCOME"];
    Text::table(&heading, calls, "No call matches.", |text, call| {
        let (status, took) = (&call.status, took(call).unwrap_or_else(|| "-".to_owned()));
        let intent = format!("{:.40}", status.intent);
        text.row(&[
            &output::time(call.at),
            &status.nonce,
            &output::agent(&status.from, status.from_address.as_ref()),
            &output::agent(&status.to, status.to_address.as_ref()),
            &intent,
            &took,
            &outcome(call),
        ])
    })
}

fn in_full(calls: &[LoggedIntent]) -> Text {
    calls.iter().enumerate().fold(Text::new(), |text, (place, call)| {
        let (status, text) = (&call.status, if place == 0 { text } else { text.line("") });
        text.row(&[&"Time", &output::time(call.at)])
            .row(&[&"From", &output::agent(&status.from, status.from_address.as_ref())])
            .row(&[&"To", &output::agent(&status.to, status.to_address.as_ref())])
            .row(&[&"Intent", &status.intent])
            .row(&[&"Sent", &if status.queued { "as mail" } else { "live" }])
            .row(&[&"Outcome", &outcome(call)])
            .field("Took", took(call))
            .field("Reason", status.error.as_ref())
            .field("Rule", call.refused_by.as_ref())
            .field("Waiting for", status.waiting_for.as_ref())
            .field("Trace", call.traceparent)
    })
}

fn outcome(call: &LoggedIntent) -> String {
    let how = match call.status.status {
        _ if call.refused => "refused".to_owned(),
        IntentState::Answered if call.failed => "failed at the recipient".to_owned(),
        state => output::name(state),
    };
    match &call.status.error_code {
        Some(code) => format!("{how}: {code}"),
        None => how,
    }
}

fn took(call: &LoggedIntent) -> Option<String> {
    call.duration_ms
        .map(|ms| if ms < 10_000 { format!("{ms} ms") } else { format!("{} s", ms / 1000) })
}
