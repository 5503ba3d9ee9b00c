//! `presence watch` and `presence mcp`: the clients that stay.

use std::{env, path::PathBuf, process};

use anyhow::{Context, Result, ensure};
use beam_presence::{client::Client, home::Home, mcp, phrase, watch};
use clap::Args;

use super::endpoint::Endpoint;
use crate::{output, signals::Interrupt};

#[derive(Args)]
pub struct Watch {
    /// The directory, with all that is under it
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Who edits [default: watch: and the directory's name]
    #[arg(long)]
    actor: Option<String>,
}

impl Watch {
    pub async fn run(self, endpoint: Endpoint) -> Result<()> {
        let cannot = || format!("cannot watch {}", self.dir.display());
        let dir = self.dir.canonicalize().with_context(cannot)?;
        ensure!(dir.is_dir(), "{}: it is not a directory", cannot());
        let name = dir.file_name().unwrap_or_default().display();
        let actor = self.actor.clone().unwrap_or_else(|| format!("watch:{name}"));
        let mut interrupt = Interrupt::watch()?;
        let watch = watch::Watch::start(&dir, Home::from_env()?.path(), actor.clone());
        let watch = watch.with_context(cannot)?;
        output::note(format_args!("Watching {} as {actor}. Ctrl-C ends it.", dir.display()));
        tokio::select! {
            failed = report_edits(watch, endpoint.client()) => failed.with_context(cannot),
            () = interrupt.received() => Ok(()),
        }
    }
}

async fn report_edits(mut watch: watch::Watch, client: Client) -> Result<()> {
    loop {
        for edit in watch.edits().await? {
            let warning = match client.report(&edit).await {
                Ok(reported) => phrase::caution(&reported),
                Err(error) => Some(format!("not reported: {error}")),
            };
            warning.inspect(|warning| {
                output::note(format_args!("warning: {}: {warning}", edit.target));
            });
        }
    }
}

pub async fn mcp(endpoint: Endpoint) -> Result<()> {
    let mut interrupt = Interrupt::watch()?;
    let server = mcp::Server::new(endpoint.client(), env::current_dir()?);
    server.serve_stdio(interrupt.received()).await?;
    // The runtime would wait for a read from stdin, which cannot be cancelled.
    process::exit(0)
}
