//! All that can be found in one ranking, so that no kind crowds out a better hit.

use super::{
    Knowledge,
    contract::Confidence,
    facts::{self, Fact},
};
use crate::{
    Project,
    manifest::{Concept, Field, Guardrail, Outline},
    markdown::Section,
    project::Doc,
    search::{Hit, Index, Indexer, Passage, Query},
    text,
};

/// The coverage below which a passage merely shares a word with the question.
const RELEVANT: f64 = 0.25;
const MOSTLY_COVERED: f64 = 0.5;
const FULLY_COVERED: f64 = 0.8;

/// The same two steps for the similarity of meanings.
const RELATED: f64 = 0.3;
const CLOSELY_RELATED: f64 = 0.5;

/// What is left of the score of something that the project has marked as replaced.
const SUPERSEDED: f64 = 0.5;

#[derive(Debug)]
pub struct Catalogue {
    index: Index,
    /// Where each passage of the index is in the project.
    places: Vec<Place>,
    facts: Vec<Fact>,
}

#[derive(Debug, Clone, Copy)]
enum Place {
    Concept(usize),
    Section { doc: usize, section: usize },
    Guardrail(usize),
    Fact(usize),
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Concept(&'a Field<Concept>),
    Section(&'a Doc, &'a Section),
    Guardrail(&'a Field<Guardrail>),
    Fact(&'a Fact),
}

impl<'a> Item<'a> {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Concept(_) => "concept",
            Self::Section(..) => "doc",
            Self::Guardrail(_) => "guardrail",
            Self::Fact(_) => "manifest",
        }
    }

    pub fn status(self) -> &'a str {
        match self {
            Self::Concept(concept) => concept.status(),
            Self::Section(doc, _) => &doc.status,
            Self::Guardrail(_) => "current",
            Self::Fact(fact) => &fact.status,
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Concept(concept) => text::label(concept.name()),
            Self::Section(doc, section) if section.trail.is_empty() => doc.path.as_str().to_owned(),
            Self::Section(_, section) => section.trail.join(" > "),
            Self::Guardrail(guardrail) => text::label(&guardrail.id),
            Self::Fact(fact) => fact.title.to_owned(),
        }
    }

    pub fn text(self) -> &'a str {
        match self {
            Self::Concept(concept) => concept.definition(),
            Self::Section(_, section) => &section.text,
            Self::Guardrail(guardrail) => &guardrail.rule,
            Self::Fact(fact) => &fact.text,
        }
    }

    /// What it stands under, and the start of its text.
    pub fn summary(self, max_chars: usize) -> String {
        let title = match self {
            Self::Section(doc, section) if section.trail.first() != Some(&doc.title) => {
                format!("{} > {}", doc.title, self.title())
            }
            _ => self.title(),
        };
        text::shorten(&format!("{title}: {}", text::shorten(self.text(), max_chars)), max_chars)
    }

    fn add_to(self, indexer: &mut Indexer) {
        let (heading, context) = match self {
            Self::Concept(concept) => {
                let names = [concept.name(), &concept.id].join(" ");
                let locations = concept.implementation_locations.join(" ");
                (names, [&concept.why_it_exists, locations.as_str()].join(" "))
            }
            Self::Section(doc, section) => {
                let path = doc.path.as_str();
                let name = text::label(path.rsplit_once('.').map_or(path, |(name, _)| name));
                let (own, outer) = section.trail.split_last().unwrap_or((&doc.title, &[]));
                (own.clone(), format!("{name} {} {}", doc.title, outer.join(" ")))
            }
            Self::Guardrail(guardrail) => {
                ([&**guardrail.id, &guardrail.scope].join(" "), guardrail.applies_to.join(" "))
            }
            Self::Fact(fact) => (fact.title.to_owned(), String::new()),
        };
        indexer.add(Passage { heading: &heading, context: &context, body: self.text() });
    }
}

impl Place {
    fn all(project: &Project, facts: &[Fact]) -> Vec<Self> {
        let sections = project.docs.iter().enumerate().flat_map(|(doc, Doc { sections, .. })| {
            (0..sections.len()).map(move |section| Self::Section { doc, section })
        });
        let concepts = (0..project.manifest.core_concepts.len()).map(Self::Concept);
        let guardrails = (0..project.manifest.guardrails.len()).map(Self::Guardrail);
        concepts.chain(sections).chain(guardrails).chain((0..facts.len()).map(Self::Fact)).collect()
    }

    fn item<'a>(self, Project { manifest, docs, .. }: &'a Project, facts: &'a [Fact]) -> Item<'a> {
        match self {
            Self::Concept(index) => Item::Concept(&manifest.core_concepts[index]),
            Self::Section { doc, section } => {
                Item::Section(&docs[doc], &docs[doc].sections[section])
            }
            Self::Guardrail(index) => Item::Guardrail(&manifest.guardrails[index]),
            Self::Fact(index) => Item::Fact(&facts[index]),
        }
    }
}

