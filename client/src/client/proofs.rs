//! The requests that prove themselves with a signature.

use beam_protocol::{Nonce, PublicKey, Timestamp, sign_sorted};
use chrono::Utc;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Client;
use crate::{AgentStatus, ApiKeyOptions, Error, NewApiKey, Result, Rotation};

impl Client {
    /// Tells the directory that the agent is alive. An open connection does that by itself.
    pub async fn heartbeat(&self, heartbeat: &Heartbeat) -> Result<()> {
        let body = self.sign_body(json!(heartbeat)).await?;
        self.post(&[&"agents", self.id(), &"heartbeat"]).signed(body).done().await
    }

    /// Gets a new API key. An agent can hold 1,000, so keep it rather than ask at each start.
    pub async fn create_api_key(&self, options: ApiKeyOptions) -> Result<NewApiKey> {
        let mut fields = json!(options);
        fields["action"] = json!("api-keys.create");
        let body = self.sign_body(fields).await?;
        self.post(&[&"agents", self.id(), &"api-keys"]).signed(body).read().await
    }

    /// Makes `new_key` the agent's key, after which this client signs nothing that counts.
    ///
    /// Save the new identity first: a call that fails on the network may still have taken effect.
    pub async fn rotate_key(&self, new_key: &PublicKey, others: OtherProofs) -> Result<Rotation> {
        let fields = json!({
            "action": "keys.rotate",
            "newPublicKey": new_key,
            "revokeApiKeys": others == OtherProofs::Revoke,
        });
        let body = self.sign_body(fields).await?;
        self.post(&[&"agents", self.id(), &"keys", &"rotate"]).signed(body).read().await
    }

    /// Signs the object `fields` so that only this directory accepts it.
    pub(crate) async fn sign_body(&self, mut fields: Value) -> Result<String> {
        fields["audience"] = json!(self.directory.public_key().await?);
        fields["beamId"] = json!(self.id());
        fields["timestamp"] = json!(Timestamp::from(Utc::now()));
        // A directory accepts each text once, and two can be made in one millisecond.
        fields["nonce"] = json!(Nonce::random());
        sign_sorted(&fields.to_string(), self.identity.secret_key()).map_err(Error::unsendable)
    }
}

/// What an agent reports about itself. The default says only that it is alive.
#[derive(Debug, Clone, Default, Serialize)]
#[must_use]
pub struct Heartbeat {
    status: AgentStatus,
    #[serde(skip_serializing_if = "Map::is_empty")]
    health: Map<String, Value>,
}

impl Heartbeat {
    /// Announces `status`.
    pub fn new(status: AgentStatus) -> Self {
        Self { status, health: Map::new() }
    }

    /// Adds one reading, such as the length of a queue.
    pub fn health(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.health.insert(name.into(), value.into());
        self
    }
}

/// What a rotation does to the agent's API keys, sockets, webhook, delegations and invitations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OtherProofs {
    /// They stay: for routine rotation.
    Keep,
    /// They end: for a key that has leaked, since whoever had it could make them.
    Revoke,
}
