//! The index through its public face.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails, in its helpers too")]

mod filters;
mod needs;

use beam_protocol::BeamId;
use beam_search::{Hit, Index, Listing, Vector};

#[derive(Debug, Clone, Default)]
struct Profile {
    id: String,
    name: String,
    description: String,
    capabilities: Vec<String>,
    examples: Vec<String>,
    domain: Option<String>,
    trust: u16,
    has_webhook: bool,
    is_private: bool,
    embedding: Vec<f32>,
}

impl Profile {
    fn new(id: &str, description: &str) -> Self {
        Self { id: id.into(), name: id.into(), description: description.into(), ..Self::default() }
    }

    fn id(&self) -> BeamId {
        let org = if self.id.contains('@') { "" } else { "@acme" };
        format!("{}{org}.beam.directory", self.id).parse().unwrap()
    }

    fn put_in(&self, index: &mut Index) {
        index.put(Listing {
            is_private: self.is_private,
            key: self.id.len() as i64,
            id: &self.id(),
            name: &self.name,
            description: &self.description,
            capabilities: &self.capabilities,
            examples: &self.examples,
            domain: self.domain.as_deref(),
            trust: self.trust,
            has_webhook: self.has_webhook,
            vector: Vector::new(&self.embedding),
        });
    }
}

fn index_of(profiles: &[Profile]) -> Index {
    let mut index = Index::new(usize::MAX);
    profiles.iter().for_each(|profile| profile.put_in(&mut index));
    index
}

fn names(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.id.agent()).collect()
}
