//! The five tools.

mod catalogue;
mod concept;
mod contract;
mod facts;
mod guardrails;
mod onboarding;
mod overview;
mod search;
mod sources;
mod task;

use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use self::{
    catalogue::Catalogue, concept::ExplainConcept, contract::Answer, guardrails::Guardrails,
    onboarding::Onboarding, overview::Overview, search::Search,
};
use crate::{Code, Diagnostic, Project, manifest::Outline, text};

const MAX_QUESTION_BYTES: usize = 4096;

static TOOLS: [Listing; 5] = [
    Listing::of::<Overview>(),
    Listing::of::<Onboarding>(),
    Listing::of::<Search>(),
    Listing::of::<ExplainConcept>(),
    Listing::of::<Guardrails>(),
];

/// A project, indexed to answer questions.
#[derive(Debug)]
pub struct Knowledge {
    project: Project,
    outline: Outline,
    catalogue: Catalogue,
}

/// Why a tool gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum Unanswered {
    /// There is no such tool, or its arguments are not the right ones.
    #[error("{0}")]
    Misused(String),
    /// An argument is past a limit.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
}

impl Knowledge {
    /// Indexes the project, whatever its report says.
    pub fn new(project: Project) -> Self {
        Self::indexed(project, usize::MAX)
    }

    /// The same, but it gives up as soon as it would take more than `max_bytes` of memory.
    pub fn within(project: Project, max_bytes: usize) -> Option<Self> {
        Some(Self::indexed(project, max_bytes)).filter(|it| it.bytes() <= max_bytes)
    }

    /// The answer of the tool with this name.
    pub fn ask(&self, tool: &str, arguments: Value) -> Result<Value, Unanswered> {
        let unknown = || Unanswered::Misused(format!("no tool is called `{}`", text::label(tool)));
        let listing = TOOLS.iter().find(|listing| listing.name == tool).ok_or_else(unknown)?;
        (listing.run)(self, arguments)
    }

    /// The answer of `beacon_search`, given how like its query each of the passages is.
    pub(crate) fn search_by_meaning(
        &self,
        arguments: Value,
        similarities: Vec<f32>,
    ) -> Result<Value, Unanswered> {
        Ok(json!(read::<Search>(arguments)?.by_meaning(similarities).answer(self)?))
    }

    /// Each thing that a search can find, as the text that a model should embed for it.
    pub fn passages(&self, max_chars: usize) -> impl ExactSizeIterator<Item = String> {
        self.catalogue.items(&self.project).map(move |item| item.summary(max_chars))
    }

    /// One answer of each tool, by the tool's name.
    pub fn inspect(&self, task_hint: &str) -> Result<Map<String, Value>, Diagnostic> {
        let first_concept = self.project.manifest.core_concepts.first();
        let topic = first_concept.map_or("overview", |concept| &concept.id);
        let task_hint = Some(task_hint.to_owned());
        let answers = [
            self.named_answer(Overview::default()),
            self.named_answer(Onboarding::about(task_hint.clone())),
            self.named_answer(Search::about(topic)),
            self.named_answer(ExplainConcept::about(topic)),
            self.named_answer(Guardrails { task_hint }),
        ];
        answers.into_iter().collect()
    }

    /// The project that it knows.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Roughly what it takes in memory.
    pub fn bytes(&self) -> usize {
        let sections = self.project.docs.iter().flat_map(|doc| &doc.sections);
        let headings: usize = sections.flat_map(|section| &section.trail).map(String::len).sum();
        // Each text is held as it was written, and again as it was parsed.
        let texts = 2 * self.project.doc_bytes() + 2 * self.project.manifest_text.len();
        texts + headings + self.outline.bytes() + self.catalogue.bytes()
    }

    fn indexed(project: Project, max_bytes: usize) -> Self {
        let outline = Outline::of(&project.manifest_text);
        Self { catalogue: Catalogue::of(&project, &outline, max_bytes), outline, project }
    }

    fn named_answer<T: Tool>(&self, tool: T) -> Result<(String, Value), Diagnostic> {
        Ok((T::NAME.to_owned(), json!(tool.answer(self)?)))
    }
}

/// Implemented by a tool's arguments, whose comments are what a model reads about them.
trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;

    type Content: Serialize;

    fn answer(self, knowledge: &Knowledge) -> Result<Answer<Self::Content>, Diagnostic>;
}

struct Listing {
    name: &'static str,
    define: fn() -> model::Tool,
    run: fn(&Knowledge, Value) -> Result<Value, Unanswered>,
}

impl Listing {
    const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, define: define::<T>, run: run::<T> }
    }
}

/// A tool's structured result.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Wrapped<'a> {
    /// The answer, as JSON text.
    pub result: &'a str,
}

fn define<T: Tool>() -> model::Tool {
    model::Tool::new(T::NAME, T::DESCRIPTION, JsonObject::new())
        .with_input_schema::<T>()
        .with_output_schema::<Wrapped<'static>>()
        .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
}

fn run<T: Tool>(knowledge: &Knowledge, arguments: Value) -> Result<Value, Unanswered> {
    Ok(json!(read::<T>(arguments)?.answer(knowledge)?))
}

fn read<T: Tool>(arguments: Value) -> Result<T, Unanswered> {
    beam_mcp::arguments(arguments).map_err(|why| Unanswered::Misused(format!("{}: {why}", T::NAME)))
}

/// What a call asks, if it is a search.
pub(crate) fn search_query<'a>(tool: &str, arguments: &'a Value) -> Option<&'a str> {
    let query = question("query", arguments["query"].as_str()).ok();
    query.filter(|query| tool == Search::NAME && !query.is_empty())
}

pub(crate) fn definitions() -> Vec<model::Tool> {
    TOOLS.iter().map(|listing| (listing.define)()).collect()
}

/// The text of the argument called `name`, if it is within the limit.
fn question<'a>(name: &str, text: Option<&'a str>) -> Result<&'a str, Diagnostic> {
    let text = text.unwrap_or_default();
    if text.len() > MAX_QUESTION_BYTES {
        let message = format!("{name} may have {MAX_QUESTION_BYTES} bytes");
        return Err(Code::LimitQueryBytes.because(message));
    }
    Ok(text.trim())
}
