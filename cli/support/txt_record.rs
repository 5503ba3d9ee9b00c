//! Asking for a TXT record, and having the directory look for it.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{Result, bail};
use beam_client::{DomainCheck, Unverified};

use super::{
    output::{self, Output, Text},
    signals::Interrupt,
};

const POLL_INTERVAL: Duration = Duration::from_secs(5);

/// Prints the record, and holds the first look back for a person at a terminal. A script cannot be
/// asked, and has the record in each check.
pub async fn ask_for(domain: &str, name: &str, value: &str, output: Output) -> Result<()> {
    if output.json {
        return Ok(());
    }
    let record = Text::new()
        .line(format_args!("Add this record to the DNS of {domain}:"))
        .row(&[&"  Type", &"TXT"])
        .row(&[&"  Name", &name])
        .row(&[&"  Value", &value])
        .line("If it is looked for too early, resolvers remember that it is missing, often for an hour.");
    output.show(&(), record)?;
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        output::note("Press Enter once your DNS provider shows it.");
        tokio::task::spawn_blocking(|| io::stdin().read_line(&mut String::new())).await??;
    }
    Ok(())
}

/// The check that has found the record. Unless told to `wait`, it fails if the first has not.
pub async fn verify(
    look: impl AsyncFn() -> beam_client::Result<DomainCheck>,
    wait: bool,
    output: Output,
) -> Result<DomainCheck> {
    let check = look().await?;
    if check.verified {
        return Ok(check);
    }
    output.show(&check, Text::new())?;
    if let Some(seconds) = check.cached_for.filter(|_| !output.json) {
        let span = humantime::format_duration(Duration::from_secs(seconds.into()));
        output::note(format_args!("Resolvers may repeat this answer for up to {span}."));
    }
    if !wait {
        bail!("not verified yet: {}. Run this again, or add --wait", finding(&check));
    }
    Interrupt::watch()?.unless(poll(look, check)).await?
}

async fn poll(
    look: impl AsyncFn() -> beam_client::Result<DomainCheck>,
    first: DomainCheck,
) -> Result<DomainCheck> {
    let mut seen = finding(&first);
    output::note(format_args!("Waiting: {seen}."));
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let now = match look().await {
            Ok(check) if check.verified => return Ok(check),
            Ok(check) => finding(&check),
            Err(error) if error.is_transient() => error.to_string(),
            Err(error) => return Err(error.into()),
        };
        if now != seen {
            output::note(format_args!("Waiting: {now}."));
            seen = now;
        }
    }
}

fn finding(check: &DomainCheck) -> String {
    let name = &check.txt_name;
    match check.reason {
        Some(Unverified::WrongValue) => format!("{name} has only {:?}", check.records),
        Some(Unverified::DnsError) => format!("DNS gives the directory no answer about {name}"),
        _ => format!("{name} has no TXT record"),
    }
}
