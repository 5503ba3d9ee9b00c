//! Why an agent is trusted: its score, and its domain.

use beam_protocol::BeamId;
use beam_protocol::api::{SignaturesPart, TrustPart};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Directory;
use crate::Result;

impl Directory {
    /// An agent's trust score, part by part.
    pub async fn trust(&self, id: &BeamId) -> Result<Trust> {
        self.get(&[&"agents", id, &"trust"]).read().await
    }

    /// Has the directory look up the TXT record of the agent's domain now.
    /// [`Account::claim_domain`](crate::Account::claim_domain) comes first.
    pub async fn check_domain(&self, id: &BeamId) -> Result<DomainCheck> {
        self.get(&[&"agents", id, &"verify", &"domain"]).read().await
    }
}

/// A trust score and its parts.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Trust {
    /// 0.10 plus each part's value times its weight, and 0 while suspended.
    pub trust_score: f64,
    /// 1 while a domain is verified.
    pub domain: TrustPart,
    /// The share of five-minute slots with a heartbeat.
    pub uptime: TrustPart,
    /// How reliably its signatures verify.
    pub signatures: SignaturesPart,
}

/// Where the proof of a domain stands.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DomainCheck {
    /// The domain, as DNS spells it.
    pub domain: String,
    /// Whether it is proved.
    pub verified: bool,
    /// The name of the TXT record to add.
    pub txt_name: String,
    /// Its value.
    pub txt_value: String,
    /// What the look-up found under that name.
    #[serde(default)]
    pub records: Vec<String>,
    /// Why the look-up proved nothing.
    pub reason: Option<Unverified>,
    /// For how many seconds resolvers may repeat an answer that proved nothing, if DNS says.
    pub cached_for: Option<u32>,
    /// When DNS was asked.
    pub checked_at: Option<DateTime<Utc>>,
}

/// Why a look-up did not prove a domain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unverified {
    /// There is no TXT record of that name.
    NoRecord,
    /// There are some, and none has the value.
    WrongValue,
    /// DNS gave no answer.
    DnsError,
}
