//! What a profile is found by, and how much each of its words says about it.
//!
//! The weights are BM25F's, with its usual constants. Three rules keep stuffing from paying: a word
//! counts twice in a field at most, repeating makes a field longer than it is, and a long profile
//! has no short fields.

use std::collections::HashMap;

use beam_protocol::BeamId;
use beam_words::{Folded, identifiers, is_filler, stem};

use crate::Listing;

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Stands for the average length, so that no weight depends on the other agents.
const USUAL_WORDS: f32 = 20.0;
const MAX_COUNT: u32 = 2;
/// No field counts as shorter than this part of the whole profile.
const LEAST_SHARE: f32 = 1.0 / 8.0;

/// Longer words are cut, in the index and in a query alike.
const MAX_WORD_CHARS: usize = 64;

/// Part of a word, so that `100%` and `book_train` find just that.
const JOINERS: [char; 2] = ['%', '_'];

/// How every ID ends, so it tells none from another.
const ID_ENDING: &str = "beam.directory";

/// Three bytes, as a number, which compares faster than they do.
pub type Trigram = u32;

/// The term for a folded word.
pub fn term(word: &str) -> Box<str> {
    stem(&word[..word.char_indices().nth(MAX_WORD_CHARS).map_or(word.len(), |(at, _)| at)]).into()
}

/// The runs of letters in `text` that have a joiner.
pub fn joined_words(text: &Folded) -> impl Iterator<Item = &str> {
    let runs = text.as_str().split(|c: char| !c.is_alphanumeric() && !JOINERS.contains(&c));
    runs.filter(|run| run.contains(JOINERS))
}

/// The pieces of `text` that can tell one agent's names from another's.
pub fn trigrams(text: &str) -> impl Iterator<Item = Trigram> {
    let is_everywhere =
        |piece: &[u8; 3]| ID_ENDING.as_bytes().array_windows().any(|it| it == piece);
    let pieces = text.as_bytes().array_windows().filter(move |piece| !is_everywhere(piece));
    pieces.map(|&[first, second, third]| Trigram::from_le_bytes([first, second, third, 0]))
}

/// Each term of a profile, with a weight between 0 and 1.
pub fn weights(listing: &Listing<'_>) -> HashMap<Box<str>, f32> {
    let fields = [
        Field::of_names(listing.id, listing.name),
        Field::of([listing.description]),
        Field::of(listing.capabilities.iter().map(String::as_str)),
        Field::of(listing.examples.iter().map(String::as_str)),
    ];
    let least_length = LEAST_SHARE * fields.iter().map(|field| field.length).sum::<f32>();
    let mut weights = HashMap::<_, f32>::new();
    for Field { counts, length } in fields {
        let dilution = 1.0 - B + B * length.max(least_length) / USUAL_WORDS;
        for (term, count) in counts {
            *weights.entry(term).or_default() += count.min(MAX_COUNT) as f32 / dilution;
        }
    }
    weights.values_mut().for_each(|frequency| *frequency /= *frequency + K1);
    weights
}

#[derive(Default)]
struct Field {
    counts: HashMap<Box<str>, u32>,
    /// Its words without fillers, times how often each comes on average.
    length: f32,
}

impl Field {
    fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut counts, mut others) = (HashMap::<_, u32>::new(), Vec::new());
        for text in texts {
            let folded = Folded::new(text);
            for word in folded.words() {
                match is_filler(word) {
                    true => others.push(term(word)),
                    false => *counts.entry(term(word)).or_default() += 1,
                }
            }
            let parts = identifiers::camel_cased(text).flat_map(|(_, parts)| parts);
            others.extend(parts.map(|part| term(&part)));
            others.extend(folded.ideographs().chain(joined_words(&folded)).map(term));
        }
        let words = counts.values().sum::<u32>() as f32;
        let length = words * words / counts.len().max(1) as f32;
        others.into_iter().for_each(|term| _ = counts.entry(term).or_insert(1));
        Self { counts, length }
    }

    /// An ID mostly repeats the name, so its words count once and the longer of the two is the length.
    fn of_names(id: &BeamId, name: &str) -> Self {
        let (mut field, of_id) =
            (Self::of([name]), Self::of([id.agent()].into_iter().chain(id.org())));
        field.length = field.length.max(of_id.length);
        of_id.counts.into_keys().for_each(|term| _ = field.counts.entry(term).or_insert(1));
        field
    }
}
