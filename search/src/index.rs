//! The index itself, and how agents enter and leave it.

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, RandomState},
};

use beam_protocol::BeamId;
use beam_words::Folded;

use crate::{
    Vector,
    postings::{MAX_SLOTS, Posting, Slot, Terms, in_both},
    tally::Tally,
    terms::{self, Trigram},
    vectors::Vectors,
};

/// How many of its words an agent is found by once the index is full: the weightiest.
const WORDS_WHEN_FULL: usize = 64;

/// Longer postings are not merged, since a walk in order fills a page from them sooner.
const MAX_MERGED: usize = 16_384;

/// What an agent takes in the two orders, and for the allocation of its ID and its name.
const AGENT_BYTES: usize = 128;

/// A listed agent, as the index takes it.
pub struct Listing<'a> {
    /// Comes back in each [`Hit`], for the caller to fetch the agent by.
    pub key: i64,
    /// Its address.
    pub id: &'a BeamId,
    /// Its display name.
    pub name: &'a str,
    /// Empty if it has none.
    pub description: &'a str,
    /// A filter compares them exactly.
    pub capabilities: &'a [String],
    /// Requests that it is good for.
    pub examples: &'a [String],
    /// Its verified domain.
    pub domain: Option<&'a str>,
    /// In thousandths.
    pub trust: u16,
    /// It has a webhook that works.
    pub has_webhook: bool,
    /// Only a [`Filter`](crate::Filter) with sight of its org finds it.
    pub is_private: bool,
    /// The embedding of its profile, once there is one.
    pub vector: Option<Vector>,
}

/// An agent that a search has found.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    /// As in its [`Listing`].
    pub key: i64,
    /// Its address.
    pub id: BeamId,
    /// In thousandths.
    pub trust: u16,
    /// Above 0 and up to 1, if it was found for a need.
    pub relevance: Option<f64>,
}

pub(crate) struct Agent {
    pub key: i64,
    pub id: BeamId,
    /// Folded.
    pub name: Box<str>,
    pub domain: Option<Box<str>>,
    pub trust: u16,
    pub is_private: bool,
    /// Of all that it and its postings were made from, apart from its trust.
    text_hash: u64,
    postings: u32,
}

impl Agent {
    pub fn hit(&self, relevance: Option<f64>) -> Hit {
        Hit { key: self.key, id: self.id.clone(), trust: self.trust, relevance }
    }

    pub fn has_in_id_or_name(&self, text: &str) -> bool {
        self.id.as_str().contains(text) || self.name.contains(text)
    }
}

/// See the [crate] for how it is laid out.
#[derive(Default)]
pub struct Index {
    /// `None` for a slot that has been left behind.
    pub(crate) agents: Vec<Option<Agent>>,
    pub(crate) by_id: BTreeMap<BeamId, Slot>,
    pub(crate) by_trust: BTreeMap<(Reverse<u16>, BeamId), Slot>,
    pub(crate) with_webhook: BTreeSet<Slot>,
    pub(crate) words: Terms<Box<str>>,
    pub(crate) capabilities: Terms<Box<str>>,
    pub(crate) orgs: Terms<Box<str>>,
    /// Of IDs, names and domains.
    pub(crate) trigrams: Terms<Trigram>,
    pub(crate) vectors: Vectors,
    pub(crate) tally: Tally,
    hasher: RandomState,
    max_bytes: usize,
    name_bytes: usize,
    live_postings: usize,
    dead_postings: usize,
}

impl Index {
    /// Past `max_bytes`, an agent enters with only a few of its words and without its vector.
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    /// How many agents it has.
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// An estimate of the memory that it takes.
    pub fn bytes(&self) -> usize {
        let terms = self.words.bytes()
            + self.capabilities.bytes()
            + self.orgs.bytes()
            + self.trigrams.bytes();
        let agents = self.agents.len() * size_of::<Option<Agent>>() + self.len() * AGENT_BYTES;
        terms + agents + self.name_bytes + self.vectors.bytes()
    }

    /// Whether it is past the size that it was made with.
    pub fn is_full(&self) -> bool {
        self.bytes() > self.max_bytes
    }

    /// Adds an agent, or brings it up to date. That is cheap if its texts are as they were.
    pub fn put(&mut self, listing: Listing<'_>) {
        let Listing { id, name, description, capabilities, examples, domain, .. } = listing;
        let text_hash = self.hasher.hash_one((
            name,
            description,
            capabilities,
            examples,
            domain,
            listing.is_private,
        ));
        let is_current =
            |&slot: &Slot| self.agent(slot).is_some_and(|it| it.text_hash == text_hash);
        let known = self.by_id.get(id).copied().filter(is_current);
        let Some(slot) = known.or_else(|| self.insert(&listing, text_hash)) else { return };

        if let Some(agent) =
            self.agents[slot as usize].as_mut().filter(|it| it.trust != listing.trust)
        {
            self.by_trust.remove(&(Reverse(agent.trust), agent.id.clone()));
            agent.trust = listing.trust;
            self.by_trust.insert((Reverse(agent.trust), agent.id.clone()), slot);
        }
        match listing.has_webhook {
            true => self.with_webhook.insert(slot),
            false => self.with_webhook.remove(&slot),
        };
        let has_room = !self.is_full() || self.vectors.get(slot).is_some();
        self.vectors.set(slot, listing.vector.filter(|_| has_room));
    }

