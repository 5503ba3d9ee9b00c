//! Finding agents.

use beam_protocol::{Address, BeamId, OrgName, PublicKey, api::EncryptionKey};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Directory;
use crate::{Liveness, Page, ReachableBy, Result, Visibility, recipient::name_of};

impl Directory {
    /// The agent with this ID or [address](crate::Recipient), if there is one.
    pub async fn lookup(&self, id: &BeamId) -> Result<Option<Agent>> {
        self.find(&[&"agents", &name_of(id)]).await
    }

    /// The agents that match: the most relevant to a [`need`](Search::need) first, or else the most
    /// trusted.
    pub async fn search(&self, search: &Search) -> Result<Page<Agent>> {
        self.get(&[&"agents", &"search"]).query(search).read().await
    }

    /// One numbered page of the public agents, counted from 1.
    pub async fn browse(
        &self,
        page: u32,
        capability: Option<&str>,
        verified_only: bool,
    ) -> Result<BrowsePage> {
        let query = (("page", page), ("capability", capability), ("verified_only", verified_only));
        self.get(&[&"agents", &"browse"]).query(&query).read().await
    }
}

/// The filters of a search. All of them must match.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Search {
    need: Option<String>,
    q: Option<String>,
    org: Option<OrgName>,
    capabilities: Option<String>,
    min_trust_score: Option<f64>,
    online: Option<bool>,
    reachable: Option<bool>,
    sort: Option<&'static str>,
    limit: Option<u32>,
    cursor: Option<String>,
}

impl Search {
    /// Matches every public agent.
    pub fn new() -> Self {
        Self::default()
    }

    /// What you want done, in up to 2,000 characters of plain language. The most relevant agents
    /// then come first, each with its [`relevance`](Agent::relevance).
    pub fn need(self, text: impl Into<String>) -> Self {
        Self { need: Some(text.into()), ..self }
    }

    /// Words that the profile must all have, or parts of the ID or name.
    pub fn text(self, words: impl Into<String>) -> Self {
        Self { q: Some(words.into()), ..self }
    }

    /// Only agents of this org.
    pub fn org(self, org: impl Into<Option<OrgName>>) -> Self {
        Self { org: org.into(), ..self }
    }

    /// One more capability that they must have.
    pub fn capability(self, name: &str) -> Self {
        let names = self.capabilities.map_or_else(|| name.to_owned(), |names| names + "," + name);
        Self { capabilities: Some(names), ..self }
    }

    /// The lowest trust score, from 0 to 1.
    pub fn min_trust(self, score: impl Into<Option<f64>>) -> Self {
        Self { min_trust_score: score.into(), ..self }
    }

    /// Only agents that hold a proven socket, or only those that do not.
    pub fn online(self, online: impl Into<Option<bool>>) -> Self {
        Self { online: online.into(), ..self }
    }

    /// Only agents that an intent would get to now, by a socket, a poll or a webhook, or only
    /// those that it would not.
    pub fn reachable(self, reachable: impl Into<Option<bool>>) -> Self {
        Self { reachable: reachable.into(), ..self }
    }

    /// Orders by ID, so that a walk returns each agent once whatever changes meanwhile. Not with a
    /// [`need`](Self::need).
    pub fn sort_by_id(self) -> Self {
        Self { sort: Some("id"), ..self }
    }

    /// How many to return: 20 unless set, and 100 at most.
    pub fn limit(self, limit: u32) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Continues after the page that had this [`next_cursor`](Page::next_cursor).
    pub fn after(self, cursor: Option<String>) -> Self {
        Self { cursor, ..self }
    }
}

/// An agent's public record.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Agent {
    /// Its ID, which is a stand-in if it is at another directory.
    pub beam_id: BeamId,
    /// What other directories know it as, if its org federates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// Whether it is at another directory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remote: bool,
    /// What callers seal to, if it has published that. Nothing has checked it yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encryption_key: Option<EncryptionKey>,
    /// The key that it signs with now.
    pub public_key: PublicKey,
    /// The name that people see.
    pub display_name: String,
    /// What it says it can do.
    pub capabilities: Vec<String>,
    /// What it says it is for.
    pub description: Option<String>,
    /// Requests that it says it is good for.
    #[serde(default)]
    pub examples: Vec<String>,
    /// The address of its logo.
    pub logo_url: Option<String>,
    /// The address of its home page.
    pub website: Option<String>,
    /// Whether searches find it.
    pub visibility: Visibility,
    /// The domain that it or its org has proved.
    pub domain: Option<String>,
    /// Whether it has such a domain.
    pub verified: bool,
    /// From 0 to 1. [`Directory::trust`] explains it.
    pub trust_score: f64,
    /// Whether the operator has suspended it.
    pub suspended: bool,
    /// Whether its org is private. Outside that org it has a blank profile, and shows no activity.
    #[serde(default)]
    pub private: bool,
    /// Whether it holds a proven socket.
    pub connected: bool,
    /// How an intent would get to it now, if at all.
    pub reachable_by: Option<ReachableBy>,
    /// Whether its only sockets have shown no proof, and so receive nothing.
    #[serde(default)]
    pub unproven_socket: bool,
    /// What its heartbeats say.
    pub liveness: Liveness,
    /// How many intents it has answered.
    pub intents_handled: u64,
    /// When it registered.
    pub created_at: DateTime<Utc>,
    /// Its last heartbeat that counted.
    pub last_seen: Option<DateTime<Utc>>,
    /// How well it suits the [`need`](Search::need) that found it, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relevance: Option<f64>,
}

/// One numbered page of agents.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BrowsePage {
    /// Its number.
    pub page: u32,
    /// How many agents a full page has.
    pub page_size: u32,
    /// How many match, on all pages.
    pub total: u64,
    /// Those on this page.
    pub agents: Vec<Agent>,
}
