//! A question as the terms that matter in it, each with its weight.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Index,
    words::{self, Folded},
};
use crate::text;

const MAX_SNIPPET_CHARS: usize = 240;

/// What is left of the weight of a term that is probably no word of substance.
const DOUBTFUL: f64 = 0.25;

#[derive(Debug)]
pub struct Query {
    /// By their stems.
    pub(super) terms: BTreeMap<String, Term>,
    /// That of all its terms.
    pub(super) weight: f64,
}

#[derive(Debug)]
pub(super) struct Term {
    word: String,
    pub weight: f64,
    /// It is a word of substance that no passage has.
    is_unheard_of: bool,
}

impl Query {
    pub fn new(question: &str, index: &Index) -> Self {
        let question = Folded::new(question);
        let weigh = |word| {
            let stem = words::stem(word);
            let term = Term::new(word, index.postings_of(&stem).len(), index);
            (stem, term)
        };
        let terms: BTreeMap<_, _> = telling_words(&question).into_iter().map(weigh).collect();
        Self { weight: terms.values().map(|term| term.weight).sum(), terms }
    }

    /// The words of substance that the project never uses.
    pub fn unheard_of(&self) -> Vec<&str> {
        self.terms.values().filter(|term| term.is_unheard_of).map(|term| &*term.word).collect()
    }

    /// Its words that the passage with this number has.
    pub fn words_in(&self, passage: usize, index: &Index) -> Vec<&str> {
        let is_there = |stem: &str| {
            let postings = index.postings_of(stem);
            postings.binary_search_by_key(&passage, |posting| posting.passage as usize).is_ok()
        };
        self.terms.iter().filter(|(stem, _)| is_there(stem)).map(|(_, term)| &*term.word).collect()
    }

    /// All of a short text, or a long one from the sentence that has most of the question.
    pub fn snippet(&self, body: &str) -> String {
        let (mut offset, mut best_offset, mut best_weight) = (0, 0, 0.0);
        if body.chars().nth(MAX_SNIPPET_CHARS).is_some() {
            for sentence in text::sentences(body) {
                let weight = self.weight_in(sentence);
                if weight > best_weight {
                    (best_offset, best_weight) = (offset, weight);
                }
                offset += sentence.len();
            }
        }
        let ellipsis = if best_offset > 0 { "… " } else { "" };
        text::shorten(&format!("{ellipsis}{}", &body[best_offset..]), MAX_SNIPPET_CHARS)
    }

    fn weight_in(&self, sentence: &str) -> f64 {
        let sentence = Folded::new(sentence);
        let words = sentence.words().into_iter().chain(sentence.ideographs());
        let stems: BTreeSet<_> = words.map(words::stem).collect();
        stems.iter().filter_map(|stem| self.terms.get(stem)).map(|term| term.weight).sum()
    }
}

impl Term {
    /// `count` passages of `index` have the word.
    fn new(word: &str, count: usize, index: &Index) -> Self {
        let is_doubtful = match count {
            0 => words::is_pair(word) || words::is_filler_elsewhere(word),
            _ => !word.is_ascii() && words::is_filler_elsewhere(word),
        };
        let weight = index.rarity(count) * if is_doubtful { DOUBTFUL } else { 1.0 };
        Self { word: word.to_owned(), weight, is_unheard_of: count == 0 && !is_doubtful }
    }
}

/// The stems that matter in a name or a question.
pub fn terms(text: &str) -> BTreeSet<String> {
    telling_words(&Folded::new(text)).into_iter().map(words::stem).collect()
}

/// Without the fillers. A word that stands alone is meant, as in a search for `--only`.
fn telling_words(text: &Folded) -> Vec<&str> {
    let mut words = text.words();
    if words.len() > 1 {
        words.retain(|word| !words::is_filler(word));
    }
    words
}
