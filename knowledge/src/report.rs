//! Whether a project can be served and published, given what its owner has excused.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{Code, Diagnostic, Limits, Severity, text};

const MIN_REASON_CHARS: usize = 10;
const MAX_REASON_CHARS: usize = 1024;

/// An owner's reasons for having no test command, no guardrails, or text that looks like a secret.
#[derive(Debug, Default)]
pub struct Acknowledgements(HashMap<Code, String>);

impl Acknowledgements {
    /// Each of `excuses` is `CODE=REASON`.
    pub fn parse(excuses: &[String]) -> Result<Self, Diagnostic> {
        let mut reasons = HashMap::new();
        for excuse in excuses {
            let (code, reason) = parse_excuse(excuse)?;
            if reasons.insert(code, reason.to_owned()).is_some() {
                return Err(Code::AckDuplicate.because(format!("{code} is acknowledged twice")));
            }
        }
        Ok(Self(reasons))
    }

    /// Those of `excuses` that a directory needs. It looks for no secrets, and an older one would
    /// refuse an excuse for them.
    pub fn for_directory(excuses: &[String]) -> Vec<String> {
        let is_for_secrets =
            |excuse: &str| matches!(parse_excuse(excuse), Ok((Code::SecretSuspected, _)));
        excuses.iter().filter(|excuse| !is_for_secrets(excuse)).cloned().collect()
    }
}

fn parse_excuse(excuse: &str) -> Result<(Code, &str), Diagnostic> {
    let parts = excuse.trim().split_once('=').filter(|(code, _)| !code.is_empty());
    let (name, reason) = parts.ok_or(Code::AckMalformed.because("write CODE=REASON"))?;
    let unknown = |_| Code::AckUnknownCode.because(format!("`{}` is no code", text::label(name)));
    let (code, reason) = (name.trim().parse().map_err(unknown)?, reason.trim());
    if !matches!(code, Code::TestCommandMissing | Code::GuardrailsMissing | Code::SecretSuspected) {
        let message = "only test_command_missing, guardrails_missing and secret_suspected can be \
                       acknowledged";
        return Err(Code::AckUnallowlistedCode.because(message));
    }
    let fault = match reason.chars().count() {
        0 => Code::AckReasonEmpty,
        1..MIN_REASON_CHARS => Code::AckReasonShort,
        MIN_REASON_CHARS..=MAX_REASON_CHARS => return Ok((code, reason)),
        _ => Code::AckReasonLong,
    };
    Err(fault.because(format!("a reason has {MIN_REASON_CHARS} to {MAX_REASON_CHARS} characters")))
}

/// All that is wrong with a project.
#[derive(Debug)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    limits: Limits,
}

impl Report {
    pub(crate) fn new(
        mut diagnostics: Vec<Diagnostic>,
        excuses: &Acknowledgements,
        limits: Limits,
    ) -> Self {
        for diagnostic in &mut diagnostics {
            diagnostic.acknowledgement_reason = excuses.0.get(&diagnostic.code).cloned();
            diagnostic.acknowledged = diagnostic.acknowledgement_reason.is_some();
        }
        Self { diagnostics, limits }
    }

    /// In the order of their lines.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// How many diagnostics have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    /// Whether there is no error.
    pub fn is_servable(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    /// Whether nothing [blocks publishing](Diagnostic::blocks_publishing).
    pub fn is_publishable(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::blocks_publishing)
    }

    /// The `result` of `validate`.
    pub fn summary(&self) -> Value {
        json!({
            "servable": self.is_servable(),
            "publishable": self.is_publishable(),
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
            "acknowledged": self.diagnostics.iter().filter(|it| it.acknowledged).count(),
            "limits": self.limits,
        })
    }
}
