//! How ARD names and describes this directory's agents.

use beam_protocol::BeamId;
use serde::Serialize;
use url::Url;

use crate::{
    directory::agents::{AgentRecord, Profile},
    platform::{
        error::{Refusal, Result},
        http::BaseUrl,
    },
};

/// What an agent's entry leads to.
pub const AGENT_CARD_TYPE: &str = "application/a2a-agent-card+json";
const SEARCH_API_TYPE: &str = "application/ai-registry+json";

/// What ARD sets aside for a publisher without a domain. Clients refuse an address or a bare name.
const LOCAL_PUBLISHER: &str = "agent.localhost";

/// ARD asks for no more, and its older schema refuses more.
const MAX_QUERIES: usize = 5;

/// This directory, as one caller finds it.
pub struct Catalog<'a> {
    base: &'a BaseUrl,
    /// The domain in each identifier. Never an agent's own, for which we could show no proof.
    pub publisher: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    identifier: String,
    display_name: String,
    r#type: &'static str,
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    capabilities: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    representative_queries: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    beam_id: BeamId,
    org: Option<String>,
    verified_domain: Option<String>,
    trust_score: f64,
}

impl<'a> Catalog<'a> {
    pub fn at(base: &'a BaseUrl) -> Self {
        let url = Url::parse(&base.to_string()).ok();
        let domain = url.as_ref().and_then(Url::domain).map(|name| name.trim_end_matches('.'));
        let domain = domain.filter(|name| name.contains('.') && !name.contains('_'));
        Self { base, publisher: domain.unwrap_or(LOCAL_PUBLISHER).to_owned() }
    }

    pub fn name(&self) -> String {
        format!("Beam Directory at {}", self.base)
    }

    /// Clients add `/search` to it.
    pub fn api_url(&self) -> String {
        format!("{}/ard", self.base)
    }

    pub fn search_api(&self) -> Entry {
        Entry {
            identifier: format!("urn:air:{}:registry:agents", self.publisher),
            display_name: self.name(),
            r#type: SEARCH_API_TYPE,
            url: self.api_url(),
            description: Some("Searches every listed agent of this directory.".to_owned()),
            capabilities: Vec::new(),
            representative_queries: Vec::new(),
            metadata: None,
        }
    }

    pub fn entry(&self, agent: AgentRecord) -> Entry {
        let AgentRecord { beam_id, org, domain, trust_score, profile, .. } = agent;
        let Profile { display_name, description, capabilities, examples, .. } = profile;
        Entry {
            identifier: self.identifier(&beam_id),
            display_name,
            r#type: AGENT_CARD_TYPE,
            url: format!("{}/agents/{beam_id}/.well-known/agent-card.json", self.base),
            description,
            capabilities,
            representative_queries: examples.into_iter().take(MAX_QUERIES).collect(),
            metadata: Some(Metadata { beam_id, org, verified_domain: domain, trust_score }),
        }
    }

    /// The ID that has exactly this identifier, if any can.
    pub fn agent_named(&self, identifier: &str) -> Result<Option<BeamId>> {
        let parts = identifier.strip_prefix("urn:air:").and_then(|rest| rest.split_once(':'));
        let (_, name) = parts.ok_or_else(|| {
            Refusal::invalid("an identifier looks like urn:air:publisher:namespace:name")
        })?;
        let id =
            name.split_once(':').and_then(|(host, name)| format!("{name}@{host}").parse().ok());
        Ok(id.filter(|id| self.identifier(id) == identifier))
    }

    /// The namespace is all that follows the ID's `@`, so no org can take that of the search API.
    fn identifier(&self, id: &BeamId) -> String {
        let (name, host) = id.as_str().split_once('@').unwrap_or_default();
        format!("urn:air:{}:{host}:{name}", self.publisher)
    }
}
