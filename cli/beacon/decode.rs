//! `beacon decode`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use beam_client::beacon::{decode_body, decode_text};
use beam_protocol::Json;
use clap::Args;

use super::{keys::read_file, known_keys::GivenKeys};
use crate::support::output::Output;

#[derive(Args)]
pub struct Decode {
    /// Any text, or an envelope as bare JSON; `-` is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The same as FILE
    #[arg(long = "file", value_name = "FILE", conflicts_with = "file")]
    file_flag: Option<PathBuf>,
    #[command(flatten)]
    known: GivenKeys,
}

impl Decode {
    pub fn run(self, output: Output) -> Result<()> {
        let text = read_file(self.file_flag.as_ref().unwrap_or(&self.file))?;
        // A long log is read to its end, where an inbox would stop at its limits.
        let is_prose = Json::parse(&text).is_err() && decode_text(&text).next().is_some();
        let found = if is_prose { decode_text(&text).collect() } else { decode_body(&text) };
        let count = found.len();
        ensure!(count > 0, "there is no envelope in the text");

        let known = self.known.with_trusted();
        let mut refused = 0;
        for decoded in found {
            let sighting = known.judge(decoded, |_| Ok(()));
            refused += usize::from(!sighting.receipt.accepted);
            sighting.show(output)?;
        }
        ensure!(refused == 0, "{refused} of {count} envelopes did not verify");
        Ok(())
    }
}
