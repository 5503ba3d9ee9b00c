//! Ranking agents by how well they suit a request in plain language.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
    ops::Range,
    sync::LazyLock,
};

use beam_words::{Folded, is_filler};

use crate::{
    Filter, Hit, Index, Vector,
    best::Best,
    filter::Matcher,
    postings::{Posting, Slot},
    terms::term,
};

/// Of a longer need only the rarest count, which bounds its cost.
const MAX_TERMS: usize = 48;
/// How many words a half-typed one may stand for, and what each counts beside the word itself.
const MAX_COMPLETIONS: usize = 64;
const COMPLETION_WEIGHT: f32 = 0.8;

/// With meaning, this many of the best by words and as many by their sketches are compared in full.
const POOL: usize = 1000;
/// What the best match by words adds to a similarity.
const WORDS_BESIDE_MEANING: f32 = 0.1;
/// An agent that has none of the words, and is less like the need than this, is not found.
const LEAST_SIMILARITY: f32 = 0.2;

/// Relevance is rounded to one of these before ranking, so that what looks like a tie is one.
const STEPS: f32 = 10_000.0;

/// What someone is looking for.
#[derive(Debug, Clone)]
pub struct Need {
    /// Plain language. No character has a special meaning.
    pub text: String,
    /// It is still being typed: its last word may be cut short, and it may be a part of an ID, a name
    /// or a domain.
    pub is_partial: bool,
    /// Blended with its words, if given.
    pub meaning: Option<Meaning>,
}

/// The embedding of a need.
#[derive(Debug, Clone)]
pub struct Meaning {
    /// From the model that the agents' vectors are from.
    pub vector: Vector,
    /// The similarity that this model gives to unrelated texts, which is taken for none. Below 1.
    pub baseline: f32,
}

/// The agents for a need, the most relevant first. Trust breaks ties.
#[derive(Debug)]
pub struct Ranking {
    /// Each has its relevance.
    pub hits: Vec<Hit>,
    /// False if it went by words alone, as it does while many agents have no vector.
    pub used_meaning: bool,
}

impl Index {
    /// Of the agents that pass `filter` and have anything to do with `need`, those at these `places`.
    pub fn rank(&self, need: &Need, filter: &Filter, places: Range<usize>) -> Ranking {
        let (matcher, text) = (Matcher::new(self, filter), Folded::new(need.text.trim()));
        let by_words = self.score_words(&text, need.is_partial);
        let blended = need.meaning.as_ref().and_then(|it| self.blend(it, &by_words, &matcher));
        let used_meaning = blended.is_some();
        let best = match blended {
            Some(blended) => self.most_relevant(blended.into_iter(), &matcher, places.end),
            None => self.most_relevant((0..).zip(by_words), &matcher, places.end),
        };
        let hit = |(slot, relevance)| Some(self.agent(slot)?.hit(Some(relevance)));
        Ranking {
            hits: best.into_iter().skip(places.start).filter_map(hit).collect(),
            used_meaning,
        }
    }

    /// For each slot, its BM25 score as a share of the most that the need's words could give. An
    /// agent whose name or ID is the whole need has 1.
    fn score_words(&self, text: &Folded, is_partial: bool) -> Vec<f32> {
        let (completed, named) = match is_partial {
            true => (self.completions(text), self.having_in_names(text.as_str())),
            false => Default::default(),
        };
        let words = telling_terms(text).into_iter().map(|term| self.words.get(&term));
        let guesses = [&completed[..], &named].into_iter().filter(|postings| !postings.is_empty());
        // A part of an address means that address, and not everyone in its org.
        let is_address = !named.is_empty() && text.as_str().contains(['@', '.']);
        let mut terms = if is_address { vec![&named[..]] } else { words.chain(guesses).collect() };
        terms.sort_by_key(|postings| (postings.is_empty(), postings.len()));
        terms.truncate(MAX_TERMS);

        let most: f32 = terms.iter().map(|postings| self.rarity(postings)).sum();
        let mut scores = vec![0.0; self.agents.len()];
        for postings in terms {
            let share = self.rarity(postings) / most;
            postings.iter().for_each(|it| scores[it.slot() as usize] += share * it.weight());
        }
        let whole = text.as_str();
        let is_named = |slot: &Slot| {
            self.agent(*slot).is_some_and(|it| *it.name == *whole || it.id.as_str() == whole)
        };
        let first_word = || text.words().first().map(|word| self.words.get(&term(word)).into());
        let alike = self.named_like(whole).or_else(first_word).unwrap_or_default();
        alike
            .iter()
            .map(|it| it.slot())
            .filter(is_named)
            .for_each(|slot| scores[slot as usize] = 1.0);
        scores
    }

    /// The inverse document frequency. A word that nobody has is as rare as any.
    fn rarity(&self, postings: &[Posting]) -> f32 {
        let (all, having) = (self.agents.len() as f32, postings.len().max(1) as f32);
        (((all - having).max(0.0) + 0.5) / (having + 0.5)).ln_1p()
    }

