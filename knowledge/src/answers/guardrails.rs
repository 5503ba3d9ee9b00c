//! The rules that a change must keep.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Tool,
    catalogue::Item,
    contract::{Answer, Confidence, Standing, filled},
    question,
    task::{Task, stated},
};
use crate::{
    Diagnostic,
    manifest::{Field, Guardrail},
    text,
};

const RUN_THE_CHECKS: &str = "run the required checks before you commit";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guardrails {
    /// What you mean to do, or the file that you mean to change. Without it, you get every rule.
    pub task_hint: Option<String>,
}

#[derive(Serialize)]
pub struct Rules {
    rules: Vec<String>,
    risky_files: Vec<String>,
    required_checks: Vec<String>,
    related_guardrails: Vec<String>,
}

impl Tool for Guardrails {
    const NAME: &'static str = "beacon_guardrails";
    const DESCRIPTION: &'static str = "The project's rules for a task, the files that are risky \
        to change, and the checks to run. Rules of high severity are always included.";

    type Content = Rules;

    fn answer(self, knowledge: &Knowledge) -> Result<Answer<Rules>, Diagnostic> {
        let hint = question("task_hint", self.task_hint.as_deref())?;
        let manifest = &knowledge.project.manifest;
        let Selection { guardrails, confidence, next_action } = Selection::of(hint, knowledge);
        let items = || guardrails.iter().copied().map(Item::Guardrail);
        let files = guardrails.iter().flat_map(|guardrail| guardrail.applies_to.iter().cloned());
        let commands = &manifest.build_and_test;

        let mut sources = knowledge.sources_of_all(items());
        sources.extend(knowledge.guidance_sources());
        Ok(Answer {
            content: Rules {
                rules: guardrails.iter().map(|guardrail| guardrail.to_string()).collect(),
                risky_files: text::distinct(files),
                required_checks: filled([&commands.test, &commands.benchmark]),
                related_guardrails: manifest.agent_guidance.needs_review().collect(),
            },
            status: Standing::of(items().map(Item::status)),
            confidence,
            sources,
            next_actions: vec![next_action],
        })
    }
}

struct Selection<'a> {
    guardrails: Vec<&'a Field<Guardrail>>,
    confidence: Confidence,
    next_action: &'static str,
}

impl<'a> Selection<'a> {
    fn of(hint: &str, knowledge: &'a Knowledge) -> Self {
        let all: Vec<_> = stated(&knowledge.project.manifest).collect();
        if all.is_empty() {
            let next_action = "I don't know of any rule: ask a maintainer before a risky change";
            return Self { guardrails: all, confidence: Confidence::Low, next_action };
        }
        if hint.is_empty() {
            return Self {
                guardrails: all,
                confidence: Confidence::High,
                next_action: RUN_THE_CHECKS,
            };
        }
        let task = Task::of(hint, knowledge);
        let best = task.matches.iter().map(|it| it.confidence).max();
        let (confidence, next_action) = match best.filter(|_| task.is_understood) {
            Some(confidence) => (confidence, RUN_THE_CHECKS),
            None => (
                Confidence::Low,
                "no rule names this task, so these are all: run the required checks",
            ),
        };
        Self { guardrails: task.guardrails(&knowledge.project.manifest), confidence, next_action }
    }
}
