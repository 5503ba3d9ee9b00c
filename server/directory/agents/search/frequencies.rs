//! How common a term is, which decides how to search for it.
//!
//! Walking the agents in order finds a page of a common term within a few rows, and an inverted
//! index finds all of a rare one at once; each is ruinous for the other. Postgres cannot be left to
//! choose, because it takes a term that its statistics lack for a fairly common one.

use std::collections::HashMap;

use super::store::Filter;

/// A walk goes this many times as far as it expects to need, and never beyond the longest.
const WALK_MARGIN: f64 = 4.0;
const LONGEST_WALK: i64 = 20_000;

/// Enough to notice a part of a word that most names have, which no statistic would show.
const GLANCE_PER_RESULT: i64 = 2;

/// The share of agents that have each of the commonest terms, as Postgres last sampled them.
#[derive(Debug, Default)]
pub struct Frequencies {
    pub agents: f64,
    pub capabilities: HashMap<String, f64>,
    pub words: HashMap<String, f64>,
}

impl Frequencies {
    /// How many agents to look through for `wanted` results before asking the inverted indexes.
    pub fn walk_length(&self, filter: &Filter, wanted: i64) -> Option<i64> {
        let share_in =
            |shares: &HashMap<String, f64>, term| shares.get(term).copied().unwrap_or_default();
        let words = filter
            .terms
            .iter()
            .flat_map(|term| &term.words)
            .map(|word| share_in(&self.words, word));
        let share: f64 = filter
            .capabilities
            .iter()
            .map(|name| share_in(&self.capabilities, name))
            .chain(words)
            .product();
        let (rows_to_walk, matches) = (wanted as f64 / share, share * self.agents);
        if rows_to_walk < matches {
            Some(((rows_to_walk * WALK_MARGIN) as i64).min(LONGEST_WALK))
        } else if !filter.capabilities.is_empty() {
            None
        } else if filter.terms.iter().all(|term| term.is_too_short_to_index()) {
            Some(LONGEST_WALK)
        } else {
            Some(wanted * GLANCE_PER_RESULT)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::terms::parse_query, *};

    #[test]
    fn only_what_is_common_is_worth_a_long_walk() {
        let shares = HashMap::from([("common".to_owned(), 0.25), ("middling".to_owned(), 0.01)]);
        let known = Frequencies { agents: 50_000.0, capabilities: shares.clone(), words: shares };
        let by_capability = |name: &str| {
            known.walk_length(&Filter { capabilities: vec![name.into()], ..Filter::default() }, 20)
        };
        let by_text =
            |text| known.walk_length(&Filter { terms: parse_query(text), ..Filter::default() }, 20);
        assert_eq!(["common", "middling", "rare"].map(by_capability), [Some(320), None, None]);
        assert_eq!(
            ["common", "rare", "ra"].map(by_text),
            [Some(320), Some(40), Some(LONGEST_WALK)]
        );
    }
}
