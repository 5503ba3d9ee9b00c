//! Where the project speaks of something.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Tool,
    catalogue::{Found, Item, Ranking},
    contract::{Answer, Confidence, Standing, keyword},
    question,
};
use crate::{Code, Diagnostic, manifest::or, number, search::Snippets, text};

const DEFAULT_RESULTS: usize = 8;
const MAX_RESULTS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A question or a few words, in the language of the docs.
    query: String,
    /// Any of `concept`, `doc`, `guardrail` and `manifest`. All unless given.
    source_types: Option<Vec<String>>,
    /// 8 unless given, and 100 at most.
    #[serde(default, deserialize_with = "number::whole")]
    limit: Option<i64>,
    #[serde(skip)]
    similarities: Option<Vec<f32>>,
}

#[derive(Serialize)]
pub struct Results {
    answer: String,
    results: Vec<Excerpt>,
    /// Absent for words alone, as in the answers of `archolith-beacon`.
    #[serde(skip_serializing_if = "Option::is_none")]
    ranked_by: Option<&'static str>,
}

#[derive(Serialize)]
struct Excerpt {
    title: String,
    source_type: &'static str,
    path: String,
    snippet: String,
    status: String,
    confidence: Confidence,
    why_relevant: String,
}

impl Search {
    pub fn about(query: &str) -> Self {
        Self { query: query.to_owned(), source_types: None, limit: None, similarities: None }
    }

    /// `similarities` says how like the query each passage is.
    pub fn by_meaning(self, similarities: Vec<f32>) -> Self {
        Self { similarities: Some(similarities), ..self }
    }

    fn limit(&self) -> Result<usize, Diagnostic> {
        let code = match self.limit.map_or(Ok(DEFAULT_RESULTS), usize::try_from) {
            Ok(limit @ 0..=MAX_RESULTS) => return Ok(limit),
            Ok(_) => Code::LimitResultLimit,
            Err(_) => Code::LimitInvalidValue,
        };
        Err(code.because(format!("limit must be from 0 to {MAX_RESULTS}")))
    }

    /// Empty for all.
    fn kinds(&self) -> Result<Vec<&'static str>, Diagnostic> {
        let asked = self.source_types.as_deref().unwrap_or_default();
        let kind = |word: &String| match keyword(Some(word)).trim_end_matches('s') {
            "concept" => Some("concept"),
            "doc" => Some("doc"),
            "guardrail" | "decision" => Some("guardrail"),
            "manifest" => Some("manifest"),
            _ => None,
        };
        let kinds = text::distinct(asked.iter().filter_map(kind));
        if kinds.is_empty() && !asked.is_empty() {
            let message = "source_types can have concept, doc, guardrail and manifest";
            return Err(Code::LimitInvalidValue.because(message));
        }
        Ok(kinds)
    }
}

impl Tool for Search {
    const NAME: &'static str = "beacon_search";
    const DESCRIPTION: &'static str = "Search the project's docs and manifest. The best match \
        comes first, with its lines. Low confidence means that the project may not say.";

    type Content = Results;

    fn answer(self, knowledge: &Knowledge) -> Result<Answer<Results>, Diagnostic> {
        let query = question("query", Some(&self.query))?;
        let (limit, kinds) = (self.limit()?, self.kinds()?);
        let (ranking, ranked_by) = match &self.similarities {
            Some(them) => (Ranking::by_meaning(query, them, knowledge), Some("meaning")),
            None => (Ranking::of(query, knowledge), None),
        };
        let is_wanted = |found: &&Found<'_>| kinds.is_empty() || kinds.contains(&found.item.kind());
        let wanted = || ranking.relevant().filter(is_wanted);
        let found: Vec<_> = wanted().take(limit).collect();
        let items = || found.iter().map(|found| found.item);

        let best = wanted().next().map(Found::confidence);
        let (count, next_action) = (found.len(), next_action(best));
        let mut answer = match best {
            None if kinds.is_empty() => {
                format!("I don't know: the project says nothing of '{query}'.")
            }
            None => {
                format!("I don't know: nothing of type {} matches '{query}'.", kinds.join(" or "))
            }
            Some(Confidence::Low) => {
                format!("I don't know: the best match has only part of '{query}'.")
            }
            Some(_) => format!("{count} result(s) for '{query}'."),
        };
        let unheard_of = ranking.query.unheard_of();
        if !unheard_of.is_empty() {
            answer += &format!(" Found nowhere: {}.", unheard_of.join(", "));
        }
        let confidence = best.unwrap_or(Confidence::Low);
        let mut snippets = Snippets::new(&ranking.query);
        let results = found.iter().map(|found| excerpt(found, &ranking, &mut snippets)).collect();
        Ok(Answer {
            content: Results { answer, results, ranked_by },
            status: match confidence {
                Confidence::Low => Standing::Uncertain,
                _ => Standing::of(items().map(Item::status)),
            },
            confidence,
            sources: knowledge.sources_of_all(items()),
            next_actions: vec![next_action],
        })
    }
}

fn next_action(best: Option<Confidence>) -> &'static str {
    match best {
        None | Some(Confidence::Low) => "try other words, or ask a maintainer",
        Some(_) => "read the cited lines of the first result",
    }
}

fn excerpt(found: &Found<'_>, ranking: &Ranking<'_>, snippets: &mut Snippets<'_>) -> Excerpt {
    let (item, title) = (found.item, found.item.title());
    let path = if let Item::Section(doc, _) = item { doc.path.as_str() } else { "" };
    let snippet = snippets.of(or(item.text(), &title));
    Excerpt {
        title,
        source_type: item.kind(),
        path: path.to_owned(),
        snippet,
        status: item.status().to_owned(),
        confidence: found.confidence(),
        why_relevant: why_relevant(found, ranking),
    }
}

fn why_relevant(found: &Found<'_>, ranking: &Ranking<'_>) -> String {
    match (ranking.words_in(found).join(", "), found.is_related()) {
        (words, true) if words.is_empty() => "it is close in meaning".to_owned(),
        (words, true) => format!("it is close in meaning, and has the words: {words}"),
        (words, false) => format!("it has the words: {words}"),
    }
}
