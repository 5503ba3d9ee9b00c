//! The `beam-directory` command.

mod acl;
mod admin;
mod answer;
mod apply;
mod backup;
mod beacon;
mod bench;
mod cancel;
mod delegation;
mod delete;
mod demo;
mod discard;
mod doctor;
mod federation;
mod health;
mod identity;
mod inbox;
mod key;
mod knowledge;
mod listen;
mod lookup;
mod org;
mod presence;
mod register;
mod report;
mod restore;
mod revoke_key;
mod rotate;
mod seal;
mod search;
mod send;
mod serve;
mod stats;
mod status;
mod support;
mod trace;
mod trust;
mod verify_domain;
mod webhook;

use std::{env, io, process::ExitCode};

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use tokio::runtime::{self, Runtime};

use crate::support::{
    output::{self, Exit, PipeClosed},
    session::Session,
    variables::Variables,
};

/// A frame makes many small allocations, and frees them on other threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FIRST_STEPS: &str = "\
From nothing to an answered intent:
  beam-directory serve                              # leave it running; go on in another terminal
  beam-directory identity new me@beam.directory
  beam-directory register
  beam-directory send echo@beam.directory greet '{\"hello\":\"world\"}'

Then an agent of your own, which any program can be:
  beam-directory listen --exec 'tr a-z A-Z'         # leave it running too
  beam-directory send me@beam.directory shout '{\"hello\":\"world\"}'";

/// The post office for AI agents: addresses, domain proofs, trust and signed intents
#[derive(Parser)]
#[command(name = "beam-directory", version, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    session: Session,
}

#[derive(Subcommand)]
enum Command {
    /// Run the directory
    Serve(Box<serve::Serve>),
    /// Watch two agents register, find each other and exchange a signed intent
    Demo,
    /// Make or show the file that holds an agent's ID and private key
    #[command(subcommand)]
    Identity(identity::Command),
    /// Register the identity, or change its profile
    Register(register::Register),
    /// Print a new API key and the URL that carries it; list or revoke keys
    Key(key::Key),
    /// Show one agent
    Lookup(lookup::Lookup),
    /// Find agents
    Search(search::SearchArgs),
    /// Explain an agent's trust score
    Trust(trust::Explain),
    /// Show the directory in figures
    Stats,
    /// Prove a domain with a DNS record
    VerifyDomain(verify_domain::VerifyDomain),
    /// Send an intent and print the answer
    Send(send::Send),
    /// Show what became of an intent, or list the latest
    Status(status::Status),
    /// Find calls, and why they failed: your own, your org's or everyone's
    Trace(Box<trace::TraceArgs>),
    /// End a task that this agent sent, and have its handler stopped
    Cancel(cancel::Cancel),
    /// Read the intents that wait for this agent
    Inbox(inbox::Inbox),
    /// Answer an intent from the inbox
    Answer(answer::Answer),
    /// Throw away an intent from the inbox
    Discard(discard::Discard),
    /// Stay connected and answer intents, with any program
    Listen(listen::Listen),
    /// Have intents posted to a URL
    #[command(subcommand)]
    Webhook(webhook::Webhook),
    /// Have what is sent to this agent encrypted, and accept other agents' new keys
    Seal(seal::Seal),
    /// Replace the agent's signing key
    Rotate(rotate::Rotate),
    /// Declare a former signing key compromised, so that mail that it signed is not delivered
    RevokeKey(revoke_key::RevokeKey),
    /// Delete the agent, with its profile, trust, API keys and waiting mail
    Delete(delete::Delete),
    /// Decide who may write to this agent
    #[command(subcommand)]
    Acl(acl::Acl),
    /// Let another agent send on this one's behalf
    #[command(subcommand)]
    Delegation(delegation::Delegate),
    /// Tell the operator about an agent that misbehaves
    Report(report::Report),
    /// Claim an organisation, and manage its members, rules, privacy and addresses
    #[command(subcommand)]
    Org(org::Command),
    /// Make an organisation match a YAML file
    Apply(apply::Apply),
    /// Signed envelopes, heartbeats, accords and maydays, by the Beacon protocol
    Beacon(Box<beacon::Beacon>),
    /// Warn coding agents that work in one repository of each other
    Presence(Box<presence::Presence>),
    /// Tell coding agents about a project, from its beacon.yaml and its docs
    #[command(subcommand)]
    Knowledge(Box<knowledge::Command>),
    /// The operator's commands
    Admin(admin::Admin),
    /// Check the database, DNS, clock, file limit and NATS that `serve` would use
    Doctor(Box<doctor::Doctor>),
    /// Exit with 0 if the node takes new work
    Health,
    /// Save the whole directory to a file, also while it runs
    Backup(backup::Backup),
    /// Load a backup into an empty directory
    Restore(restore::Restore),
    /// Put a directory under load, and measure it
    Bench(bench::Bench),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    fn runtime(&self) -> io::Result<Runtime> {
        match self {
            // It runs before every edit, and has no time for a pool of threads.
            Self::Presence(command) if command.is_hook() => {
                runtime::Builder::new_current_thread().build()
            }
            _ => Runtime::new(),
        }
    }

