//! `backup`.

use std::{
    io::{self, IsTerminal},
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use beam_directory::operations::{self, Location};
use bytesize::ByteSize;
use clap::Args;
use serde_json::json;

use crate::support::{
    output::{Output, Text},
    signals::Interrupt,
};

/// The file name that stands for stdin or stdout.
pub const STANDARD_STREAM: &str = "-";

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
