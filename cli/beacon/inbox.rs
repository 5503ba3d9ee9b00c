//! `beacon inbox`: what the listeners have accepted, and the envelopes in the agent's mail.

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, Result, ensure};
use beam_client::{
    Error, Scope,
    beacon::{BeaconId, Envelope},
};
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{
    Keys,
    agent::Acting,
    known_keys::GivenKeys,
    received::{self, Entry, Via},
    sighting::content,
};
use crate::support::{
    input,
    output::{self, Text},
    session::Session,
};

const MAIL_PER_FETCH: u32 = 100;
const MAX_FETCHES: usize = 10;

#[derive(Subcommand)]
pub enum Command {
    /// List the envelopes, the oldest first
    List {
        #[command(flatten)]
        filter: Filter,
        /// Only the latest ones
        #[arg(long, value_name = "COUNT")]
        limit: Option<usize>,
    },
    /// Count them
    Count(Filter),
    /// Show one, with its signature
    Show {
        /// As `list` shows it
        nonce: String,
    },
    /// Mark one as read
    Read {
        /// As `list` shows it
        nonce: String,
    },
}

#[derive(Args)]
pub struct Filter {
    /// Only those of this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only those received since then: a span ago such as 2h, a date, a time or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<DateTime<Utc>>,
    /// Only those that are not marked as read
    #[arg(long)]
    unread: bool,
    #[command(flatten)]
    known: GivenKeys,
}

/// A bare number is in Unix seconds, as for `beacon-skill`.
fn moment(text: &str) -> Result<DateTime<Utc>> {
    match text.trim().parse::<f64>() {
        Ok(seconds) if seconds.is_finite() => {
            DateTime::from_timestamp_millis((seconds * 1e3) as i64).context("that is too far off")
        }
        _ => input::moment(text),
    }
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let output = session.output;
        let own = keys.exists(session).then(|| keys.id(session)).transpose()?;
        match self {
            Self::List { filter, limit } => {
                let entries = filter.entries(session, keys, own).await?;
                let latest = &entries[entries.len().saturating_sub(limit.unwrap_or(usize::MAX))..];
                output.show(&latest, table(latest))
            }
            Self::Count(filter) => {
                let count = filter.entries(session, keys, own).await?.len();
                output.show(&json!({ "count": count }), Text::new().line(count))
            }
            Self::Show { nonce } => with_nonce(own, &nonce)?
                .iter()
                .try_for_each(|entry| output.show(entry, Text::new().line(&entry.envelope))),
            Self::Read { nonce } => {
                for entry in with_nonce(own, &nonce)? {
                    Entry { is_read: true, ..entry }.save()?;
                }
                output.done("It is marked as read.")
            }
        }
    }
}

impl Filter {
    async fn entries(
        &self,
        session: &Session,
        keys: &Keys,
        own: Option<BeaconId>,
    ) -> Result<Vec<Entry>> {
        if own.is_some()
            && let Err(error) = self.copy_mail(session, keys, own).await
        {
            // Two peers need no directory, so none at the default address is no news.
            let is_absent = matches!(error.downcast_ref(), Some(Error::Unreachable { .. }));
            if !is_absent || session.names_a_directory() {
                output::note(format_args!("warning: new mail is left out: {error:#}"));
            }
        }
        let mut entries = entries_of(own)?;
        entries.retain(|entry| {
            self.kind.as_ref().is_none_or(|kind| kind.trim() == entry.kind)
                && self.since.is_none_or(|since| entry.received_at >= since)
                && !(self.unread && entry.is_read)
        });
        Ok(entries)
    }

    /// The mail stays in the directory, for whichever program answers it.
    async fn copy_mail(&self, session: &Session, keys: &Keys, own: Option<BeaconId>) -> Result<()> {
        if keys.agent(session, Acting::AsSender).await?.is_none() {
            return Ok(());
        }
        let account = keys.account(session, Acting::AsSender, Scope::Run).await?;
        let known = self.known.with_trusted();
        let mut copied: HashSet<_> = entries_of(own)?.iter().map(Entry::id).collect();
        for _ in 0..MAX_FETCHES {
            let mail = account.inbox(Duration::ZERO, MAIL_PER_FETCH).await?;
            if mail.is_empty() {
                break;
            }
            for intent in mail.iter().filter(|intent| intent.name().starts_with("beacon.")) {
                let sighting = known.judge(Envelope::parse(intent.payload_json()), |_| Ok(()));
                let Some(entry) = Entry::of(&sighting, Via::Directory) else { continue };
                let entry = Entry { mailbox: own, received_at: intent.sent_at(), ..entry };
                if copied.insert(entry.id()) {
                    entry.save()?;
                }
            }
        }
        Ok(())
    }
}

fn entries_of(own: Option<BeaconId>) -> Result<Vec<Entry>> {
    let mut entries = received::entries()?;
    entries.retain(|entry| entry.mailbox.is_none() || entry.mailbox == own);
    Ok(entries)
}

/// Each sender picks its own nonces, so there can be several.
fn with_nonce(own: Option<BeaconId>, nonce: &str) -> Result<Vec<Entry>> {
    let mut entries = entries_of(own)?;
    entries.retain(|entry| entry.nonce.trim() == nonce.trim());
    ensure!(!entries.is_empty(), "no envelope has the nonce {nonce}: see `beacon inbox list`");
    Ok(entries)
}

fn table(entries: &[Entry]) -> Text {
    let heading = ["NONCE", "RECEIVED", "VIA", "SENDER", "KIND", "READ", "CONTENT"];
    Text::table(&heading, entries, "No envelopes.", |text, entry| {
        let (at, via) = (output::time(entry.received_at), output::name(entry.via));
        let read = if entry.is_read { "yes" } else { "no" };
        let says = content(&entry.envelope);
        text.row(&[&entry.nonce, &at, &via, &entry.sender, &entry.kind, &read, &says])
    })
}
