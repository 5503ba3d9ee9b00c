//! The agents that pass a filter, by trust or by ID.
//!
//! Walking all agents in order finds a page of a common term within a few steps, and its postings
//! give all of a rare one at once. Each is ruinous for the other, so the count of postings decides.

use std::{
    cmp::Reverse,
    ops::{
        Bound::{Excluded, Unbounded},
        Range,
    },
};

use beam_protocol::BeamId;

use crate::{Filter, Hit, Index, best::Best, filter::Matcher, index::Agent, postings::Slot};

/// How agents are sorted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The most trusted first, and then by ID.
    Trust,
    /// By ID alone.
    Id,
}

/// The last agent of the page before.
#[derive(Debug, Clone)]
pub struct Position {
    /// In thousandths. It plays no part in the order by ID.
    pub trust: u16,
    /// Its address.
    pub id: BeamId,
}

impl Order {
    /// Agents come by this, the highest first, and then by ID.
    fn score(self, trust: u16) -> u32 {
        if self == Self::Trust { trust.into() } else { 0 }
    }
}

impl Index {
    /// Of the agents that pass `filter` and come `after` a position, those at these `places`.
    pub fn page(
        &self,
        filter: &Filter,
        order: Order,
        after: Option<&Position>,
        places: Range<usize>,
    ) -> Vec<Hit> {
        let matcher = Matcher::new(self, filter);
        let candidates = matcher.candidates();
        let expected_steps = places.end.saturating_mul(self.len()) / candidates.max(1);
        let walked = (expected_steps < candidates).then(|| {
            // Matches may be bunched at the end, so the walk gives up where it would cost more.
            let mut slots = self.in_order(order, after, filter.min_trust).peekable();
            let passing = slots.by_ref().take(candidates).filter_map(|slot| matcher.accept(slot));
            let found: Vec<_> = passing.take(places.end).collect();
            (found.len() == places.end || slots.peek().is_none()).then_some(found)
        });
        let found =
            walked.flatten().unwrap_or_else(|| self.gather(&matcher, order, after, places.end));
        found.iter().skip(places.start).map(|agent| agent.hit(None)).collect()
    }

    /// How many agents pass `filter`.
    pub fn count(&self, filter: &Filter) -> usize {
        let Filter { text, org, capabilities, min_trust, verified, groups, sight } = filter;
        let has_terms = !text.is_empty() || org.is_some() || !capabilities.is_empty();
        if !has_terms && *min_trust == 0 && groups.is_empty() {
            return self.tally.count(sight, *verified);
        }
        let (matcher, mut count) = (Matcher::new(self, filter), 0);
        matcher.for_each_candidate(|slot| count += usize::from(matcher.accept(slot).is_some()));
        count
    }

    fn in_order(
        &self,
        order: Order,
        after: Option<&Position>,
        min_trust: u16,
    ) -> Box<dyn Iterator<Item = Slot> + '_> {
        match order {
            Order::Trust => {
                let start =
                    after.map_or(Unbounded, |it| Excluded((Reverse(it.trust), it.id.clone())));
                let agents = self.by_trust.range((start, Unbounded));
                Box::new(
                    agents.map_while(move |((trust, _), &slot)| {
                        (trust.0 >= min_trust).then_some(slot)
                    }),
                )
            }
            Order::Id => {
                let start = after.map_or(Unbounded, |it| Excluded(it.id.clone()));
                Box::new(self.by_id.range((start, Unbounded)).map(|(_, &slot)| slot))
            }
        }
    }

    fn gather(
        &self,
        matcher: &Matcher<'_>,
        order: Order,
        after: Option<&Position>,
        wanted: usize,
    ) -> Vec<&Agent> {
        let (mut best, start) =
            (Best::new(wanted), after.map(|it| (Reverse(order.score(it.trust)), &it.id)));
        matcher.for_each_candidate(|slot| {
            let Some(agent) = matcher.accept(slot) else { return };
            let score = order.score(agent.trust);
            best.offer(score, || {
                (Some((Reverse(score), &agent.id)) > start).then_some((&agent.id, slot))
            });
        });
        best.finish().filter_map(|(_, (_, slot))| self.agent(slot)).collect()
    }
}
