//! BM25 over headings and bodies, with a measure of how much of a question each hit covers.

mod indexer;
mod query;
mod snippets;

use std::collections::HashMap;

use beam_words as words;
pub use indexer::Indexer;
use query::Role;
pub use query::{Query, terms};
pub use snippets::Snippets;

/// BM25's customary `k1` and `b`.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.75;

/// How many words of the body a word of the heading is worth.
const HEADING_WEIGHT: f64 = 3.0;

/// What the terms of a heading gain, as a share of their weight, if the question has all of it.
const WHOLE_HEADING: f64 = 0.3;

/// The text of one thing that can be found.
pub struct Passage<'a> {
    pub heading: &'a str,
    /// What it stands under, such as the doc's title.
    pub context: &'a str,
    pub body: &'a str,
}

#[derive(Debug, Clone, Copy, Default)]
struct Posting {
    passage: u32,
    in_body: u16,
    in_heading: bool,
    in_context: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Hit {
    /// Passages are numbered in the order in which they were added.
    pub passage: usize,
    pub score: f64,
    /// The share of the question that it has words for, with rare words counting for more.
    pub coverage: f64,
    /// How many terms of the question's subject its heading has.
    pub heading_terms: usize,
    /// Whether the question has every word of its heading.
    pub has_whole_heading: bool,
}

#[derive(Debug, Default)]
pub struct Index {
    terms: HashMap<String, usize>,
    postings: Vec<Vec<Posting>>,
    body_lengths: Vec<usize>,
    /// How many terms that matter each heading has.
    heading_lengths: Vec<usize>,
    bytes: usize,
}

impl Index {
    /// The passages that have any term of `query`, in the order in which they were added.
    pub fn hits(&self, query: &Query) -> impl Iterator<Item = Hit> + use<> {
        let passages = self.body_lengths.len();
        let mean_length = self.body_lengths.iter().sum::<usize>().max(1) as f64 / passages as f64;
        let mut hits: Vec<_> =
            (0..passages).map(|passage| Hit { passage, ..Hit::default() }).collect();
        let mut shared_with_heading = vec![(0, 0.0); passages];
        for (stem, term) in &query.terms {
            for posting in self.postings_of(stem) {
                let hit = &mut hits[posting.passage as usize];
                let length = self.body_lengths[hit.passage] as f64 / mean_length;
                let count = f64::from(posting.in_body)
                    / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length)
                    + f64::from(posting.in_heading) * HEADING_WEIGHT
                    + f64::from(posting.in_context);
                hit.score += term.weight * count / (count + SATURATION);
                if term.role != Role::Asking {
                    hit.coverage += term.weight / query.weight;
                }
                if posting.in_heading && term.role != Role::Compound {
                    hit.heading_terms += usize::from(term.role == Role::Subject);
                    let (terms, weight) = &mut shared_with_heading[hit.passage];
                    *terms += 1;
                    *weight += term.weight;
                }
            }
        }
        for (hit, (terms, weight)) in hits.iter_mut().zip(shared_with_heading) {
            if hit.heading_terms > 0 && terms >= self.heading_lengths[hit.passage] {
                hit.has_whole_heading = true;
                hit.score += WHOLE_HEADING * weight;
            }
        }
        hits.into_iter().filter(|hit| hit.score > 0.0)
    }

    /// Roughly what it takes in memory.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn has(&self, word: &str) -> bool {
        self.terms.contains_key(&words::stem(word))
    }

    fn postings_of(&self, stem: &str) -> &[Posting] {
        self.terms.get(stem).map_or(&[], |&term| &self.postings[term])
    }

    /// The inverse document frequency of a term that `count` passages have.
    fn rarity(&self, count: usize) -> f64 {
        ((self.body_lengths.len() as f64 + 1.0) / (count as f64 + 0.5)).ln()
    }
}
