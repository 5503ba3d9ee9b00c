//! Who a Beacon key is in a directory, and whether it is still heard from.

use std::{fmt, str::FromStr};

use beam_protocol::{BeamId, Identity, SecretKey, beacon::BeaconId};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};

use crate::{Account, Client, Directory, Error, Liveness, Page, Result};

/// An agent, by either of its names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AgentRef {
    /// Such as `bcn_e05e92540968`.
    Beacon(BeaconId),
    /// Such as `clerk@acme.beam.directory`.
    Beam(BeamId),
}

impl FromStr for AgentRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.contains('@') {
            return text.parse().map(Self::Beam).map_err(|why| Error::Invalid(why.to_string()));
        }
        let expected = "an agent is bcn_ and 12 hex digits, or a Beam ID such as me@beam.directory";
        text.parse().map(Self::Beacon).map_err(|_| Error::Invalid(expected.to_owned()))
    }
}

impl fmt::Display for AgentRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Beacon(id) => id.fmt(f),
            Self::Beam(id) => id.fmt(f),
        }
    }
}

/// An agent, with its Beacon key and its heartbeats.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Peer {
    /// Its key's ID, if it has made contact with one.
    pub agent_id: Option<BeaconId>,
    /// Its address.
    pub beam_id: BeamId,
    /// Its display name.
    pub name: String,
    /// What its last heartbeat says of it now.
    pub assessment: Liveness,
    /// How many Beacon heartbeats the directory has received.
    pub beats: u64,
    /// When its last heartbeat of any kind arrived.
    pub last_heartbeat_at: Option<DateTime<Utc>>,
}

impl Directory {
    /// An agent's two names and its heartbeats, if it is known.
    pub async fn peer(&self, agent: &AgentRef) -> Result<Option<Peer>> {
        self.find(&[&"beacon", &"peers", agent]).await
    }

    /// The agent's Beam ID: the one that its key is linked to, or else the key's own.
    pub async fn beam_id_of(&self, agent: &AgentRef) -> Result<BeamId> {
        Ok(match agent {
            AgentRef::Beam(id) => id.clone(),
            AgentRef::Beacon(id) => {
                self.peer(agent).await?.map_or_else(|| id.beam_id(), |peer| peer.beam_id)
            }
        })
    }

    /// A client for the agent that `key` is credited to, once it has sent an envelope.
    pub async fn beacon_client(&self, key: SecretKey) -> Result<Client> {
        let id = BeaconId::of(&key.public_key());
        let peer = self.peer(&AgentRef::Beacon(id)).await?.ok_or_else(|| {
            Error::Invalid(format!("the directory does not know {id}: send it a heartbeat first"))
        })?;
        Ok(Client::new(self, Identity::new(peer.beam_id, key)))
    }

    /// The peers that have gone quiet without saying so.
    pub async fn silent_peers(&self, cursor: Option<&str>) -> Result<Page<Peer>> {
        self.get(&[&"beacon", &"silent"]).query(&[("cursor", cursor)]).read().await
    }
}

impl Account {
    /// Asks for an intent when `peer` goes silent.
    pub async fn watch(&self, peer: &AgentRef) -> Result<()> {
        self.request(Method::PUT, &[&"agents", self.id(), &"beacon", &"watches", peer]).done().await
    }

    /// Takes that back.
    pub async fn unwatch(&self, peer: &AgentRef) -> Result<()> {
        let request =
            self.request(Method::DELETE, &[&"agents", self.id(), &"beacon", &"watches", peer]);
        request.done().await
    }

    /// The peers that the agent watches.
    pub async fn watches(&self, cursor: Option<&str>) -> Result<Page<Peer>> {
        let request = self.request(Method::GET, &[&"agents", self.id(), &"beacon", &"watches"]);
        request.query(&[("cursor", cursor)]).read().await
    }
}
