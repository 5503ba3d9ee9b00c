//! `beacon.yaml`, as far as answers draw on it. Other keys are ignored.

mod lenient;
mod outline;
mod values;
pub mod yaml;

use std::{fmt, num::NonZeroUsize};

pub use outline::Outline;
use serde::Deserialize;
use values::{Entries, Exact, Prose};
pub use values::{Field, Keyword, Position, Strings, or};

use crate::{Code, Diagnostic, number, text};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub beacon_version: Option<Field<Exact>>,
    pub project: Field<About>,
    pub purpose: Field<Purpose>,
    pub audiences: Field<Strings>,
    pub current_focus: Field<Strings>,
    pub core_concepts: Entries<Concept>,
    pub canonical_docs: Entries<DocEntry>,
    pub agent_guidance: Field<Guidance>,
    pub build_and_test: Field<Commands>,
    pub guardrails: Entries<Guardrail>,
}

impl Manifest {
    pub fn parse(source: &str) -> Result<Self, Diagnostic> {
        let manifest = yaml::parse::<Field<Self>>(&with_plain_spaces(source))?.into_value();
        if manifest.project.position.is_none() {
            return Err(Code::ManifestInvalid.because("is required").at("project", Some(1)));
        }
        require_key("canonical_docs", &manifest.canonical_docs, "path", |doc| &doc.path)?;
        require_key("core_concepts", &manifest.core_concepts, "id", |concept| &concept.id)?;
        require_key("guardrails", &manifest.guardrails, "id", |guardrail| &guardrail.id)?;
        for concept in manifest.core_concepts.iter() {
            check_ranges(&concept.field(), &concept.sources)?;
        }
        for guardrail in manifest.guardrails.iter() {
            check_ranges(&guardrail.field(), &guardrail.sources)?;
        }
        Ok(manifest)
    }

    /// The project in one sentence, or in the nearest thing to it.
    pub fn summary(&self) -> &str {
        or(&self.purpose.one_sentence, or(&self.project.description, &self.project.tagline))
    }
}

/// Text that was copied from a web page has no-break spaces where YAML needs plain ones.
fn with_plain_spaces(source: &str) -> String {
    let mend = |line: &str| {
        let content = line.trim_start_matches([' ', '\u{a0}', '-']);
        let indentation = &line[..line.len() - content.len()];
        indentation.replace('\u{a0}', " ") + &content.replacen(":\u{a0}", ": ", 1)
    };
    source.split_inclusive('\n').map(mend).collect()
}

fn require_key<T>(
    list: &str,
    entries: &Entries<T>,
    name: &str,
    key: fn(&T) -> &str,
) -> Result<(), Diagnostic> {
    match entries.iter().enumerate().find(|(_, entry)| key(entry).is_empty()) {
        Some((index, entry)) => Err(Code::ManifestInvalid
            .because("is required")
            .at(format!("{list}[{index}].{name}"), entry.line())),
        None => Ok(()),
    }
}

fn check_ranges(owner: &str, sources: &Entries<Citation>) -> Result<(), Diagnostic> {
    for (index, source) in sources.iter().enumerate() {
        if source.line_end.is_some() && source.line_end < source.line_start {
            let field = format!("{owner}.sources[{index}].line_end");
            let fault = Code::ManifestInvalid.because("is before line_start");
            return Err(fault.at(field, source.line()));
        }
    }
    Ok(())
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct About {
    pub name: Field<Prose>,
    pub description: Field<Prose>,
    pub tagline: Field<Prose>,
    pub status: Field<Keyword>,
    pub repository: Field<Prose>,
    pub primary_language: Field<Prose>,
    pub license: Field<Prose>,
}

impl About {
    pub fn status(&self) -> &str {
        or(&self.status, "experimental")
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Purpose {
    pub one_sentence: Field<Prose>,
    pub problem: Field<Prose>,
    pub non_goals: Field<Strings>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Concept {
    pub id: Field<Exact>,
    name: Field<Prose>,
    description: Field<Prose>,
    definition: Field<Prose>,
    pub why_it_exists: Field<Prose>,
    pub status: Field<Keyword>,
    pub related_concepts: Field<Strings>,
    pub implementation_locations: Field<Strings>,
    pub sources: Entries<Citation>,
}

impl Concept {
    pub fn name(&self) -> &str {
        or(&self.name, &self.id)
    }

    pub fn definition(&self) -> &str {
        or(&self.description, &self.definition)
    }

    pub fn status(&self) -> &str {
        or(&self.status, "current")
    }

    pub fn field(&self) -> String {
        format!("core_concepts[{}]", text::label(&self.id))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct DocEntry {
    pub path: Field<Exact>,
    pub role: Field<Prose>,
    pub status: Field<Keyword>,
    pub title: Field<Prose>,
}

impl DocEntry {
    pub fn field(&self) -> String {
        format!("canonical_docs[{}]", text::label(&self.path))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Guidance {
    pub read_first: Field<Strings>,
    pub safe_first_tasks: Field<Strings>,
    pub avoid_without_review: Field<Strings>,
    pub avoid_without_maintainer_review: Field<Strings>,
    pub expected_behavior: Field<Strings>,
}

impl Guidance {
    pub fn needs_review(&self) -> impl Iterator<Item = String> {
        self.avoid_without_review.iter().chain(self.avoid_without_maintainer_review.iter()).cloned()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Commands {
    pub setup: Field<Exact>,
    pub test: Field<Exact>,
    pub benchmark: Field<Exact>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Guardrail {
    pub id: Field<Exact>,
    pub rule: Field<Prose>,
    pub scope: Field<Prose>,
    pub severity: Field<Keyword>,
    pub applies_to: Field<Strings>,
    pub sources: Entries<Citation>,
}

impl Guardrail {
    pub fn severity(&self) -> &str {
        or(&self.severity, "medium")
    }

    pub fn field(&self) -> String {
        format!("guardrails[{}]", text::label(&self.id))
    }
}

impl fmt::Display for Guardrail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.severity(), &**self.rule)
    }
}

/// Where a concept or a guardrail says that it comes from.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Citation {
    #[serde(rename = "type")]
    pub kind: Field<Prose>,
    pub title: Field<Prose>,
    pub path: Field<Exact>,
    pub url: Field<Exact>,
    pub status: Field<Keyword>,
    #[serde(deserialize_with = "number::line")]
    pub line_start: Option<NonZeroUsize>,
    #[serde(deserialize_with = "number::line")]
    pub line_end: Option<NonZeroUsize>,
}
