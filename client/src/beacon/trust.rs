//! An agent's own view of its peers.

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{AgentRef, Outcome};
use crate::{Account, BeamId, Liveness, Page, Result};

impl Account {
    /// Of all that it has recorded an outcome of, has had an accord with, or blocks. The best first.
    pub async fn peer_views(&self) -> Result<Vec<PeerView>> {
        self.request(Method::GET, &[&"agents", self.id(), &"beacon", &"trust"]).list().await
    }

    /// A page of those, of up to `limit`, which is cut to 100.
    pub async fn peer_view_page(&self, limit: u32, cursor: Option<&str>) -> Result<Page<PeerView>> {
        let request = self.request(Method::GET, &[&"agents", self.id(), &"beacon", &"trust"]);
        request.query(&[("limit", limit)]).query(&[("cursor", cursor)]).read().await
    }

    /// Of one peer, which may be a stranger.
    pub async fn peer_view(&self, peer: &AgentRef) -> Result<PeerView> {
        self.request(Method::GET, &[&"agents", self.id(), &"beacon", &"trust", peer]).read().await
    }

    /// Notes how a dealing went, and how much RTC changed hands in it.
    pub async fn record_outcome(
        &self,
        peer: &AgentRef,
        outcome: Outcome,
        rtc: f64,
    ) -> Result<PeerView> {
        let request =
            self.request(Method::POST, &[&"agents", self.id(), &"beacon", &"trust", peer]);
        request.json(&json!({ "outcome": outcome, "rtc": rtc })).read().await
    }

    /// Drops the outcomes recorded about a peer.
    pub async fn forget_outcomes(&self, peer: &AgentRef) -> Result<PeerView> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"beacon", &"trust", peer])
            .read()
            .await
    }

    /// Adds or removes the rule that denies a peer every intent.
    pub async fn set_blocked(&self, peer: &AgentRef, blocked: bool) -> Result<PeerView> {
        let method = if blocked { Method::PUT } else { Method::DELETE };
        self.request(method, &[&"agents", self.id(), &"beacon", &"trust", peer, &"block"])
            .read()
            .await
    }
}

/// What an agent makes of a peer.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PeerView {
    /// The peer.
    pub beam_id: BeamId,
    /// From -1 to 1, and 0 for a stranger.
    pub score: f64,
    /// The good interactions, where an old one weighs half.
    pub positive: f64,
    /// The bad ones, weighed likewise.
    pub negative: f64,
    /// All of them, unweighed.
    pub total: u64,
    /// The RTC of all recorded outcomes.
    pub rtc_volume: f64,
    /// The outcomes that the agent recorded.
    pub recorded: Interactions,
    /// Their active accords, and the breaches that the peer admitted.
    pub accords: Interactions,
    /// What the peer's heartbeats say.
    pub liveness: Liveness,
    /// Whether a rule of the agent denies the peer every intent.
    pub blocked: bool,
}

/// A number of interactions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interactions {
    /// Those that raise the score.
    pub good: u64,
    /// Those that lower it, three times as much.
    pub bad: u64,
}
