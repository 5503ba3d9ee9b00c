//! How to begin a task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Tool,
    catalogue::{Item, Ranking},
    contract::{Answer, Confidence, Standing, filled, keyword},
    overview::read_order,
    question,
    task::{Task, stated},
};
use crate::{
    Diagnostic,
    manifest::{Field, Guardrail, Manifest},
    text,
};

const SECTIONS: usize = 5;
const CONCEPTS: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Onboarding {
    /// What you mean to do, in a few words.
    task_hint: Option<String>,
    /// `low` (the default) lists every guardrail, `medium` leaves out those of low severity, and
    /// `high` keeps only those of high severity.
    risk_tolerance: Option<String>,
}

#[derive(Serialize)]
pub struct Briefing {
    orientation: String,
    relevant_docs: Vec<String>,
    relevant_files: Vec<String>,
    concepts_to_understand: Vec<String>,
    safe_first_steps: Vec<String>,
    do_not_touch: Vec<String>,
    commands: Vec<String>,
}

impl Onboarding {
    pub fn about(task_hint: Option<String>) -> Self {
        Self { task_hint, risk_tolerance: None }
    }

    fn guardrails<'a>(&self, manifest: &'a Manifest) -> Vec<&'a Field<Guardrail>> {
        let tolerated: &[&str] = match keyword(self.risk_tolerance.as_deref()).as_str() {
            "high" => &["low", "medium"],
            "medium" => &["low"],
            _ => &[],
        };
        stated(manifest).filter(|guardrail| !tolerated.contains(&guardrail.severity())).collect()
    }
}

impl Tool for Onboarding {
    const NAME: &'static str = "beacon_agent_onboarding";
    const DESCRIPTION: &'static str = "How to begin a task in this project: the docs, files and \
        concepts that it concerns, the commands to run, and what to leave alone.";

    type Content = Briefing;

    fn answer(self, knowledge: &Knowledge) -> Result<Answer<Briefing>, Diagnostic> {
        let hint = question("task_hint", self.task_hint.as_deref())?;
        let manifest = &knowledge.project.manifest;
        let Manifest { agent_guidance: guidance, build_and_test: commands, .. } = manifest;
        let ranking = Ranking::of(hint, knowledge);
        let concepts = ranking.found.iter().filter(|found| {
            matches!(found.item, Item::Concept(_)) && (found.is_relevant() || found.is_named())
        });
        let found: Vec<_> =
            concepts.take(CONCEPTS).chain(ranking.sections().take(SECTIONS)).collect();
        let items = || found.iter().map(|found| found.item);
        let mut matches = Task::of(hint, knowledge).matches;
        matches.retain(|it| it.is_named || it.confidence > Confidence::Low);
        let guarded = matches.iter().map(|it| Item::Guardrail(it.guardrail));
        let confidences = found.iter().map(|found| found.confidence());
        let best = confidences.chain(matches.iter().map(|it| it.confidence)).max();
        let guardrails = self.guardrails(manifest);
        let rules = guardrails.iter().map(|guardrail| guardrail.to_string());

        let mut sources = knowledge.project_sources();
        sources.extend(knowledge.guidance_sources());
        let cited = items().chain(guardrails.iter().copied().map(Item::Guardrail));
        sources.extend(knowledge.sources_of_all(cited));
        Ok(Answer {
            content: Briefing {
                orientation: orientation(manifest, hint, best.is_some()),
                relevant_docs: read_order(&knowledge.project),
                relevant_files: text::distinct(guarded.chain(items()).flat_map(files_of)),
                concepts_to_understand: concept_names(manifest, items()),
                safe_first_steps: guidance.safe_first_tasks.to_vec(),
                do_not_touch: guidance.needs_review().chain(rules).collect(),
                commands: filled([&commands.setup, &commands.test]),
            },
            status: Standing::of(items().map(Item::status).chain([manifest.project.status()])),
            confidence: confidence(manifest, hint, best),
            sources,
            next_actions: vec!["call beacon_guardrails with your task before you edit"],
        })
    }
}

fn orientation(manifest: &Manifest, hint: &str, is_covered: bool) -> String {
    let summary = manifest.summary();
    let mut lines = vec![match hint {
        "" => summary.to_owned(),
        _ => format!("For '{hint}': {summary}"),
    }];
    if !hint.is_empty() && !is_covered {
        lines.push("I don't know which parts this task concerns: the project does not say.".into());
    }
    let expected = manifest.agent_guidance.expected_behavior.iter();
    lines.extend(expected.map(|behavior| format!("Expected of you: {behavior}")));
    lines.join("\n")
}

fn files_of(item: Item<'_>) -> Vec<String> {
    match item {
        Item::Concept(concept) => concept.implementation_locations.to_vec(),
        Item::Section(doc, _) => vec![doc.path.as_str().to_owned()],
        Item::Guardrail(guardrail) => guardrail.applies_to.to_vec(),
        Item::Fact(_) => Vec::new(),
    }
}

/// Of the concepts that were found, or else of the manifest's first.
fn concept_names<'a>(manifest: &'a Manifest, found: impl Iterator<Item = Item<'a>>) -> Vec<String> {
    let mut concepts: Vec<_> = found.filter(|item| matches!(item, Item::Concept(_))).collect();
    if concepts.is_empty() {
        concepts.extend(manifest.core_concepts.iter().take(CONCEPTS).map(Item::Concept));
    }
    text::distinct(concepts.into_iter().map(Item::title))
}

fn confidence(manifest: &Manifest, hint: &str, best: Option<Confidence>) -> Confidence {
    if !hint.is_empty() {
        return best.unwrap_or(Confidence::Low);
    }
    let has_tasks = !manifest.agent_guidance.safe_first_tasks.is_empty();
    Confidence::of_parts([has_tasks, !manifest.build_and_test.test.is_empty()])
}
