//! What the project is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Tool,
    contract::{Answer, Confidence, Depth, Standing, filled, keyword},
};
use crate::{
    Diagnostic, Project,
    manifest::{Concept, Manifest},
    project::Doc,
    text,
};

const SHORT_COMPONENTS: usize = 5;
const DOCS_TO_READ_FIRST: usize = 4;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overview {
    /// Whose docs come first: `coding_agent` (the default), `new_contributor`, `researcher` or
    /// `maintainer`.
    audience: Option<String>,
    /// `short`, `standard` (the default), or `deep`, which adds non-goals, focus and every doc.
    depth: Option<String>,
}

#[derive(Serialize)]
pub struct Portrait {
    summary: String,
    problem: String,
    current_status: String,
    core_components: Vec<String>,
    read_next: Vec<String>,
}

impl Tool for Overview {
    const NAME: &'static str = "beacon_project_overview";
    const DESCRIPTION: &'static str =
        "What this project is, its main concepts, and what to read next. Call it first.";

    type Content = Portrait;

    fn answer(self, knowledge: &Knowledge) -> Result<Answer<Portrait>, Diagnostic> {
        let (project, manifest) = (&knowledge.project, &knowledge.project.manifest);
        let audience = Audience::of(self.audience.as_deref());
        let depth = Depth::of(self.depth.as_deref());
        let shown = if depth == Depth::Short { SHORT_COMPONENTS } else { usize::MAX };
        let concepts = || manifest.core_concepts.iter().take(shown);
        let statuses = concepts().map(|concept| concept.status());

        let mut sources = knowledge.project_sources();
        sources.extend(knowledge.part("core_concepts", &manifest.core_concepts));
        let mut summary = manifest.summary().to_owned();
        if depth == Depth::Deep {
            summary = whole_story(manifest);
            sources.extend(knowledge.part("audiences", &manifest.audiences));
            sources.extend(knowledge.part("current_focus", &manifest.current_focus));
        }
        Ok(Answer {
            content: Portrait {
                summary,
                problem: manifest.purpose.problem.to_string(),
                current_status: manifest.project.status().to_owned(),
                core_components: concepts().map(|concept| component(concept, depth)).collect(),
                read_next: audience.reading(project, depth),
            },
            status: Standing::of(statuses.chain([manifest.project.status()])),
            confidence: confidence(manifest),
            sources,
            next_actions: vec![audience.next_action],
        })
    }
}

fn confidence(manifest: &Manifest) -> Confidence {
    let has_purpose = !manifest.purpose.one_sentence.is_empty();
    Confidence::of_parts([has_purpose, !manifest.core_concepts.is_empty()])
}

fn component(concept: &Concept, depth: Depth) -> String {
    let name = format!("{} ({})", concept.name(), concept.status());
    if depth == Depth::Deep { filled([&name, concept.definition()]).join(": ") } else { name }
}

fn whole_story(Manifest { project, purpose, audiences, current_focus, .. }: &Manifest) -> String {
    let prose = filled([&purpose.one_sentence, &project.description, &project.tagline]);
    let facts = [
        ("For", audiences.join("; ")),
        ("Non-goals", purpose.non_goals.join("; ")),
        ("Current focus", current_focus.join("; ")),
        ("Language", project.primary_language.to_string()),
        ("License", project.license.to_string()),
        ("Repository", project.repository.to_string()),
    ];
    let facts = facts.iter().filter(|(_, fact)| !fact.is_empty());
    let facts = facts.map(|(label, fact)| format!("{label}: {fact}"));
    prose.into_iter().chain(facts).collect::<Vec<_>>().join("\n")
}

/// The manifest's `read_first`, or else its first docs.
pub fn read_order(project: &Project) -> Vec<String> {
    match &**project.manifest.agent_guidance.read_first {
        [] => project.docs.iter().take(DOCS_TO_READ_FIRST).map(path_of).collect(),
        chosen => chosen.to_vec(),
    }
}

fn path_of(doc: &Doc) -> String {
    doc.path.as_str().to_owned()
}

struct Audience {
    /// A doc is for this audience if its role or path has one of these.
    interests: &'static [&'static str],
    next_action: &'static str,
}

impl Audience {
    fn of(word: Option<&str>) -> Self {
        match keyword(word).as_str() {
            "new_contributor" | "developer" => Self {
                interests: &["contribut", "develop", "onboarding", "tutorial", "getting-started"],
                next_action: "call beacon_agent_onboarding for the set-up and safe first tasks",
            },
            "researcher" => Self {
                interests: &["research", "architecture", "design", "benchmark", "performance"],
                next_action: "call beacon_explain_concept for the ideas behind a component",
            },
            "maintainer" => Self {
                interests: &["maintain", "operat", "releas", "deploy", "decision", "changelog"],
                next_action: "call beacon_guardrails for the rules that changes must keep",
            },
            _ => Self {
                interests: &[],
                next_action: "call beacon_agent_onboarding with your task before you start",
            },
        }
    }

    fn reading(&self, project: &Project, depth: Depth) -> Vec<String> {
        let is_of_interest = |doc: &&Doc| {
            let about = format!("{} {}", doc.role, doc.path.as_str()).to_lowercase();
            self.interests.iter().any(|interest| about.contains(interest))
        };
        let first = project.docs.iter().filter(is_of_interest).map(path_of);
        let rest = project.docs.iter().filter(|_| depth == Depth::Deep).map(path_of);
        text::distinct(first.chain(read_order(project)).chain(rest))
    }
}
