//! Everything that the commands print. Much of it was written by other agents, so all of it passes
//! through [`printable`].

use std::{
    fmt::Display,
    io::{self, ErrorKind, IsTerminal, Write},
};

use anyhow::{Context, Result};
use beam_client::{Address, BeamId, Recipient};
use beam_directory::operations::with_causes;
use chrono::{DateTime, SecondsFormat, Utc};
use clap::Args;
use serde::Serialize;
use serde_json::json;
use tabwriter::TabWriter;
use tracing::Level;
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, format::debug_fn},
    prelude::*,
};

use super::{hints, variables::Variables};

/// Whoever read the output has had enough, as `head` does. That is no failure.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub struct PipeClosed;

/// The command has said all that there is to say, and ends with this exit code.
#[derive(Debug, thiserror::Error)]
#[error("exit code {0}")]
pub struct Exit(pub u8);

#[derive(Debug, Clone, Copy, Args)]
pub struct Output {
    /// Print JSON, one value to a line, for scripts
    #[arg(long, global = true)]
    pub json: bool,
}

impl Output {
    /// Prints `value` for scripts, or `text` for people.
    pub fn show(self, value: &impl Serialize, text: Text) -> Result<()> {
        if self.json {
            let line = printable(serde_json::to_string(value)?) + "\n";
            return write_stdout(line.as_bytes());
        }
        let mut aligned = TabWriter::new(Vec::new());
        aligned.write_all(text.0.as_bytes())?;
        write_stdout(&aligned.into_inner()?)
    }

    /// Confirms a change that has nothing to show.
    pub fn done(self, what: impl Display) -> Result<()> {
        self.show(&json!({ "ok": true }), Text::new().line(what))
    }

    pub fn fail(self, error: &anyhow::Error) {
        self.fail_naming(&Variables::default(), error);
    }

    /// Names `variables` in place of their flags.
    pub fn fail_naming(self, variables: &Variables, error: &anyhow::Error) {
        let cause = error.downcast_ref::<beam_client::Error>();
        let message = match cause {
            Some(beam_client::Error::Refused(refusal)) => {
                let context = error.chain().take_while(|link| !link.is::<beam_client::Error>());
                let context: String = context.map(|link| format!("{link}: ")).collect();
                format!("{context}{}", hints::with_hint(refusal))
            }
            _ => with_causes(error),
        };
        let message = variables.name_in(&message);
        if self.json {
            let code = cause.and_then(beam_client::Error::code);
            return note(json!({ "error": message, "errorCode": code }));
        }
        // The server's own errors can have several lines, and hold no other agent's text.
        match cause {
            Some(_) => note(format_args!("error: {message}")),
            None => format!("error: {message}").lines().for_each(note),
        }
        if let Some(beam_client::Error::Unreachable { .. }) = cause {
            note("Start one with `beam-directory serve`, or name another with --url.");
        }
    }
}

/// Lines for people. The cells of neighbouring rows line up.
#[derive(Debug, Default)]
#[must_use]
pub struct Text(String);

impl Text {
    pub fn new() -> Self {
        Self::default()
    }

    /// A table, or the line `if_empty` in place of one without rows.
    pub fn table<T>(
        heading: &[&str],
        items: &[T],
        if_empty: &str,
        row: impl Fn(Self, &T) -> Self,
    ) -> Self {
        if items.is_empty() {
            return Self::new().line(if_empty);
        }
        items.iter().fold(Self(heading.join("\t") + "\n"), row)
    }

    pub fn line(self, line: impl Display) -> Self {
        self.row(&[&line])
    }

    pub fn row(mut self, cells: &[&dyn Display]) -> Self {
        let cells: Vec<String> = cells.iter().map(printable).collect();
        self.0.push_str(cells.join("\t").trim_end());
        self.0.push('\n');
        self
    }

    /// A row of a label and its value, if there is one.
    pub fn field(self, label: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.row(&[&label, &value]),
            None => self,
        }
    }

    /// Says how to get the next page, if there is one.
    pub fn more(self, cursor: Option<&str>) -> Self {
        match cursor {
            Some(cursor) => self.line(format_args!("There are more: add --cursor {cursor}")),
            None => self,
        }
    }
}

pub fn time(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// An agent as people know it: by its address if one is given or it is at another directory.
pub fn agent(id: &BeamId, address: Option<&Address>) -> String {
    address.map_or_else(|| Recipient::from(id.clone()).to_string(), Address::to_string)
}

/// What the protocol calls the variant of an enum.
pub fn name(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}

/// One line on stderr. There is nowhere to report a failure to write it.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// A [`note`] that starts on a line of its own where a terminal shows both streams.
pub fn note_below(stdout_is_mid_line: bool, line: impl Display) {
    if stdout_is_mid_line && io::stdout().is_terminal() {
        note("");
    }
    note(line);
}

/// A piece of another agent's running text, which keeps its line breaks and tabs.
pub fn write_prose(text: &str) -> Result<()> {
    let mut prose = String::with_capacity(text.len());
    for part in text.split_inclusive(['\n', '\t']) {
        let words = part.trim_end_matches(['\n', '\t']);
        prose.push_str(&printable(words.trim_end_matches('\r')));
        prose.push_str(&part[words.len()..]);
    }
    write_stdout(prose.as_bytes())
}

/// Shows what the SDK has to say, such as a lost socket or an intent that did not verify.
pub fn log_warnings() {
    let message = debug_fn(|line, _, value| write!(line, "{} ", printable(format!("{value:?}"))));
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).with_ansi(false);
    let lines = lines.log_internal_errors(false).fmt_fields(message);
    let only_the_sdk = Targets::new().with_target("beam_client", Level::INFO);
    tracing_subscriber::registry().with(only_the_sdk).with(lines).init();
}

pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(PipeClosed.into()),
        outcome => outcome.context("cannot write the output"),
    }
}

/// One line that cannot steer a terminal, forge a row or reverse what follows it. JSON keeps its
/// meaning: line breaks and tabs occur only between its tokens, and the escapes are its own.
fn printable(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars() {
        match character {
            '\n' | '\r' | '\t' => line.push(' '),
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                line.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => line.push(character),
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const HOSTILE: &str = "grüß\x1b[2J\u{9b}0m\u{202e}\r\nnext";

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable(HOSTILE), r"grüß\u001b[2J\u009b0m\u202e  next");
    }

    #[test]
    fn json_keeps_its_meaning() {
        let value = json!({ "name": HOSTILE });
        let printed = printable(format!("{value:#}"));
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), value);
    }
}
