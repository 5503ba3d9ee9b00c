//! A registered agent: a caller with an API key, who can also sign.

use std::{fmt, ops::Deref};

use beam_protocol::{BeamId, Identity, IntentDraft, ResultDraft, sign_sorted};
use serde_json::{Value, json};

use super::{Caller, Dns, Socket};

/// Whatever it signs is dated by the server's clock.
#[derive(Clone)]
pub struct Agent {
    pub identity: Identity,
    pub caller: Caller,
}

/// A signed frame, which prints as its text.
#[derive(Debug, Clone)]
pub struct Intent {
    pub nonce: String,
    pub text: String,
}

impl Caller {
    /// Registers `name`: a whole Beam ID, or short for `{name}@acme.beam.directory`.
    pub async fn agent(&self, name: &str) -> Agent {
        self.agent_with(name, json!({})).await
    }

    pub async fn agents<const N: usize>(&self, names: [&str; N]) -> [Agent; N] {
        let mut agents = Vec::new();
        for name in names {
            agents.push(self.agent(name).await);
        }
        agents.try_into().ok().unwrap()
    }

    /// Registers `name` with further fields, such as `capabilities`.
    pub async fn agent_with(&self, name: &str, fields: Value) -> Agent {
        let identity = Agent::identity(name);
        let registration = Agent::registration(&identity, fields);
        let record = self.post("/agents/register", registration).await.expect(201);
        Agent { identity, caller: self.with_key(record["apiKey"].as_str().unwrap()) }
    }
}

impl Agent {
    /// A new key for `name`, which nobody has registered.
    pub fn identity(name: &str) -> Identity {
        let domain = if name.contains('@') { "" } else { "@acme.beam.directory" };
        Identity::generate(format!("{name}{domain}").parse().unwrap())
    }

    /// The body that registers `identity` with these further fields.
    pub fn registration(identity: &Identity, fields: Value) -> Value {
        merged(json!({ "beamId": identity.id(), "publicKey": identity.public_key() }), fields)
    }

    pub fn id(&self) -> &BeamId {
        self.identity.id()
    }

    pub fn api_key(&self) -> &str {
        self.caller.key.as_deref().unwrap()
    }

    /// `/agents/{id}`, followed by `rest`.
    pub fn path(&self, rest: &str) -> String {
        format!("/agents/{}{rest}", self.id())
    }

    /// The same agent, calling another node.
    pub fn at(&self, node: &Caller) -> Self {
        let mut caller = node.with_key(self.api_key());
        caller.forwarded_for.clone_from(&self.forwarded_for);
        Self { identity: self.identity.clone(), caller }
    }

    /// The same agent with a new API key, asked for with fields such as `scope`.
    pub async fn with_new_key(&self, fields: Value) -> Self {
        let body = self.signed_body(merged(json!({ "action": "api-keys.create" }), fields));
        let created = self.without_key().post(&self.path("/api-keys"), body).await.expect(201);
        let caller = self.with_key(created["apiKey"].as_str().unwrap());
        Self { identity: self.identity.clone(), caller }
    }

    /// The same agent with a session token in place of its API key.
    pub async fn with_session(&self, fields: Value) -> Self {
        let body = self.signed_body(merged(json!({ "action": "sessions.create" }), fields));
        let created = self.without_key().post(&self.path("/sessions"), body).await.expect(201);
        let caller = self.with_key(created["token"].as_str().unwrap());
        Self { identity: self.identity.clone(), caller }
    }

    /// Its public record, as a stranger sees it.
    pub async fn record(&self) -> Value {
        self.without_key().get(&self.path("")).await.ok()
    }

    /// Goes through the whole proof of `domain`, and leaves the record in `dns`.
    pub async fn verify_domain(&self, domain: &str, dns: &Dns) {
        let path = self.path("/verify/domain");
        dns.publish(&self.post(&path, json!({ "domain": domain })).await.ok());
        assert_eq!(self.without_key().get(&path).await.ok()["verified"], true);
    }

    /// Signs `fields` together with `beamId` and `timestamp`, which they may override.
    pub fn signed_body(&self, fields: Value) -> String {
        let body = merged(json!({ "beamId": self.id(), "timestamp": self.clock.now() }), fields);
        sign_sorted(&body.to_string(), self.identity.secret_key()).unwrap()
    }

    /// An intent named `test.ask`, signed in the ordered form.
    pub fn intent(&self, to: &Agent, payload: impl fmt::Display) -> Intent {
        self.sign(&self.draft(to.id(), payload))
    }

    /// An intent to the echo agent.
    pub fn echo(&self, payload: impl fmt::Display) -> Intent {
        self.sign(&self.draft(&BeamId::echo(), payload))
    }

    /// An intent to be changed before it is [signed](Self::sign).
    pub fn draft(&self, to: &BeamId, payload: impl fmt::Display) -> IntentDraft {
        let mut draft = IntentDraft::new(to.clone(), "test.ask", payload.to_string());
        draft.timestamp = self.clock.now().into();
        draft
    }

    pub fn sign(&self, draft: &IntentDraft) -> Intent {
        Intent { nonce: draft.nonce.to_string(), text: draft.sign(&self.identity).unwrap() }
    }

    /// An intent that the directory has taken as mail.
    pub async fn mail(&self, to: &Agent, payload: impl fmt::Display) -> Intent {
        let intent = self.intent(to, payload);
        self.queue(&intent).await.expect(202);
        intent
    }

    /// A signed, successful result.
    pub fn result(&self, nonce: &str, payload: impl fmt::Display) -> String {
        let mut draft = ResultDraft::success(nonce.parse().unwrap(), payload.to_string());
        draft.timestamp = self.clock.now().into();
        draft.sign(self.identity.secret_key()).unwrap()
    }

    /// A failed result, which its API key proves.
    pub fn failure(&self, nonce: &str) -> Value {
        json!({ "v": "1", "success": false, "nonce": nonce, "timestamp": self.clock.now() })
    }

    /// A socket that its API key proves.
    pub async fn connect(&self) -> Socket {
        self.connect_with("").await
    }

    /// The same with further parameters, such as `&shared=1`.
    pub async fn connect_with(&self, parameters: &str) -> Socket {
        self.open_socket(&format!("/ws?beamId={}{parameters}", self.id())).await.unwrap()
    }

    /// A socket that has shown no proof.
    pub async fn connect_unproven(&self) -> Socket {
        self.without_key().open_socket(&format!("/ws?beamId={}", self.id())).await.unwrap()
    }
}

impl Deref for Agent {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl Intent {
    /// `/intents/{nonce}`, followed by `rest`.
    pub fn path(&self, rest: &str) -> String {
        format!("/intents/{}{rest}", self.nonce)
    }
}

impl fmt::Display for Intent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn merged(mut object: Value, overrides: Value) -> Value {
    let Value::Object(overrides) = overrides else { panic!("{overrides} is no object") };
    object.as_object_mut().unwrap().extend(overrides);
    object
}
