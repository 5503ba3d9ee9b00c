//! How many agents there are, kept as they come and go, so that a count of all needs no pass.

use std::collections::BTreeMap;

use crate::{Sight, index::Agent};

/// Those without a verified domain, and those with one.
type Counts = [usize; 2];

#[derive(Default)]
pub(crate) struct Tally {
    public: Counts,
    /// By their org.
    private: BTreeMap<Option<Box<str>>, Counts>,
}

impl Tally {
    pub fn add(&mut self, agent: &Agent) {
        self.change(agent, |count| *count += 1);
    }

    pub fn remove(&mut self, agent: &Agent) {
        self.change(agent, |count| *count -= 1);
    }

    pub fn count(&self, sight: &Sight, verified: Option<bool>) -> usize {
        let private = self.private.iter().filter(|(org, _)| sight.reaches(org.as_deref()));
        let of =
            |counts: &Counts| verified.map_or(counts[0] + counts[1], |it| counts[usize::from(it)]);
        of(&self.public) + private.map(|(_, counts)| of(counts)).sum::<usize>()
    }

    fn change(&mut self, agent: &Agent, change: fn(&mut usize)) {
        let kind = usize::from(agent.domain.is_some());
        if !agent.is_private {
            return change(&mut self.public[kind]);
        }
        let org = agent.id.org().map(Box::from);
        let counts = self.private.entry(org.clone()).or_default();
        change(&mut counts[kind]);
        if *counts == [0, 0] {
            self.private.remove(&org);
        }
    }
}
