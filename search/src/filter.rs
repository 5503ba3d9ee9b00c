//! Conditions on an agent, and the fewest slots among which all that meet them are.

use std::{borrow::Cow, collections::HashSet, sync::Arc};

use beam_protocol::BeamId;
use beam_words::Folded;

use crate::{
    Index,
    index::Agent,
    postings::{Posting, Slot, has_slot},
    terms::{joined_words, term},
};

/// Conditions that must all hold.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Filter {
    /// For each part of this between spaces, the agent has all of its words, or has the whole part
    /// somewhere in its ID or name.
    pub text: String,
    /// The org in its ID.
    pub org: Option<String>,
    /// It has every one.
    pub capabilities: Vec<String>,
    /// In thousandths.
    pub min_trust: u16,
    /// Whether it has a verified domain.
    pub verified: Option<bool>,
    /// It is in each of these, or outside it.
    pub groups: Vec<Group>,
    /// It is public, or this reaches it.
    pub sight: Sight,
}

/// Which private agents may be found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Sight {
    /// None.
    #[default]
    Public,
    /// Those with this org in their ID.
    Org(String),
    /// All.
    All,
}

impl Sight {
    /// Whether it reaches the private agents of `org`.
    pub fn reaches(&self, org: Option<&str>) -> bool {
        match self {
            Self::Public => false,
            Self::Org(own) => org == Some(own),
            Self::All => true,
        }
    }
}

/// Agents that the caller knows something about, such as who is connected.
#[derive(Debug, Clone)]
pub struct Group {
    /// They need not be in the index.
    pub members: Arc<HashSet<BeamId>>,
    /// Those whose webhook works belong to it too.
    pub with_webhooks: bool,
    /// Keeps its members if true, and everyone else if false.
    pub is_wanted: bool,
}

/// One part of a filter's text.
struct Part<'a> {
    text: Folded,
    /// The postings of each of its words, the shortest first.
    words: Vec<&'a [Posting]>,
    /// As [`Index::named_like`] gives it.
    named_like: Option<Cow<'a, [Posting]>>,
}

/// Slots among which every match is.
enum Source<'a> {
    Postings([&'a [Posting]; 2]),
    Group(&'a Group),
}

/// A filter with its terms looked up.
pub(crate) struct Matcher<'a> {
    index: &'a Index,
    filter: &'a Filter,
    required: Vec<&'a [Posting]>,
    parts: Vec<Part<'a>>,
}

impl<'a> Matcher<'a> {
    pub fn new(index: &'a Index, filter: &'a Filter) -> Self {
        let capabilities = filter.capabilities.iter().map(|it| index.capabilities.get(it.as_str()));
        let org = filter.org.as_deref().map(|org| index.orgs.get(org));
        let parts = filter.text.split_whitespace().map(|text| Part::new(index, text)).collect();
        Self { index, filter, required: capabilities.chain(org).collect(), parts }
    }

    /// The agent in `slot`, if it passes. Postings are asked first, since an agent is seldom in the
    /// processor's cache.
    pub fn accept(&self, slot: Slot) -> Option<&'a Agent> {
        let Filter { min_trust, verified, groups, sight, .. } = self.filter;
        let has_terms = self.required.iter().all(|postings| has_slot(postings, slot))
            && self.parts.iter().all(|part| part.matches(self.index, slot));
        let agent = has_terms.then(|| self.index.agent(slot))??;
        let is_member = |group: &Group| {
            group.members.contains(&agent.id)
                || group.with_webhooks && self.index.with_webhook.contains(&slot)
        };
        let passes = agent.trust >= *min_trust
            && (!agent.is_private || sight.reaches(agent.id.org()))
            && verified.is_none_or(|wanted| agent.domain.is_some() == wanted)
            && groups.iter().all(|group| is_member(group) == group.is_wanted);
        passes.then_some(agent)
    }

    /// About how many slots [`for_each_candidate`](Self::for_each_candidate) goes through.
    pub fn candidates(&self) -> usize {
        self.narrowest().map_or(self.index.agents.len(), |(count, _)| count)
    }

    /// Visits each slot that may pass, once.
    pub fn for_each_candidate(&self, visit: impl FnMut(Slot)) {
        let mut slots: Vec<_> = match self.narrowest() {
            None => return (0..self.index.agents.len() as Slot).for_each(visit),
            Some((_, Source::Postings(lists))) => {
                lists.iter().copied().flatten().map(|it| it.slot()).collect()
            }
            Some((_, Source::Group(group))) => {
                let members = group.members.iter().filter_map(|id| self.index.by_id.get(id));
                members
                    .chain(self.index.with_webhook.iter().filter(|_| group.with_webhooks))
                    .copied()
                    .collect()
            }
        };
        // The stable sort, which finds the runs that are in order already.
        slots.sort();
        slots.dedup();
        slots.into_iter().for_each(visit);
    }

    fn narrowest(&self) -> Option<(usize, Source<'_>)> {
        let required = self.required.iter().map(|&postings| [postings, &[]]);
        let of_parts = self.parts.iter().filter_map(|part| {
            Some([part.words.first().copied().unwrap_or_default(), part.named_like.as_deref()?])
        });
        let postings =
            required.chain(of_parts).map(|it| (it[0].len() + it[1].len(), Source::Postings(it)));
        let groups = self.filter.groups.iter().filter(|group| group.is_wanted).map(|group| {
            let webhooks = if group.with_webhooks { self.index.with_webhook.len() } else { 0 };
            (group.members.len() + webhooks, Source::Group(group))
        });
        postings.chain(groups).min_by_key(|(count, _)| *count)
    }
}

impl<'a> Part<'a> {
    fn new(index: &'a Index, text: &str) -> Self {
        let text = Folded::new(text);
        let words = text.words().into_iter().chain(joined_words(&text));
        let mut words: Vec<_> = words.map(|word| index.words.get(&term(word))).collect();
        words.sort_by_key(|postings| postings.len());
        Self { words, named_like: index.named_like(text.as_str()), text }
    }

    fn matches(&self, index: &Index, slot: Slot) -> bool {
        let has_words = !self.words.is_empty() && self.words.iter().all(|it| has_slot(it, slot));
        has_words
            || self.named_like.as_ref().is_none_or(|postings| has_slot(postings, slot))
                && index
                    .agent(slot)
                    .is_some_and(|agent| agent.has_in_id_or_name(self.text.as_str()))
    }
}
