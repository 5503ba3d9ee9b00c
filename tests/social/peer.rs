//! The holder of a Beacon key.

use beam_protocol::{
    Identity, SecretKey,
    beacon::{BeaconId, Draft, accord::AccordId},
};
use serde_json::{Value, json};

use super::post;
use crate::support::{Agent, Caller};

/// Whatever it signs is dated by the server's clock.
#[derive(Clone)]
pub struct Peer {
    pub key: SecretKey,
    node: Caller,
}

impl Peer {
    /// One that the directory has not heard of.
    pub fn new(node: &Caller) -> Self {
        Self::holding(SecretKey::generate(), node)
    }

    pub fn holding(key: SecretKey, node: &Caller) -> Self {
        Self { key, node: node.without_key() }
    }

    /// Some that have said hello.
    pub async fn known<const N: usize>(node: &Caller) -> [Self; N] {
        let peers = std::array::from_fn(|_| Self::new(node));
        for peer in &peers {
            assert_eq!(peer.send("hello", json!({})).await, "ok");
        }
        peers
    }

    /// The same peer, calling another node.
    pub fn at(&self, node: &Caller) -> Self {
        Self::holding(self.key.clone(), node)
    }

    pub fn id(&self) -> BeaconId {
        BeaconId::of(&self.key.public_key())
    }

    /// The agent that its key has registered, with an API key that it signs for.
    pub async fn agent(&self) -> Agent {
        let identity = Identity::new(self.id().beam_id(), self.key.clone());
        let nonce = uuid::Uuid::new_v4();
        Agent { identity, caller: self.node.clone() }.with_new_key(json!({ "nonce": nonce })).await
    }

    pub fn sign(&self, kind: &str, fields: Value) -> String {
        let draft = Draft::new(kind).at(self.node.clock.now()).with_fields(&fields.to_string());
        draft.unwrap().sign(&self.key).unwrap().as_json().to_owned()
    }

    /// Signs and posts an envelope, and returns the reason in its receipt.
    pub async fn send(&self, kind: &str, fields: Value) -> Value {
        post(&self.node, &self.sign(kind, fields)).await["reason"].take()
    }

    /// Takes a step, whose `action` and words are in `fields`, in an accord with `other`.
    pub async fn step(&self, accord: AccordId, other: &Self, mut fields: Value) -> Value {
        fields["accord_id"] = json!(accord);
        fields["peer_agent_id"] = json!(other.id());
        self.send("accord", fields).await
    }

    /// Proposes an accord, which `other` accepts.
    pub async fn bond_with(&self, other: &Self) -> AccordId {
        let accord = AccordId::random();
        let proposal = json!({ "action": "propose", "name": "Reviews" });
        assert_eq!(self.step(accord, other, proposal).await, "ok");
        assert_eq!(other.step(accord, self, json!({ "action": "accept" })).await, "ok");
        accord
    }

    /// Has the directory deny everything from `other`.
    pub async fn block(&self, other: &Self) {
        let agent = self.agent().await;
        let rule = json!({
            "targetBeamId": agent.id(),
            "intentType": "*",
            "allowedFrom": other.id().beam_id(),
            "effect": "deny",
        });
        agent.post("/acl", rule).await.expect(201);
    }
}
