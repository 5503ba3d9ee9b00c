//! The part of a text that shows why it was found.

use std::collections::BTreeSet;

use beam_words::{self as words, Folded, identifiers};

use super::Query;
use crate::text;

const MAX_SNIPPET_CHARS: usize = 240;

/// How far into one text, and into all texts of an answer, the best sentence is looked for.
const MAX_BYTES_READ_OF_ONE: usize = 32 << 10;
const MAX_BYTES_READ: usize = 128 << 10;

/// Cuts the snippets of one answer, for a cost that does not grow with its texts.
pub struct Snippets<'a> {
    query: &'a Query,
    bytes_left: usize,
}

impl<'a> Snippets<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, bytes_left: MAX_BYTES_READ }
    }

    /// All of a short text, or a long one from the sentence that has most of the question.
    pub fn of(&mut self, body: &str) -> String {
        let is_long = body.chars().nth(MAX_SNIPPET_CHARS).is_some();
        let start = if is_long { self.best_sentence(body) } else { 0 };
        match start {
            0 => text::shorten(body, MAX_SNIPPET_CHARS),
            _ => format!("… {}", text::shorten(&body[start..], MAX_SNIPPET_CHARS - 2)),
        }
    }

    /// Where it begins.
    fn best_sentence(&mut self, body: &str) -> usize {
        let read = body.floor_char_boundary(self.bytes_left.min(MAX_BYTES_READ_OF_ONE));
        self.bytes_left -= read;
        let (mut offset, mut best_offset, mut best_weight) = (0, 0, 0.0);
        for sentence in text::sentences(&body[..read]) {
            let weight = self.weight_in(sentence);
            if weight > best_weight {
                (best_offset, best_weight) = (offset, weight);
            }
            offset += sentence.len();
        }
        best_offset
    }

    fn weight_in(&self, sentence: &str) -> f64 {
        let folded = Folded::new(sentence);
        let plain = folded.words().into_iter().chain(folded.ideographs()).map(words::stem);
        let in_code = identifiers::words(sentence).map(|word| words::stem(&word));
        let stems: BTreeSet<_> = plain.chain(in_code).collect();
        stems.iter().filter_map(|stem| self.query.terms.get(stem)).map(|term| term.weight).sum()
    }
}
