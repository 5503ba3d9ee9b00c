//! `validate` and `inspect`.

use std::{iter, slice};

use anyhow::Result;
use beam_knowledge::{Diagnostic, Knowledge, Severity};
use clap::Args;
use serde_json::Value;

use super::{
    options::Candidate,
    verdict::{Ending, Format, Verdict},
};
use crate::support::output::Output;

#[derive(Args)]
pub struct Validate {
    /// Fail also on the warnings that block publishing
    #[arg(long)]
    strict_warnings: bool,

    #[command(flatten)]
    format: Format,

    #[command(flatten)]
    candidate: Candidate,
}

impl Validate {
    pub fn run(self, output: Output) -> Result<()> {
        self.format.conclude("validate", output, self.verdict())
    }

    fn verdict(&self) -> Result<Verdict, Diagnostic> {
        let (_, report) = self.candidate.check()?;
        let (passes, conclusion) = match (report.is_servable(), report.is_publishable()) {
            (false, _) => (false, "It cannot be served"),
            (true, false) => (!self.strict_warnings, "It can be served, but not published"),
            (true, true) => (true, "It can be served and published"),
        };
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|it| report.count(it));
        let line = format!("{conclusion}: {errors} error(s), {warnings} warning(s).");
        let ending = if passes { Ending::Fine } else { Ending::Invalid };
        Ok(Verdict { ending, ..Verdict::fine(&report, report.summary(), vec![line]) })
    }
}

#[derive(Args)]
pub struct Inspect {
    /// The task to ask onboarding and guardrails about
    #[arg(long, value_name = "TEXT")]
    task_hint: Option<String>,

    #[command(flatten)]
    format: Format,

    #[command(flatten)]
    candidate: Candidate,
}

impl Inspect {
    pub fn run(self, output: Output) -> Result<()> {
        self.format.conclude("inspect", output, self.verdict())
    }

    fn verdict(&self) -> Result<Verdict, Diagnostic> {
        let (project, report) = self.candidate.check()?;
        if !report.is_servable() {
            return Ok(Verdict::invalid(&report, "It cannot be served."));
        }
        let answers = Knowledge::new(project).inspect(self.task_hint.as_deref().unwrap_or(""))?;
        let lines = answers.iter().flat_map(|(tool, answer)| outline(tool, answer)).collect();
        Ok(Verdict::fine(&report, answers.into(), lines))
    }
}

/// An answer for people: its fields that have something, with a line for each value.
fn outline(tool: &str, answer: &Value) -> Vec<String> {
    let mut lines = vec![tool.to_owned()];
    for (field, value) in answer.as_object().into_iter().flatten() {
        let values = value.as_array().map_or(slice::from_ref(value), Vec::as_slice);
        let labels = iter::once(field.as_str()).chain(iter::repeat(""));
        let filled = values.iter().map(gist).filter(|gist| !gist.is_empty());
        lines.extend(labels.zip(filled).map(|(label, gist)| format!("  {label:<26}{gist}")));
    }
    lines
}

/// A string, or the place and title of a source or a result.
fn gist(value: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let lines = value["line_start"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    match value {
        Value::Object(_) => {
            format!("{}{lines} {}", text(&value["path"]), text(&value["title"])).trim().to_owned()
        }
        _ => text(value),
    }
}
