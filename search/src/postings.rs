//! From a term to the slots that have it.

use std::{borrow::Borrow, collections::BTreeMap, ops::Bound};

pub type Slot = u32;

const WEIGHT_BITS: u32 = 6;
const FULL_WEIGHT: u32 = (1 << WEIGHT_BITS) - 1;
pub const MAX_SLOTS: usize = 1 << (u32::BITS - WEIGHT_BITS);

/// What a term takes beside its postings: its place in the tree, and a key of the usual length.
const TERM_BYTES: usize = 96;

/// A slot, and how much a term says about the agent in it. Postings sort by their slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting(u32);

impl Posting {
    /// `weight` is from 0 to 1, and is never rounded to 0.
    pub fn new(slot: Slot, weight: f32) -> Self {
        let steps = (weight * FULL_WEIGHT as f32).round() as u32;
        Self(slot << WEIGHT_BITS | steps.clamp(1, FULL_WEIGHT))
    }

    pub fn slot(self) -> Slot {
        self.0 >> WEIGHT_BITS
    }

    pub fn weight(self) -> f32 {
        (self.0 & FULL_WEIGHT) as f32 * (1.0 / FULL_WEIGHT as f32)
    }
}

pub fn has_slot(postings: &[Posting], slot: Slot) -> bool {
    postings.binary_search_by_key(&slot, |posting| posting.slot()).is_ok()
}

/// Those of `postings` whose slots `others` has too.
pub fn in_both(postings: &[Posting], others: &[Posting]) -> Vec<Posting> {
    let mut others = others.iter().map(|other| other.slot()).peekable();
    let is_shared = |posting: &Posting| {
        while others.next_if(|&other| other < posting.slot()).is_some() {}
        others.peek() == Some(&posting.slot())
    };
    postings.iter().copied().filter(is_shared).collect()
}

#[derive(Default)]
pub struct Terms<K> {
    postings: BTreeMap<K, Vec<Posting>>,
    /// For how many postings memory is taken.
    capacity: usize,
}

impl<K: Ord> Terms<K> {
    /// No posting of `term` may have a later slot.
    pub fn add(&mut self, term: K, posting: Posting) {
        let postings = self.postings.entry(term).or_default();
        let before = postings.capacity();
        if postings.len() == before {
            // By a quarter, since doubling would leave a third of the index empty.
            postings.reserve_exact(2 + before / 4);
        }
        postings.push(posting);
        self.capacity += postings.capacity() - before;
    }

    pub fn get<Q: Ord + ?Sized>(&self, term: &Q) -> &[Posting]
    where
        K: Borrow<Q>,
    {
        self.postings.get(term).map_or(&[], Vec::as_slice)
    }

    pub fn bytes(&self) -> usize {
        self.postings.len() * TERM_BYTES + self.capacity * size_of::<Posting>()
    }

    /// Moves each posting to the slot that `moves` has for it, or drops it.
    pub fn renumber(&mut self, moves: &[Option<Slot>]) {
        self.postings.retain(|_, postings| {
            postings.retain_mut(|posting| {
                let moved = moves[posting.slot() as usize];
                moved.map(|slot| *posting = Posting::new(slot, posting.weight())).is_some()
            });
            postings.shrink_to_fit();
            !postings.is_empty()
        });
        self.capacity = self.postings.values().map(Vec::capacity).sum();
    }
}

impl Terms<Box<str>> {
    pub fn starting_with<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a [Posting]> {
        let from_there = self.postings.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_there
            .map_while(move |(term, postings)| term.starts_with(prefix).then_some(&postings[..]))
    }
}
