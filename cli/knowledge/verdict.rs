//! How a command ends: one line of JSON or some text, and an exit code.

use anyhow::Result;
use beam_knowledge::{Code, Diagnostic, Report};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::support::output::{self, Exit, Output, PipeClosed, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Fine = 0,
    Invalid = 1,
    BadInput = 2,
    Internal = 3,
}

impl Ending {
    /// Prints a fault that stops a command, for people.
    pub fn of_fault(fault: &Diagnostic) -> Self {
        output::note(describe(fault));
        Self::for_code(fault.code)
    }

    pub fn exit(self) -> Result<()> {
        if self == Self::Fine { Ok(()) } else { Err(Exit(self as u8).into()) }
    }

    fn for_code(code: Code) -> Self {
        match code {
            Code::PublishFailed => Self::Invalid,
            Code::InternalError => Self::Internal,
            _ => Self::BadInput,
        }
    }
}

pub struct Verdict {
    pub ending: Ending,
    pub result: Value,
    pub diagnostics: Vec<Diagnostic>,
    /// For people. The diagnostics are printed before it.
    pub lines: Vec<String>,
}

impl Verdict {
    /// A success, with the project's warnings.
    pub fn fine(report: &Report, result: Value, lines: Vec<String>) -> Self {
        Self { ending: Ending::Fine, result, diagnostics: report.diagnostics().to_vec(), lines }
    }

    pub fn invalid(report: &Report, conclusion: &str) -> Self {
        Self { ending: Ending::Invalid, ..Self::fine(report, Value::Null, vec![conclusion.into()]) }
    }
}

pub fn describe(diagnostic: &Diagnostic) -> String {
    format!("{}: {diagnostic}", diagnostic.severity)
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Style {
    Text,
    Json,
}

#[derive(Args)]
pub struct Format {
    /// `json` is the same as --json
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Style,
}

impl Format {
    pub fn is_json(&self, output: Output) -> bool {
        output.json || self.format == Style::Json
    }

    pub fn conclude(
        &self,
        command: &str,
        output: Output,
        outcome: Result<Verdict, Diagnostic>,
    ) -> Result<()> {
        let output = Output { json: self.is_json(output) };
        let Verdict { ending, result, diagnostics, lines } = match outcome {
            Ok(verdict) => verdict,
            Err(fault) if !output.json => return Ending::of_fault(&fault).exit(),
            Err(fault) => Verdict {
                ending: Ending::for_code(fault.code),
                result: Value::Null,
                diagnostics: vec![fault],
                lines: Vec::new(),
            },
        };
        let text = diagnostics.iter().map(describe).chain(lines).fold(Text::new(), Text::line);
        let envelope = json!({
            "schema": "beacon.cli-result",
            "schema_version": "1.0",
            "command": command,
            "ok": ending == Ending::Fine,
            "result": result,
            "diagnostics": diagnostics,
        });
        match output.show(&envelope, text) {
            Err(why) if !why.is::<PipeClosed>() => {
                Ending::of_fault(&Code::InternalError.because(format!("{why:#}"))).exit()
            }
            _ => ending.exit(),
        }
    }
}
