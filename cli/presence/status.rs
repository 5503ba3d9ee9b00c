//! `presence status` and `presence logs`.

use std::fs;

use anyhow::{Context, Result};
use beam_presence::{
    client::Client,
    home::Home,
    phrase,
    wire::{Filter, PROGRAM, SharingStatus},
};
use chrono::NaiveDate;
use clap::Args;
use serde_json::json;

use super::endpoint::Endpoint;
use crate::support::output::{Output, Text};

pub async fn status(endpoint: Endpoint, output: Output) -> Result<()> {
    let client = Client::new(endpoint.port);
    let url = client.url();
    let Some(health) = client.health().await? else {
        let line = format!("No daemon runs at {url}. `beam-directory presence start` starts one.");
        return output.show(&json!({ "running": false, "url": url }), Text::new().line(line));
    };
    let activities = client.activities(&Filter::default()).await?;
    let heading = ["WHO", "ACTION", "TARGET"];
    let table = Text::table(&heading, &activities, "Nobody is at work.", |table, work| {
        let lease = if work.exclusive { " (holds the lease)" } else { "" };
        table.row(&[&phrase::who(work), &work.action, &format_args!("{}{lease}", work.target)])
    });
    let program = if health.is_ours() { PROGRAM } else { "agent-beacon" };
    let text = table
        .line("")
        .field("Dashboard", Some(&url))
        .field("Version", Some(format!("{program} {}", health.version)))
        .field("Sharing", health.sharing.as_ref().map(describe));
    let value = json!({
        "running": true,
        "url": url,
        "program": program,
        "version": health.version,
        "sharing": health.sharing,
        "activities": activities,
    });
    output.show(&value, text)
}

pub fn describe(SharingStatus { machine, directory, connected, error }: &SharingStatus) -> String {
    let how = format!("as {machine} through {directory}");
    match (connected, error) {
        (true, _) => how,
        (false, Some(error)) => format!("{how}, but not connected: {error}"),
        (false, None) => format!("{how}, but not connected yet"),
    }
}

#[derive(Args)]
pub struct Logs {
    /// How many of the last lines
    #[arg(long, short = 'n', alias = "n", default_value_t = 200, value_name = "N")]
    tail: usize,

    /// The day, in UTC [default: the latest]
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<NaiveDate>,

    /// Print where the logs are
    #[arg(long, conflicts_with = "clear")]
    path: bool,

    /// Delete that day's log, or with no day all of them
    #[arg(long)]
    clear: bool,
}

impl Logs {
    pub fn run(self, output: Output) -> Result<()> {
        let home = Home::from_env()?;
        let dir = home.logs().display().to_string();
        if self.path {
            return output.show(&json!({ "path": dir }), Text::new().line(&dir));
        }
        let mut days = home.log_days().with_context(|| format!("cannot read {dir}"))?;
        days.retain(|&day| self.date.is_none_or(|date| date == day));
        if self.clear {
            let deleted = days.iter().try_for_each(|&day| fs::remove_file(home.log_of(day)));
            deleted.with_context(|| format!("cannot delete the logs in {dir}"))?;
            return output.done(format_args!("Logs deleted: {}", days.len()));
        }
        let Some(&day) = days.first() else {
            let of_day = self.date.map(|date| format!(" of {date}")).unwrap_or_default();
            let text = Text::new().line(format_args!("There is no log{of_day} in {dir}."));
            return output.show(&json!({ "date": self.date, "lines": [] }), text);
        };
        let log = fs::read(home.log_of(day)).with_context(|| format!("cannot read {dir}"))?;
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<&str> = log.lines().collect();
        let lines = &lines[lines.len().saturating_sub(self.tail)..];
        let text = lines.iter().fold(Text::new(), Text::line);
        output.show(&json!({ "date": day, "lines": lines }), text)
    }
}
