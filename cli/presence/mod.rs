//! `presence`: collision warnings for agents that work in one repository.

mod endpoint;
mod hook;
mod init;
mod lifecycle;
mod report;
mod serve;
mod status;
mod watch;

use anyhow::Result;
use clap::{Args, Subcommand};

use self::endpoint::Endpoint;
pub use self::hook::is_meant as is_meant_for_the_hook;
use crate::session::Session;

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
    /// Run the daemon; with --url and --identity, share with the agent's organisation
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
        let (endpoint, output) = (self.endpoint, session.output);
        match self.command {
            Command::Init(command) => command.run(endpoint, output),
            Command::Status => status::status(endpoint, output).await,
            Command::Report(command) => command.run(endpoint, output).await,
            Command::Run(command) => command.run(endpoint).await,
            Command::Watch(command) => command.run(endpoint).await,
            Command::Serve(command) => command.run(endpoint, session).await,
            Command::Start(command) => command.run(endpoint, session).await,
            Command::Stop => lifecycle::stop(endpoint, output).await,
            Command::Restart => lifecycle::restart(endpoint, session).await,
            Command::Logs(command) => command.run(output),
            Command::Hook(command) => command.run(endpoint),
            Command::Mcp => watch::mcp(endpoint).await,
        }
    }
}
