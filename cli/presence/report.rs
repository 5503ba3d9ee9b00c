//! `presence report` and `presence run`: activities of scripts.

use std::{
    ffi::OsString,
    io::ErrorKind,
    os::unix::process::ExitStatusExt,
    path::{self, PathBuf},
    process,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use beam_presence::{
    client,
    daemon::MAX_TTL,
    phrase,
    run::{self, Outcome},
    wire::{self, State},
};
use clap::Args;

use super::endpoint::Endpoint;
use crate::support::{
    input,
    output::{self, Exit, Output, Text},
};

/// `EX_TEMPFAIL`: worth another try later.
const LEASE_REFUSED: u8 = 75;

// As shells and `env` have them.
const OWN_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;
const KILLED_BY: i32 = 128;

#[derive(Args)]
struct Reporter {
    /// Who works [default: this process]
    #[arg(long)]
    actor: Option<String>,

    /// The name that others see [default: the actor]
    #[arg(long, value_name = "NAME")]
    actor_label: Option<String>,

    /// The directory against which a relative target is resolved
    #[arg(long, default_value = ".", value_name = "DIR")]
    cwd: PathBuf,

    /// A note for the dashboard
    #[arg(long, allow_hyphen_values = true)]
    detail: Option<String>,

    /// Ask for the lease on the target, which one actor holds at a time
    #[arg(long)]
    exclusive: bool,

    /// Print no warnings
    #[arg(long)]
    quiet: bool,
}

impl Reporter {
    fn report(&self, kind: &str, action: &str, target: Option<&str>) -> Result<wire::Report> {
        let cwd = path::absolute(&self.cwd).context("cannot find the directory")?;
        let cwd = cwd.display().to_string();
        Ok(wire::Report {
            actor: self.actor.clone().unwrap_or_else(|| format!("{kind}:{}", process::id())),
            actor_label: self.actor_label.clone(),
            action: action.to_owned(),
            target: target.unwrap_or(&cwd).to_owned(),
            detail: self.detail.clone().unwrap_or_default(),
            cwd,
            exclusive: self.exclusive,
            ..wire::Report::default()
        })
    }

    fn warn(&self, warning: &str) {
        if !self.quiet {
            output::note(format_args!("warning: {warning}"));
        }
    }
}

#[derive(Args)]
pub struct Report {
    /// The kind of work, such as `editing` or `git:rebase`
    #[arg(long, default_value = "working")]
    action: String,

    /// A path, or the name of a shared resource [default: the directory]
    #[arg(long)]
    target: Option<String>,

    /// End the activity that has the same actor, action and target
    #[arg(long)]
    done: bool,

    #[command(flatten)]
    reporter: Reporter,
}

impl Report {
    pub async fn run(self, endpoint: Endpoint, output: Output) -> Result<()> {
        let Self { action, target, done, reporter } = self;
        let state = if done { State::Done } else { State::Active };
        let report = wire::Report { state, ..reporter.report("cli", &action, target.as_deref())? };
        match endpoint.client().report(&report).await {
            Ok(reported) => {
                phrase::caution(&reported).inspect(|caution| reporter.warn(caution));
                output.show(&reported, Text::new())
            }
            Err(refusal @ client::Error::Refused(_)) => Err(refusal.into()),
            // The script that calls this must work without a daemon.
            Err(error) => {
                reporter.warn(&format!("nothing was reported: {error}"));
                Ok(())
            }
        }
    }
}

#[derive(Args)]
pub struct Run {
    /// The kind of work, such as `deploying`
    action: String,

    /// A path, or the name of a shared resource
    target: String,

    /// The command and its arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,

    /// How long the activity stays if this process is killed outright
    #[arg(long, default_value = "1m", value_parser = lifetime, value_name = "SPAN")]
    ttl: Duration,

    #[command(flatten)]
    reporter: Reporter,
}

impl Run {
    /// Ends in an [`Exit`] with the command's code.
    pub async fn run(self, endpoint: Endpoint) -> Result<()> {
        let Self { action, target, command: words, ttl, reporter } = self;
        let report = reporter.report("script", &action, Some(&target))?;
        let (program, args) = words.split_first().context("name a command after --")?;
        let mut command = process::Command::new(program);
        command.args(args);
        let run = run::Run::new(endpoint.client(), report, ttl, |why| reporter.warn(why));
        let (code, failure) = match run.around(command).await {
            Ok(Outcome::Exited(status)) => {
                let killed = || KILLED_BY + status.signal().unwrap_or_default();
                return Err(Exit(status.code().unwrap_or_else(killed) as u8).into());
            }
            Ok(Outcome::LeaseRefused) => (LEASE_REFUSED, "it did not get the lease".to_owned()),
            Ok(Outcome::RequestRefused(why)) => (OWN_FAILURE, why.to_string()),
            Err(error) if error.kind() == ErrorKind::NotFound => (NOT_FOUND, error.to_string()),
            Err(error) => (CANNOT_RUN, error.to_string()),
        };
        output::note(format_args!("error: {} was not run: {failure}", program.display()));
        Err(Exit(code).into())
    }
}

fn lifetime(text: &str) -> Result<Duration> {
    let span = input::span(text)?;
    ensure!(
        (Duration::from_secs(1)..=MAX_TTL).contains(&span),
        "it must be from a second to a week"
    );
    Ok(span)
}
