//! `verify-domain`.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{Result, bail};
use beam_client::{BeamId, Directory, DomainCheck, Scope, Unverified};
use clap::Args;

use crate::support::{
    output::{self, Text},
    session::Session,
    signals::Interrupt,
};

const POLL_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct VerifyDomain {
    /// Such as example.com
    domain: String,

    /// Keep checking until the record is found
    #[arg(long)]
    wait: bool,

    /// Give the domain up instead, whether it is verified or pending
    #[arg(long, conflicts_with = "wait")]
    remove: bool,
}

impl VerifyDomain {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (directory, id) = (session.directory()?, session.own_id()?);
        if self.remove {
            session
                .with_account(Scope::Full, async |own| own.remove_domain(&self.domain).await)
                .await?;
            return session.output.done(format_args!("{} is no domain of {id}.", self.domain));
        }
        let claim = session
            .with_account(Scope::Full, async |own| own.claim_domain(&self.domain).await)
            .await?;
        if !claim.verified && !session.output.json {
            session.output.show(&claim, record(&claim))?;
            until_published().await?;
        }
        let mut check = if claim.verified { claim } else { directory.check_domain(&id).await? };

        if !check.verified {
            // A script has the record in each check, and gets no line but those.
            session.output.show(&check, Text::new())?;
            if let Some(seconds) = check.cached_for.filter(|_| !session.output.json) {
                let span = humantime::format_duration(Duration::from_secs(seconds.into()));
                output::note(format_args!("Resolvers may repeat this answer for up to {span}."));
            }
            if !self.wait {
                bail!("not verified yet: {}. Run this again, or add --wait", finding(&check));
            }
            check = Interrupt::watch()?.unless(poll(&directory, &id, check)).await??;
        }
        let verified = Text::new().line(format_args!("{} is verified for {id}.", check.domain));
        session.output.show(&check, verified)
    }
}

fn record(claim: &DomainCheck) -> Text {
    Text::new()
        .line(format_args!("Add this record to the DNS of {}:", claim.domain))
        .row(&[&"  Type", &"TXT"])
        .row(&[&"  Name", &claim.txt_name])
        .row(&[&"  Value", &claim.txt_value])
        .line("If it is looked for too early, resolvers remember that it is missing, often for an hour.")
}

/// Holds the first look back for a person at a terminal. A script cannot be asked.
async fn until_published() -> Result<()> {
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        output::note("Press Enter once your DNS provider shows it.");
        tokio::task::spawn_blocking(|| io::stdin().read_line(&mut String::new())).await??;
    }
    Ok(())
}

async fn poll(directory: &Directory, id: &BeamId, first: DomainCheck) -> Result<DomainCheck> {
    let mut seen = finding(&first);
    output::note(format_args!("Waiting: {seen}."));
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let now = match directory.check_domain(id).await {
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
