//! What every answer has: a status, a confidence, sources and a next action.

use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{
    manifest::{Citation, or},
    text,
};

#[derive(Debug, Serialize)]
pub struct Answer<T> {
    #[serde(flatten)]
    pub content: T,
    pub status: Standing,
    pub confidence: Confidence,
    pub sources: Vec<Source>,
    pub next_actions: Vec<&'static str>,
}

/// How settled the things are that an answer rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Current,
    Experimental,
    Mixed,
    Uncertain,
}

impl Standing {
    pub fn of<'a>(statuses: impl IntoIterator<Item = &'a str>) -> Self {
        let each = statuses.into_iter().map(|status| match status {
            "current" => Self::Current,
            "experimental" | "planned" => Self::Experimental,
            "disputed" | "unknown" | "superseded" => Self::Uncertain,
            _ => Self::Mixed,
        });
        let together = each.reduce(|one, other| match (one, other) {
            _ if one == other => one,
            (Self::Uncertain, _) | (_, Self::Uncertain) => Self::Uncertain,
            _ => Self::Mixed,
        });
        together.unwrap_or(Self::Uncertain)
    }
}

/// How much of the question the project's own words answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl Confidence {
    /// Of an answer that should have two parts, by which of them the manifest gives.
    pub fn of_parts(given: [bool; 2]) -> Self {
        match given {
            [true, true] => Self::High,
            [false, false] => Self::Low,
            _ => Self::Medium,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Source {
    #[serde(rename = "type")]
    kind: String,
    pub title: String,
    pub path: String,
    url: String,
    line_start: Option<usize>,
    line_end: Option<usize>,
    pub status: String,
}

impl Source {
    pub fn new(
        kind: &str,
        title: String,
        path: &str,
        lines: RangeInclusive<usize>,
        status: &str,
    ) -> Self {
        Self {
            kind: kind.to_owned(),
            title,
            path: path.to_owned(),
            url: String::new(),
            line_start: Some(*lines.start()),
            line_end: Some(*lines.end()),
            status: status.to_owned(),
        }
    }
}

impl From<&Citation> for Source {
    fn from(citation: &Citation) -> Self {
        Self {
            kind: or(&citation.kind, "doc").to_owned(),
            title: citation.title.to_string(),
            path: citation.path.to_string(),
            url: citation.url.to_string(),
            line_start: citation.line_start.map(Into::into),
            line_end: citation.line_end.map(Into::into),
            status: or(&citation.status, "current").to_owned(),
        }
    }
}

/// How much to say, in any of the words that clients use for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Short,
    Standard,
    Deep,
}

impl Depth {
    pub fn of(word: Option<&str>) -> Self {
        match keyword(word).as_str() {
            "short" | "brief" | "simple" => Self::Short,
            "deep" | "full" | "implementation" => Self::Deep,
            _ => Self::Standard,
        }
    }
}

/// An argument's value as it is compared.
pub fn keyword(word: Option<&str>) -> String {
    text::collapse(word.unwrap_or_default()).to_lowercase().replace(['-', ' '], "_")
}

/// Those of `texts` that are not empty.
pub fn filled<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.into_iter().filter(|text| !text.is_empty()).map(str::to_owned).collect()
}
