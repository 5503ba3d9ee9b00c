//! `backup` and `restore`.

use std::{
    io::{self, IsTerminal},
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use beam_directory::operations::{self, Location};
use bytesize::ByteSize;
use clap::Args;
use serde_json::json;

use crate::{
    output::{Output, Text},
    signals::Interrupt,
};

const STANDARD_STREAM: &str = "-";

#[derive(Args)]
pub struct Backup {
    /// The new file to write, or - for stdout
    file: PathBuf,
    #[command(flatten)]
    location: Location,
}

impl Backup {
    pub async fn run(self, output: Output) -> Result<()> {
        // So that a signal removes the unfinished file, and stops a Postgres that was started.
        let mut interrupt = Interrupt::watch()?;
        if self.file == Path::new(STANDARD_STREAM) {
            let stdout = io::stdout();
            ensure!(!stdout.is_terminal(), "a terminal would garble the backup: redirect it");
            let stdout = stdout.as_fd().try_clone_to_owned()?.into();
            return interrupt.unless(operations::back_up(&self.location, stdout)).await?;
        }
        let bytes =
            interrupt.unless(operations::back_up_to_file(&self.location, &self.file)).await??;
        let (file, size) = (self.file.to_string_lossy(), ByteSize(bytes));
        let text = format_args!("Wrote {file} ({size}). It holds the directory's private key.");
        output.show(&json!({ "file": file, "bytes": bytes }), Text::new().line(text))
    }
}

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
