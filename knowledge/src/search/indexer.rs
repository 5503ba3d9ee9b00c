//! Passages into an index, up to a size.

use std::collections::HashMap;

use beam_words::{self as words, Folded, identifiers};

use super::{Index, Passage, Posting, terms};

/// What a term takes beside its letters and postings: two vectors and a slot of the table.
const TERM_BYTES: usize = 96;

pub struct Indexer {
    index: Index,
    /// Each spelling's term, so that it is stemmed once.
    spellings: HashMap<String, usize>,
    max_bytes: usize,
}

impl Indexer {
    /// It takes no more words once the index is larger than `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self { index: Index::default(), spellings: HashMap::new(), max_bytes }
    }

    pub fn add(&mut self, Passage { heading, context, body }: Passage<'_>) {
        if self.is_full() {
            return;
        }
        self.record(heading, |posting| posting.in_heading = true);
        self.record(context, |posting| posting.in_context = true);
        let length =
            self.record(body, |posting| posting.in_body = posting.in_body.saturating_add(1));
        self.index.body_lengths.push(length);
        self.index.heading_lengths.push(terms(heading).len());
    }

    pub fn finish(self) -> Index {
        self.index
    }

    fn is_full(&self) -> bool {
        self.index.bytes > self.max_bytes
    }

    /// Marks the words of `text` as the newest passage's, and counts them.
    fn record(&mut self, text: &str, mark: fn(&mut Posting)) -> usize {
        let folded = Folded::new(text);
        let words = folded.words();
        words.iter().copied().chain(folded.ideographs()).for_each(|word| self.post(word, mark));
        let joined = identifiers::words(text).chain(words::phrasal_verbs(&words));
        joined.for_each(|word| self.post(&word, mark));
        words.len()
    }

    fn post(&mut self, word: &str, mark: fn(&mut Posting)) {
        if self.is_full() {
            return;
        }
        let (term, passage) = (self.term_of(word), self.index.body_lengths.len() as u32);
        let postings = &mut self.index.postings[term];
        let capacity = postings.capacity();
        let earlier = postings.pop_if(|posting| posting.passage == passage);
        let mut posting = earlier.unwrap_or(Posting { passage, ..Posting::default() });
        mark(&mut posting);
        postings.push(posting);
        self.index.bytes += (postings.capacity() - capacity) * size_of::<Posting>();
    }

    fn term_of(&mut self, word: &str) -> usize {
        if let Some(&term) = self.spellings.get(word) {
            return term;
        }
        let Index { terms, postings, bytes, .. } = &mut self.index;
        let term = *terms.entry(words::stem(word)).or_insert_with_key(|stem| {
            *bytes += stem.len() + TERM_BYTES;
            postings.push(Vec::new());
            postings.len() - 1
        });
        self.spellings.insert(word.to_owned(), term);
        term
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stops_in_the_passage_that_fills_it() {
        let body: String = (0..1000).map(|number| format!("{number} ")).collect();
        let mut indexer = Indexer::new(10 * TERM_BYTES);
        indexer.add(Passage { heading: "", context: "", body: &body });
        assert!(indexer.is_full());
        assert!(indexer.finish().terms.len() <= 10);
    }
}
