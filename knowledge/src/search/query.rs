//! A question as the terms that matter in it, each with its weight.

use std::collections::{BTreeMap, BTreeSet};

use beam_words::{self as words, Folded, identifiers};

use super::Index;

/// What is left of the weight of a term that is probably no word of substance.
const DOUBTFUL: f64 = 0.25;

/// The most that a word of asking weighs, as a share of the subject's heaviest word.
const ASKING: f64 = 0.1;

#[derive(Debug)]
pub struct Query {
    /// By their stems.
    pub(super) terms: BTreeMap<String, Term>,
    /// That of all its terms but the words of asking, which no answer needs to have.
    pub(super) weight: f64,
}

#[derive(Debug)]
pub(super) struct Term {
    word: String,
    pub weight: f64,
    pub role: Role,
    /// It is a word of substance that no passage has.
    is_unheard_of: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Subject,
    /// Such as "explain" and "please".
    Asking,
    /// A flag, a joined name or a phrasal verb, whose words are terms as well.
    Compound,
}

impl Query {
    pub fn new(question: &str, index: &Index) -> Self {
        let mut query = Self { terms: BTreeMap::new(), weight: 0.0 };
        let folded = Folded::new(question);
        for word in telling_words(&folded) {
            query.add(word, word, Role::Subject, index);
        }
        for verb in words::phrasal_verbs(&folded.words()).filter(|verb| index.has(verb)) {
            query.add(&verb, &verb, Role::Compound, index);
        }
        query.add_identifiers(question, index);
        query.lighten_asking();
        let needed = query.terms.values().filter(|term| term.role != Role::Asking);
        query.weight = needed.map(|term| term.weight).sum();
        query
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

    fn add(&mut self, word: &str, written: &str, role: Role, index: &Index) {
        let stem = words::stem(word);
        let count = index.postings_of(&stem).len();
        let is_doubtful = match count {
            0 => words::is_pair(word) || words::is_filler_elsewhere(word),
            _ => !word.is_ascii() && words::is_filler_elsewhere(word),
        };
        self.terms.entry(stem).or_insert(Term {
            word: written.to_owned(),
            weight: index.rarity(count) * if is_doubtful { DOUBTFUL } else { 1.0 },
            role,
            is_unheard_of: count == 0 && !is_doubtful,
        });
    }

    /// A name that the project does not have stands for its words. A flag never does.
    fn add_identifiers(&mut self, question: &str, index: &Index) {
        for compound in identifiers::compounds(question) {
            let word = compound.word();
            if compound.is_flag() || index.has(&word) {
                self.add(&word, compound.0, Role::Compound, index);
            }
        }
        for (name, mut parts) in identifiers::camel_cased(question) {
            let name = name.to_ascii_lowercase();
            parts.retain(|part| !words::is_filler(part));
            if !index.has(&name) && parts.len() > 1 && parts.iter().all(|part| index.has(part)) {
                self.terms.remove(&words::stem(&name));
                parts.iter().for_each(|part| self.add(part, part, Role::Subject, index));
            }
        }
    }

    /// Docs seldom say "please", so by its rarity alone it would outweigh the subject.
    fn lighten_asking(&mut self) {
        let subject = self.terms.iter().filter(|(stem, _)| !words::is_asking(stem));
        let Some(heaviest) = subject.map(|(_, term)| term.weight).reduce(f64::max) else { return };
        for (_, term) in self.terms.iter_mut().filter(|(stem, _)| words::is_asking(stem)) {
            term.weight = term.weight.min(heaviest) * ASKING;
            (term.role, term.is_unheard_of) = (Role::Asking, false);
        }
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
