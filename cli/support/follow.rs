//! Showing a task's progress as it comes: its text on stdout, and its notes on stderr.

use std::collections::BTreeMap;

use anyhow::Result;
use beam_client::{Call, Error, Reply};
use serde_json::value::RawValue;

use super::output::{self, Output, Text};

pub struct Follower {
    output: Output,
    /// What the present run has written.
    text: String,
}

impl Follower {
    pub fn new(output: Output) -> Self {
        Self { output, text: String::new() }
    }

    /// Returns at the task's end, or once its reports can no longer be trusted.
    pub async fn show_progress(&mut self, call: &mut Call) -> Result<()> {
        let outcome = self.show_reports(call).await;
        if let Some(Error::Sealing(why)) =
            outcome.as_ref().err().and_then(|error| error.downcast_ref())
        {
            output::note_below(
                self.is_mid_line(),
                format_args!("[no more progress is shown: {why}]"),
            );
            return Ok(());
        }
        outcome
    }

    async fn show_reports(&mut self, call: &mut Call) -> Result<()> {
        while let Some(progress) = call.next().await? {
            if self.output.json {
                self.output.show(&BTreeMap::from([("progress", progress)]), Text::new())?;
                continue;
            }
            if progress.restarted {
                self.end_line()?;
                self.text.clear();
                output::note("[the work has begun anew: drop the text above]");
            }
            if let Some(note) = &progress.note {
                output::note_below(self.is_mid_line(), format_args!("[{note}]"));
            }
            self.write(&progress.text)?;
        }
        Ok(())
    }

    /// Prints the part of a successful answer that the progress has not shown.
    pub async fn show_the_rest(&mut self, reply: &Reply) -> Result<()> {
        let payload = reply.payload_json()?;
        let whole = if self.text.is_empty() { String::new() } else { reply.text().await? };
        let rest = whole.strip_prefix(&self.text).filter(|_| !whole.is_empty());
        let Some(rest) = rest else {
            self.end_line()?;
            return self.output.show(reply, Text::new().line(payload));
        };
        self.write(rest)?;
        self.end_line()?;
        let mut others: BTreeMap<String, &RawValue> = serde_json::from_str(payload)?;
        others.remove("message");
        if others.is_empty() {
            return Ok(());
        }
        self.output.show(reply, Text::new().line(serde_json::to_string(&others)?))
    }

    pub fn end_line(&mut self) -> Result<()> {
        if self.is_mid_line() { self.write("\n") } else { Ok(()) }
    }

    fn is_mid_line(&self) -> bool {
        !self.text.is_empty() && !self.text.ends_with('\n')
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.text.push_str(text);
        output::write_prose(text)
    }
}
