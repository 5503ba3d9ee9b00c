//! BM25 over headings and bodies, with a measure of how much of a question each hit covers.

mod query;
mod words;

use std::collections::HashMap;

pub use query::{Query, terms};
use words::Folded;

/// BM25's customary `k1` and `b`.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.75;

/// How many words of the body a word of the heading is worth.
const HEADING_WEIGHT: f64 = 3.0;

/// What a term takes beside its letters and postings: two vectors and a slot of the table.
const TERM_BYTES: usize = 96;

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
    /// How many of the question's terms its heading has.
    pub heading_terms: usize,
}

#[derive(Debug, Default)]
pub struct Index {
    terms: HashMap<String, usize>,
    postings: Vec<Vec<Posting>>,
    body_lengths: Vec<usize>,
}

impl Index {
    /// The passages that have any term of `query`, in the order in which they were added.
    pub fn hits(&self, query: &Query) -> impl Iterator<Item = Hit> + use<> {
        let passages = self.body_lengths.len();
        let mean_length = self.body_lengths.iter().sum::<usize>().max(1) as f64 / passages as f64;
        let mut hits: Vec<_> =
            (0..passages).map(|passage| Hit { passage, ..Hit::default() }).collect();
        for (stem, term) in &query.terms {
            for posting in self.postings_of(stem) {
                let hit = &mut hits[posting.passage as usize];
                let length = self.body_lengths[hit.passage] as f64 / mean_length;
                let count = f64::from(posting.in_body)
                    / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length)
                    + f64::from(posting.in_heading) * HEADING_WEIGHT
                    + f64::from(posting.in_context);
                hit.score += term.weight * count / (count + SATURATION);
                hit.coverage += term.weight / query.weight;
                hit.heading_terms += usize::from(posting.in_heading);
            }
        }
        hits.into_iter().filter(|hit| hit.score > 0.0)
    }

    /// Roughly what it takes in memory.
    pub fn bytes(&self) -> usize {
        let terms: usize = self.terms.keys().map(|term| term.len() + TERM_BYTES).sum();
        terms + self.postings.iter().map(Vec::capacity).sum::<usize>() * size_of::<Posting>()
    }

    fn postings_of(&self, stem: &str) -> &[Posting] {
        self.terms.get(stem).map_or(&[], |&term| &self.postings[term])
    }

    /// The inverse document frequency of a term that `count` passages have.
    fn rarity(&self, count: usize) -> f64 {
        ((self.body_lengths.len() as f64 + 1.0) / (count as f64 + 0.5)).ln()
    }
}

#[derive(Default)]
pub struct Indexer {
    index: Index,
    /// Each spelling's term, so that it is stemmed once.
    spellings: HashMap<String, usize>,
}

impl Indexer {
    pub fn add(&mut self, Passage { heading, context, body }: Passage<'_>) {
        self.record(heading, |posting| posting.in_heading = true);
        self.record(context, |posting| posting.in_context = true);
        let length =
            self.record(body, |posting| posting.in_body = posting.in_body.saturating_add(1));
        self.index.body_lengths.push(length);
    }

    pub fn finish(self) -> Index {
        self.index
    }

    /// Marks the words of `text` as the newest passage's, and counts them.
    fn record(&mut self, text: &str, mark: impl Fn(&mut Posting)) -> usize {
        let passage = self.index.body_lengths.len() as u32;
        let text = Folded::new(text);
        let words = text.words();
        for word in words.iter().copied().chain(text.ideographs()) {
            let term = self.term_of(word);
            let postings = &mut self.index.postings[term];
            let earlier = postings.pop_if(|posting| posting.passage == passage);
            let mut posting = earlier.unwrap_or(Posting { passage, ..Posting::default() });
            mark(&mut posting);
            postings.push(posting);
        }
        words.len()
    }

    fn term_of(&mut self, word: &str) -> usize {
        if let Some(&term) = self.spellings.get(word) {
            return term;
        }
        let Index { terms, postings, .. } = &mut self.index;
        let term = *terms.entry(words::stem(word)).or_insert_with(|| {
            postings.push(Vec::new());
            postings.len() - 1
        });
        self.spellings.insert(word.to_owned(), term);
        term
    }
}
