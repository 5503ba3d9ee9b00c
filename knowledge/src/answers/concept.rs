//! What the project means by a word.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Tool,
    catalogue::{Item, Ranking},
    contract::{Answer, Confidence, Depth, Standing},
    question,
};
use crate::{
    Diagnostic,
    manifest::{Concept, Field},
    search::{Snippets, terms},
    text,
};

const SECTIONS: usize = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainConcept {
    /// A concept's id or name, or any term of the docs.
    concept: String,
    /// `simple` is one sentence, `technical` (the default) the whole entry, and `implementation`
    /// also cites the docs that deal with it.
    depth: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Explanation {
    concept: String,
    definition: String,
    why_it_exists: String,
    related_concepts: Vec<String>,
    implementation_locations: Vec<String>,
}

impl ExplainConcept {
    pub fn about(concept: &str) -> Self {
        Self { concept: concept.to_owned(), depth: None }
    }
}

impl Tool for ExplainConcept {
    const NAME: &'static str = "beacon_explain_concept";
    const DESCRIPTION: &'static str =
        "What one of the project's concepts is, why it exists, and where it is implemented.";

    type Content = Explanation;

    fn answer(self, knowledge: &Knowledge) -> Result<Answer<Explanation>, Diagnostic> {
        let name = question("concept", Some(&self.concept))?;
        let depth = Depth::of(self.depth.as_deref());
        Ok(match look_up(name, &knowledge.project.manifest.core_concepts) {
            Some((concept, confidence)) => from_manifest(knowledge, concept, confidence, depth),
            None => from_docs(knowledge, name),
        })
    }
}

/// The concept of this name, or of the same words, or else the only one whose name has them all.
fn look_up<'a>(
    name: &str,
    concepts: &'a [Field<Concept>],
) -> Option<(&'a Field<Concept>, Confidence)> {
    let called = |fits: &dyn Fn(&str) -> bool| -> Vec<_> {
        concepts.iter().filter(|concept| fits(&concept.id) || fits(concept.name())).collect()
    };
    let (spelling, words) = (name.to_lowercase(), terms(name));
    if let [concept, ..] = called(&|name| name.to_lowercase() == spelling)[..] {
        return Some((concept, Confidence::High));
    }
    if words.is_empty() {
        return None;
    }
    if let [concept, ..] = called(&|name| terms(name) == words)[..] {
        return Some((concept, Confidence::High));
    }
    match called(&|name| terms(name).is_superset(&words))[..] {
        [concept] => Some((concept, Confidence::Medium)),
        _ => None,
    }
}

fn from_manifest(
    knowledge: &Knowledge,
    concept: &Field<Concept>,
    confidence: Confidence,
    depth: Depth,
) -> Answer<Explanation> {
    let mut content = Explanation {
        concept: concept.name().to_owned(),
        definition: concept.definition().to_owned(),
        why_it_exists: concept.why_it_exists.to_string(),
        related_concepts: concept.related_concepts.to_vec(),
        implementation_locations: concept.implementation_locations.to_vec(),
    };
    let mut cited = vec![Item::Concept(concept)];
    match depth {
        Depth::Short => {
            let first = text::sentences(concept.definition()).next().unwrap_or_default();
            content.definition = first.trim_end().to_owned();
            content.implementation_locations.clear();
        }
        Depth::Standard => {}
        Depth::Deep => {
            let ranking = Ranking::of(&text::label(concept.name()), knowledge);
            cited.extend(sections_about(&ranking));
        }
    }
    let status = Standing::of([concept.status()]);
    let caution = match status {
        Standing::Experimental => Some("take care: this concept is experimental or only planned"),
        Standing::Uncertain => Some("take care: this concept is superseded or not settled"),
        Standing::Current | Standing::Mixed => None,
    };
    Answer {
        confidence: if content.definition.is_empty() { Confidence::Low } else { confidence },
        content,
        status,
        sources: knowledge.sources_of_all(cited),
        next_actions: caution.into_iter().collect(),
    }
}

fn from_docs(knowledge: &Knowledge, name: &str) -> Answer<Explanation> {
    let ranking = Ranking::of(name, knowledge);
    let sections = sections_about(&ranking);
    let (definition, confidence) = match sections.iter().find(|item| !item.text().is_empty()) {
        Some(section) => (Snippets::new(&ranking.query).of(section.text()), Confidence::Medium),
        None => (format!("I don't know: the project does not explain '{name}'."), Confidence::Low),
    };
    Answer {
        content: Explanation { concept: name.to_owned(), definition, ..Explanation::default() },
        status: Standing::Uncertain,
        confidence,
        sources: knowledge.sources_of_all(sections),
        next_actions: vec!["the manifest has no such concept: try beacon_search"],
    }
}

/// A name means nothing in parts, so these have the whole of it.
fn sections_about<'a>(ranking: &Ranking<'a>) -> Vec<Item<'a>> {
    let whole = ranking.sections().filter(|found| found.is_complete());
    whole.take(SECTIONS).map(|found| found.item).collect()
}