    /// Does nothing for an agent that it does not have.
    pub fn remove(&mut self, id: &BeamId) {
        let Some(slot) = self.by_id.remove(id) else { return };
        let Some(agent) = self.agents[slot as usize].take() else { return };
        self.tally.remove(&agent);
        self.name_bytes -= name_bytes(&agent);
        self.live_postings -= agent.postings as usize;
        self.dead_postings += agent.postings as usize;
        self.by_trust.remove(&(Reverse(agent.trust), agent.id));
        self.with_webhook.remove(&slot);
        self.vectors.set(slot, None);
        if self.dead_postings > self.live_postings / 8 {
            self.sweep();
        }
    }

    /// The keys of up to `count` agents that have no vector of this dimension, looking from `start`
    /// on, which may be any number.
    pub fn lacking_vectors(&self, dimension: usize, start: usize, count: usize) -> Vec<i64> {
        let (all, start) = (self.agents.len() as Slot, (start % self.agents.len().max(1)) as Slot);
        let is_lacking =
            |&slot: &Slot| self.vectors.get(slot).is_none_or(|it| it.is_outdated_by(dimension));
        let lacking = (start..all).chain(0..start).filter(is_lacking);
        lacking.filter_map(|slot| Some(self.agent(slot)?.key)).take(count).collect()
    }

    pub(crate) fn agent(&self, slot: Slot) -> Option<&Agent> {
        self.agents[slot as usize].as_ref()
    }

    /// The slots among which are all agents with `text` in their ID, name or domain. `None` if that
    /// could be any.
    pub(crate) fn named_like(&self, text: &str) -> Option<Cow<'_, [Posting]>> {
        let mut lists: Vec<_> =
            terms::trigrams(text).map(|piece| self.trigrams.get(&piece)).collect();
        lists.sort_by_key(|postings| postings.len());
        Some(match lists[..] {
            [] => return None,
            // Merging two lists is far quicker than looking at each agent in one of them.
            [rarest, next, ..] if next.len() <= MAX_MERGED => in_both(rarest, next).into(),
            [rarest, ..] => rarest.into(),
        })
    }

    /// `None` only if there are more agents than slots.
    fn insert(&mut self, listing: &Listing<'_>, text_hash: u64) -> Option<Slot> {
        self.remove(listing.id);
        let slot = (self.agents.len() < MAX_SLOTS).then_some(self.agents.len() as Slot)?;
        let (id, plain) = (listing.id.clone(), Posting::new(slot, 1.0));
        let name: Box<str> = Folded::new(listing.name.trim()).as_str().into();

        let mut words = Vec::from_iter(terms::weights(listing));
        if self.is_full() {
            words.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
            words.truncate(WORDS_WHEN_FULL);
        }
        let names = [id.as_str(), &name].into_iter().chain(listing.domain);
        let mut trigrams: Vec<_> = names.flat_map(terms::trigrams).collect();
        trigrams.sort_unstable();
        trigrams.dedup();
        let postings = words.len() + trigrams.len() + listing.capabilities.len();

        words
            .into_iter()
            .for_each(|(word, weight)| self.words.add(word, Posting::new(slot, weight)));
        trigrams.into_iter().for_each(|piece| self.trigrams.add(piece, plain));
        listing.capabilities.iter().for_each(|it| self.capabilities.add(it.as_str().into(), plain));
        id.org().into_iter().for_each(|org| self.orgs.add(org.into(), plain));
        self.by_id.insert(id.clone(), slot);
        self.by_trust.insert((Reverse(listing.trust), id.clone()), slot);

        let (key, trust, domain) = (listing.key, listing.trust, listing.domain.map(Box::from));
        let agent = Agent {
            key,
            id,
            name,
            domain,
            trust,
            is_private: listing.is_private,
            text_hash,
            postings: postings as u32,
        };
        self.tally.add(&agent);
        self.name_bytes += name_bytes(&agent);
        self.live_postings += postings;
        self.agents.push(Some(agent));
        Some(slot)
    }

    /// Closes the gaps between slots, and drops the postings of those that were left behind.
    fn sweep(&mut self) {
        let mut free_slots = 0..;
        let moves: Vec<_> =
            self.agents.iter().map(|it| it.as_ref().and_then(|_| free_slots.next())).collect();
        self.agents.retain(Option::is_some);
        let moved = |slot: Slot| moves[slot as usize].unwrap_or(slot);
        self.by_id
            .values_mut()
            .chain(self.by_trust.values_mut())
            .for_each(|slot| *slot = moved(*slot));
        self.with_webhook = self.with_webhook.iter().copied().map(moved).collect();
        for terms in [&mut self.words, &mut self.capabilities, &mut self.orgs] {
            terms.renumber(&moves);
        }
        self.trigrams.renumber(&moves);
        self.vectors.renumber(&moves);
        self.dead_postings = 0;
    }
}

fn name_bytes(agent: &Agent) -> usize {
    agent.id.as_str().len() + agent.name.len() + agent.domain.as_deref().map_or(0, str::len)
}
