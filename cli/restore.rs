//! `restore`.

use std::{
    io::{self, IsTerminal},
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use beam_directory::operations::{self, Location};
use clap::Args;

use crate::{
    backup::STANDARD_STREAM,
    support::{output::Output, signals::Interrupt},
};

#[derive(Args)]
pub struct Restore {
    /// A file that `backup` wrote, or - for stdin
    file: PathBuf,
    #[command(flatten)]
    location: Location,
}

impl Restore {
    pub async fn run(self, output: Output) -> Result<()> {
        let backup = if self.file == Path::new(STANDARD_STREAM) {
            let stdin = io::stdin();
            ensure!(!stdin.is_terminal(), "a backup cannot come from a terminal: redirect it");
            stdin.as_fd().try_clone_to_owned().map(std::fs::File::from)
        } else {
            std::fs::File::open(&self.file)
        };
        let backup = backup.with_context(|| format!("cannot read {}", self.file.display()))?;
        let restore = operations::restore(&self.location, tokio::fs::File::from_std(backup));
        Interrupt::watch()?.unless(restore).await??;
        output.done("Restored. The directory can be started.")
    }
}
