//! `knowledge`: a project's manifest and docs, for the agents that work on it.

mod check;
mod init;
mod options;
mod publish;
mod serve;
mod verdict;

use anyhow::Result;
use clap::Subcommand;

use crate::support::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Draft a beacon.yaml from what the repository shows. It never replaces a file
    Init(init::Init),
    /// Check the manifest and its docs
    Validate(check::Validate),
    /// Show one answer of each of the five tools
    Inspect(check::Inspect),
    /// Answer an MCP client on stdin and stdout
    Serve(serve::Serve),
    /// Have the directory answer for the project, under this agent
    Publish(publish::Publish),
    /// Remove what this agent has published
    Unpublish,
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Init(command) => command.run(session.output),
            Self::Validate(command) => command.run(session.output),
            Self::Inspect(command) => command.run(session.output),
            Self::Serve(command) => command.run().await,
            Self::Publish(command) => command.run(session).await,
            Self::Unpublish => publish::unpublish(session).await,
        }
    }
}