    async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Serve(command) => command.run().await,
            Self::Demo => demo::run(session).await,
            Self::Identity(command) => command.run(session),
            Self::Register(command) => command.run(session).await,
            Self::Key(command) => command.run(session).await,
            Self::Lookup(command) => command.run(session).await,
            Self::Search(command) => command.run(session).await,
            Self::Trust(command) => command.run(session).await,
            Self::Stats => stats::run(session).await,
            Self::VerifyDomain(command) => command.run(session).await,
            Self::Send(command) => command.run(session).await,
            Self::Status(command) => command.run(session).await,
            Self::Trace(command) => command.run(session).await,
            Self::Cancel(command) => command.run(session).await,
            Self::Inbox(command) => command.run(session).await,
            Self::Answer(command) => command.run(session).await,
            Self::Discard(command) => command.run(session).await,
            Self::Listen(command) => command.run(session).await,
            Self::Webhook(command) => command.run(session).await,
            Self::Seal(command) => command.run(session).await,
            Self::Rotate(command) => command.run(session).await,
            Self::RevokeKey(command) => command.run(session).await,
            Self::Delete(command) => command.run(session).await,
            Self::Acl(command) => command.run(session).await,
            Self::Delegation(command) => command.run(session).await,
            Self::Report(command) => command.run(session).await,
            Self::Org(command) => command.run(session).await,
            Self::Apply(command) => command.run(session).await,
            Self::Beacon(command) => command.run(session).await,
            Self::Presence(command) => command.run(session).await,
            Self::Knowledge(command) => command.run(session).await,
            Self::Admin(command) => command.run(session).await,
            Self::Doctor(command) => command.run(session.output).await,
            Self::Health => health::run(session).await,
            Self::Backup(command) => command.run(session.output).await,
            Self::Restore(command) => command.run(session.output).await,
            Self::Bench(command) => command.run(session).await,
            Self::Completions { shell } => {
                // Into memory first, because the generator panics when a write fails.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "beam-directory", &mut script);
                output::write_stdout(&script)
            }
        }
    }
}

fn parse(variables: &mut Variables) -> Result<Cli, clap::Error> {
    let words: Vec<_> = env::args_os().collect();
    let matches = variables.clean_for(Cli::command(), &words).try_get_matches_from(words);
    Cli::from_arg_matches(&matches.map_err(|usage| variables.name_in_usage(usage))?)
}

fn main() -> ExitCode {
    let mut variables = Variables::default();
    let Cli { command, session } = match parse(&mut variables) {
        Ok(cli) => cli,
        // Claude Code takes the code for wrong usage, 2, as an order to block the edit.
        Err(usage) if presence::is_meant_for_the_hook() => {
            let _ = usage.print();
            return ExitCode::SUCCESS;
        }
        Err(usage) => usage.exit(),
    };
    let runtime = command.runtime().context("cannot start the runtime");
    match runtime.and_then(|runtime| runtime.block_on(command.run(&session))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<PipeClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            if let Some(&Exit(code)) = error.downcast_ref() {
                return code.into();
            }
            session.output.fail_naming(&variables, &error);
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_collide() {
        Cli::command().debug_assert();
    }
}