    /// Postings for the words that the last one may become.
    fn completions(&self, text: &Folded) -> Vec<Posting> {
        let mut completed = BTreeMap::<Slot, f32>::new();
        if let Some(&last) = text.words().last() {
            // Typing may have gone past the stem, and into an ending that is not whole yet.
            let cuts = last.char_indices().rev().take(4).filter(|&(at, _)| at >= 4);
            let stems = cuts.map(|(at, _)| self.words.get(&last[..at]));
            for posting in
                self.words.starting_with(last).take(MAX_COMPLETIONS).chain(stems).flatten()
            {
                let weight = completed.entry(posting.slot()).or_default();
                *weight = weight.max(COMPLETION_WEIGHT * posting.weight());
            }
        }
        completed.into_iter().map(|(slot, weight)| Posting::new(slot, weight)).collect()
    }

    /// Postings for the agents that have `text` in their ID, name or domain.
    fn having_in_names(&self, text: &str) -> Vec<Posting> {
        let has_text = |posting: &Posting| {
            self.agent(posting.slot()).is_some_and(|agent| {
                agent.has_in_id_or_name(text)
                    || agent.domain.as_ref().is_some_and(|it| it.contains(text))
            })
        };
        self.named_like(text).unwrap_or_default().iter().copied().filter(has_text).collect()
    }

    /// `None` if too few agents have a vector to compare with.
    fn blend(
        &self,
        meaning: &Meaning,
        by_words: &[f32],
        matcher: &Matcher<'_>,
    ) -> Option<Vec<(Slot, f32)>> {
        if self.vectors.count_current(meaning.vector.dimension()) * 10 < self.len() * 9 {
            return None;
        }
        let (sketch, mut nearest) = (meaning.vector.sketch(), Best::new(POOL));
        matcher.for_each_candidate(|slot| {
            let Some(other) = self.vectors.sketch(slot) else { return };
            nearest.offer(sketch.likeness(other), || matcher.accept(slot).map(|_| slot));
        });
        let worded = self.most_relevant((0..).zip(by_words.iter().copied()), matcher, POOL);
        let best_by_words = worded.first().map_or(1.0, |&(slot, _)| by_words[slot as usize]);
        let pool =
            nearest.finish().map(|(_, slot)| slot).chain(worded.iter().map(|&(slot, _)| slot));

        let similarity = |slot| {
            let cosine = meaning.vector.similarity(self.vectors.get(slot)?)?;
            Some(((cosine - meaning.baseline) / (1.0 - meaning.baseline)).max(0.0))
        };
        let pool: Vec<_> =
            BTreeSet::from_iter(pool).into_iter().map(|it| (it, similarity(it))).collect();
        let best_similarity =
            pool.iter().filter_map(|(_, similarity)| *similarity).reduce(f32::max)?;
        let blended = pool.into_iter().filter_map(|(slot, similarity)| {
            let (score, is_named) =
                (by_words[slot as usize] / best_by_words, by_words[slot as usize] >= 1.0);
            // An agent that is not embedded yet must be found too, so its words stand in.
            let similarity =
                if is_named { 1.0 } else { similarity.unwrap_or(score * best_similarity) };
            let relevance =
                (similarity + WORDS_BESIDE_MEANING * score) / (1.0 + WORDS_BESIDE_MEANING);
            (score > 0.0 || similarity >= LEAST_SIMILARITY).then_some((slot, relevance))
        });
        Some(blended.collect())
    }

    fn most_relevant(
        &self,
        scores: impl Iterator<Item = (Slot, f32)>,
        matcher: &Matcher<'_>,
        wanted: usize,
    ) -> Vec<(Slot, f64)> {
        let mut best = Best::new(wanted);
        scores.filter(|(_, score)| *score > 0.0).for_each(|(slot, score)| {
            let steps = ((score * STEPS) as u32).clamp(1, STEPS as u32);
            best.offer(steps, || matcher.accept(slot).map(|it| (Reverse(it.trust), &it.id, slot)));
        });
        best.finish()
            .map(|(steps, (.., slot))| (slot, f64::from(steps) / f64::from(STEPS)))
            .collect()
    }
}

/// The terms of a need without its fillers and the words that only frame a request, unless it has
/// no others.
fn telling_terms(text: &Folded) -> BTreeSet<Box<str>> {
    const FRAMING: &str = "please thanks hello hi tell help want need like would could look agent \
        someone somebody something anyone anybody anything";
    static FRAMING_TERMS: LazyLock<HashSet<Box<str>>> =
        LazyLock::new(|| FRAMING.split(' ').map(term).collect());

    let mut words = text.words();
    for is_dull in [is_filler, |word: &str| FRAMING_TERMS.contains(&term(word))] {
        if !words.iter().all(|word| is_dull(word)) {
            words.retain(|word| !is_dull(word));
        }
    }
    words.into_iter().map(term).collect()
}
