//! What the manifest says beside its concepts and guardrails, as passages to search.

use std::ops::{Deref, RangeInclusive};

use crate::manifest::{Field, Manifest, Outline, Position, Strings};

#[derive(Debug)]
pub struct Fact {
    /// In the words that a question about it would have.
    pub title: &'static str,
    pub text: String,
    pub lines: RangeInclusive<usize>,
    pub status: String,
}

pub fn of(manifest: &Manifest, outline: &Outline) -> Vec<Fact> {
    let Manifest { project, purpose, agent_guidance: guidance, build_and_test: commands, .. } =
        manifest;
    let fields = [
        ("Project description", text(&project.description)),
        ("Tagline", text(&project.tagline)),
        ("Project status", text(&project.status)),
        ("Repository", text(&project.repository)),
        ("Language", text(&project.primary_language)),
        ("License", text(&project.license)),
        ("Purpose", text(&purpose.one_sentence)),
        ("Problem solved", text(&purpose.problem)),
        ("Non-goals", list(&purpose.non_goals)),
        ("Audiences", list(&manifest.audiences)),
        ("Current focus", list(&manifest.current_focus)),
        ("Read first", list(&guidance.read_first)),
        ("Safe first tasks", list(&guidance.safe_first_tasks)),
        ("Avoid without review", list(&guidance.avoid_without_review)),
        ("Avoid without review", list(&guidance.avoid_without_maintainer_review)),
        ("Expected behavior", list(&guidance.expected_behavior)),
        ("Setup and build", text(&commands.setup)),
        ("Run the tests", text(&commands.test)),
        ("Run the benchmarks", text(&commands.benchmark)),
    ];
    let filled = fields.into_iter().filter(|(_, (text, _))| !text.is_empty());
    let facts = filled.filter_map(|(title, (text, position))| {
        let lines = outline.lines_of_part(position?);
        Some(Fact { title, text, lines, status: project.status().to_owned() })
    });
    facts.collect()
}

fn text(field: &Field<impl Deref<Target = str>>) -> (String, Option<Position>) {
    (field.to_string(), field.position)
}

fn list(field: &Field<Strings>) -> (String, Option<Position>) {
    (field.join("; "), field.position)
}
