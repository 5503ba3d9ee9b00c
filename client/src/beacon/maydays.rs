//! The maydays that a directory keeps.

use beam_protocol::{
    BeamId,
    beacon::{BeaconId, Urgency},
};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Account, Directory, Page, Result};

/// What anyone may know of a mayday.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OpenMayday {
    /// The key that called.
    pub agent_id: BeaconId,
    /// Its agent.
    pub beam_id: BeamId,
    /// The agent's name, or else the one that it gave. Empty from an older directory.
    #[serde(default)]
    pub display_name: String,
    /// The name that it gave, or empty.
    pub name: String,
    /// How soon its host goes dark.
    pub urgency: Urgency,
    /// Why.
    pub reason: String,
    /// When the call arrived.
    pub received_at: DateTime<Utc>,
}

/// A mayday as its sender gets it back.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct KeptMayday {
    /// The signed envelope, with all that it carried.
    pub envelope: Box<RawValue>,
    /// The offers to host it.
    pub offers: Vec<KeptOffer>,
}

/// An offer to host an agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct KeptOffer {
    /// Who offers.
    pub agent_id: BeaconId,
    /// When the offer arrived.
    pub received_at: DateTime<Utc>,
    /// The signed envelope.
    pub envelope: Box<RawValue>,
}

impl Directory {
    /// The agents that are looking for a host, the most urgent first.
    pub async fn maydays(&self, cursor: Option<&str>) -> Result<Page<OpenMayday>> {
        self.get(&[&"beacon", &"maydays"]).query(&[("cursor", cursor)]).read().await
    }
}

impl Account {
    /// The agent's own mayday and the offers for it. Their signatures are not checked.
    pub async fn mayday(&self) -> Result<KeptMayday> {
        self.request(Method::GET, &[&"agents", self.id(), &"beacon", &"mayday"]).read().await
    }

    /// Says that the agent has found a host.
    pub async fn close_mayday(&self) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"beacon", &"mayday"]).done().await
    }
}
