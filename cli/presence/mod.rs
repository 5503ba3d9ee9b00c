//! `presence`: collision warnings for agents that work in one repository.

mod endpoint;
mod hook;
mod init;
mod lifecycle;
mod mcp;
mod own_path;
mod report;
mod serve;
mod sharing;
mod status;
mod watch;

use anyhow::Result;
use clap::{Args, CommandFactory, Subcommand, parser::ValueSource};

use self::endpoint::Endpoint;
pub use self::hook::is_meant as is_meant_for_the_hook;
use crate::{Cli, support::session::Session};

#[derive(Args)]
pub struct Presence {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    endpoint: Endpoint,
}

#[derive(Subcommand)]
enum Command {
    /// Set up Claude Code or Codex
    Init(init::Init),
    /// Show who is at work
    Status,
    /// Start or end an activity
    Report(report::Report),
    /// Run a command, as an activity that lasts as long as it does
    Run(report::Run),
    /// Report the changes that any editor makes in a directory
    Watch(watch::Watch),
    /// Run the daemon; with --url and --identity, share with the agent's organisation from now on
    Serve(serve::Serve),
    /// Run the daemon in the background, with the flags of `serve`
    Start(lifecycle::Start),
    /// Stop the daemon
    Stop,
    /// Have the daemon start over, with the flags that it has
    Restart,
    /// Print or delete the log
    Logs(status::Logs),
    /// The hook that Claude Code runs, with an event on stdin; it always exits with 0
    Hook(hook::Hook),
    /// The MCP server, on stdin and stdout
    Mcp,
}

impl Presence {
    pub fn is_hook(&self) -> bool {
        matches!(self.command, Command::Hook(_))
    }

    pub async fn run(self, session: &Session) -> Result<()> {
        let (endpoint, output) = (self.endpoint.or_default(), session.output);
        match self.command {
            Command::Init(command) => command.run(endpoint, output),
            Command::Status => status::status(endpoint, output).await,
            Command::Report(command) => command.run(endpoint, output).await,
            Command::Run(command) => command.run(endpoint).await,
            Command::Watch(command) => command.run(endpoint).await,
            // Only here, and only as a flag, does 0 ask for any free port.
            Command::Serve(command) if is_typed("port") => {
                command.run(self.endpoint, session).await
            }
            Command::Serve(command) => command.run(endpoint, session).await,
            Command::Start(command) => command.run(endpoint, session).await,
            Command::Stop => lifecycle::stop(endpoint, output).await,
            Command::Restart => lifecycle::restart(endpoint, session).await,
            Command::Logs(command) => command.run(output),
            Command::Hook(command) => command.run(endpoint),
            Command::Mcp => mcp::serve(endpoint).await,
        }
    }
}

/// Whether a flag is on the command line, and not taken from a variable.
fn is_typed(flag: &str) -> bool {
    let arguments = Cli::command().get_matches();
    let source = arguments.subcommand().and_then(|(_, presence)| presence.value_source(flag));
    source == Some(ValueSource::CommandLine)
}
