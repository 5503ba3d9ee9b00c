//! `presence watch`: the process around [`beam_presence::watch`].

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use beam_presence::{
    home::Home,
    watch::{self, Reporter},
};
use clap::Args;

use super::endpoint::Endpoint;
use crate::support::{output, signals::Interrupt};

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
        let watch = watch::Watch::start(&dir, Home::from_env()?.path()).with_context(cannot)?;
        output::note(format_args!("Watching {} as {actor}. Ctrl-C ends it.", dir.display()));
        let warn = |warning: &str| output::note(format_args!("warning: {warning}"));
        let reporter = Reporter::new(endpoint.client(), actor, dir, warn);
        tokio::select! {
            failed = report_edits(watch, reporter) => failed.with_context(cannot),
            () = interrupt.received() => Ok(()),
        }
    }
}

async fn report_edits(
    mut watch: watch::Watch,
    mut reporter: Reporter<impl FnMut(&str)>,
) -> Result<()> {
    loop {
        reporter.report(watch.edits().await?).await;
    }
}