impl Catalogue {
    /// It is incomplete if it is larger than `max_bytes`.
    pub fn of(project: &Project, outline: &Outline, max_bytes: usize) -> Self {
        let facts = facts::of(&project.manifest, outline);
        let (mut indexer, places) = (Indexer::new(max_bytes), Place::all(project, &facts));
        places.iter().for_each(|place| place.item(project, &facts).add_to(&mut indexer));
        Self { index: indexer.finish(), places, facts }
    }

    /// In the order of the index.
    pub fn items<'a>(&'a self, project: &'a Project) -> impl ExactSizeIterator<Item = Item<'a>> {
        self.places.iter().map(|place| place.item(project, &self.facts))
    }

    pub fn bytes(&self) -> usize {
        /// An entry of the manifest with all its fields, or a section without its text.
        const ITEM_BYTES: usize = size_of::<Field<Concept>>();
        let facts: usize = self.facts.iter().map(|fact| fact.text.len()).sum();
        facts + self.index.bytes() + self.places.len() * ITEM_BYTES
    }
}

pub struct Found<'a> {
    pub item: Item<'a>,
    hit: Hit,
    /// The project uses every word of the question somewhere.
    is_familiar: bool,
    /// How like the question it is in meaning. 0 in a ranking by words.
    similarity: f64,
}

impl Found<'_> {
    pub fn is_relevant(&self) -> bool {
        self.hit.coverage >= RELEVANT || self.is_related() || self.confidence() > Confidence::Low
    }

    /// Whether it is like the question in meaning.
    pub fn is_related(&self) -> bool {
        self.similarity >= RELATED
    }

    /// Whether the question has a word of its heading or name.
    pub fn is_named(&self) -> bool {
        self.hit.heading_terms > 0
    }

    pub fn is_complete(&self) -> bool {
        self.hit.coverage >= FULLY_COVERED
    }

    /// A long passage can have every word by chance. One whose heading has a word is about it.
    pub fn confidence(&self) -> Confidence {
        match self.hit.coverage {
            FULLY_COVERED.. if self.is_named() => Confidence::High,
            MOSTLY_COVERED.. => Confidence::Medium,
            RELEVANT.. if self.hit.has_whole_heading && self.is_familiar => Confidence::Medium,
            _ if self.hit.heading_terms > 1 => Confidence::Medium,
            _ if self.similarity >= CLOSELY_RELATED => Confidence::Medium,
            _ => Confidence::Low,
        }
    }

    fn score(&self) -> f64 {
        self.hit.score * if self.item.status() == "superseded" { SUPERSEDED } else { 1.0 }
    }
}

/// Everything that has to do with a question, the best first.
pub struct Ranking<'a> {
    pub query: Query,
    pub found: Vec<Found<'a>>,
    index: &'a Index,
}

impl<'a> Ranking<'a> {
    /// By words alone.
    pub fn of(question: &str, knowledge: &'a Knowledge) -> Self {
        let query = Query::new(question, &knowledge.catalogue.index);
        let hits = knowledge.catalogue.index.hits(&query).map(|hit| (hit, 0.0));
        Self::sorted(hits, query, knowledge)
    }

    /// Words and meaning count the same, each as a share of the best that any passage has.
    pub fn by_meaning(question: &str, similarities: &[f32], knowledge: &'a Knowledge) -> Self {
        let Catalogue { index, places, .. } = &knowledge.catalogue;
        let query = Query::new(question, index);
        let mut hits: Vec<_> =
            (0..places.len()).map(|passage| Hit { passage, ..Hit::default() }).collect();
        index.hits(&query).for_each(|hit| hits[hit.passage] = hit);
        let similarities = || similarities.iter().copied().map(f64::from);
        let best_score = hits.iter().map(|hit| hit.score).fold(f64::EPSILON, f64::max);
        let best_similarity = similarities().fold(f64::EPSILON, f64::max);
        let blended = hits.into_iter().zip(similarities()).map(|(hit, similarity)| {
            (
                Hit { score: hit.score / best_score + similarity / best_similarity, ..hit },
                similarity,
            )
        });
        Self::sorted(blended, query, knowledge)
    }

    fn sorted(
        hits: impl Iterator<Item = (Hit, f64)>,
        query: Query,
        Knowledge { project, catalogue, .. }: &'a Knowledge,
    ) -> Self {
        let Catalogue { index, places, facts } = catalogue;
        let is_familiar = query.unheard_of().is_empty();
        let locate = |(hit, similarity): (Hit, f64)| Found {
            item: places[hit.passage].item(project, facts),
            hit,
            is_familiar,
            similarity,
        };
        let mut found: Vec<_> = hits.map(locate).collect();
        found.sort_by(|one, other| other.score().total_cmp(&one.score()));
        Self { query, found, index }
    }

    pub fn relevant(&self) -> impl Iterator<Item = &Found<'a>> {
        self.found.iter().filter(|found| found.is_relevant())
    }

    pub fn sections(&self) -> impl Iterator<Item = &Found<'a>> {
        self.relevant().filter(|found| matches!(found.item, Item::Section(..)))
    }

    /// The words of the question that `found` has.
    pub fn words_in(&self, found: &Found<'_>) -> Vec<&str> {
        self.query.words_in(found.hit.passage, self.index)
    }
}
