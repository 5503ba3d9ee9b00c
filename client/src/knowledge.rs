//! A project's manifest and docs, hosted under an agent.

use std::collections::BTreeMap;

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};

use crate::{Account, Directory, Result};

/// What a directory needs to answer questions about a project.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Publication {
    /// The text of `beacon.yaml`.
    pub manifest: String,
    /// The text of each doc that it names, by its path.
    pub docs: BTreeMap<String, String>,
    /// Excuses for warnings, each as `CODE=REASON`.
    pub acknowledge: Vec<String>,
}

/// What an agent has published.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PublishedKnowledge {
    /// The project's name.
    pub project: String,
    /// How many docs it has.
    pub documents: u32,
    /// The size of the manifest and the docs.
    pub bytes: u32,
    /// When it was last published.
    pub published_at: DateTime<Utc>,
}

impl Account {
    /// Replaces what the agent has published. It needs a key of scope `full`.
    pub async fn publish_knowledge(&self, publication: &Publication) -> Result<PublishedKnowledge> {
        let request = self.request(Method::PUT, &[&"agents", self.id(), &"knowledge"]);
        request.json(publication).read().await
    }

    /// Removes what the agent has published, if anything. It needs a key of scope `full`.
    pub async fn unpublish_knowledge(&self) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"knowledge"]).done().await
    }
}

impl Directory {
    /// What an agent has published. The refusal is `NOT_FOUND` if there is nothing.
    pub async fn knowledge(&self, id: &BeamId) -> Result<PublishedKnowledge> {
        self.get(&[&"agents", id, &"knowledge"]).read().await
    }

    /// Where any MCP client can ask about an agent's project.
    pub fn knowledge_mcp_url(&self, id: &BeamId) -> String {
        self.transport.url(&[&"agents", id, &"knowledge", &"mcp"]).into()
    }
}
