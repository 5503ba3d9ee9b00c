//! Registration, keys, rules, delegation, orgs and the operator.

mod delegation;
mod deletion;
mod delivery_keys;
mod guards;
mod keys;
mod operator;
mod org_rules;
mod orgs;
mod private_orgs;
mod registration;
mod rules;

use std::fmt::Display;

use serde_json::{Value, json};

use crate::support::{Agent, Caller, Reply, each};

/// Whether the recipient's rules let a live intent through. The recipient is offline, which is
/// reported only to a sender that it admits.
async fn is_admitted(caller: &Caller, frame: impl Display) -> bool {
    let reply = caller.send(frame).await;
    let admitted = reply.status != 403;
    let (status, code) = if admitted { (503, "OFFLINE") } else { (403, "FORBIDDEN") };
    reply.refused(status, code);
    admitted
}

async fn may_ask(sender: &Agent, recipient: &Agent, intent: &str) -> bool {
    let mut draft = sender.draft(recipient.id(), "{}");
    draft.name = intent.to_owned();
    is_admitted(sender, sender.sign(&draft)).await
}

/// Adds a rule for all intents, unless `fields` name one, and returns its path.
pub async fn add_rule(agent: &Agent, mut fields: Value) -> String {
    fields["targetBeamId"] = json!(agent.id());
    fields.as_object_mut().unwrap().entry("intentType").or_insert(json!("*"));
    let rule = agent.post("/acl", fields).await.expect(201);
    format!("/acl/{}", rule["id"].as_str().unwrap())
}

/// Returns the delegation's path.
async fn delegate(source: &Agent, target: &Agent, scope: &str) -> String {
    let body = json!({ "sourceBeamId": source.id(), "targetBeamId": target.id(), "scope": scope });
    let delegation = source.post("/delegations", body).await.expect(201);
    format!("/delegations/{}", delegation["id"].as_str().unwrap())
}

/// Registers `boss`, and makes it the owner of acme.
pub async fn found_acme(directory: &Caller) -> Agent {
    let owner = directory.agent("boss").await;
    grant_acme(&owner).await;
    owner
}

/// Registers `name` by an invitation to acme.
pub async fn member(owner: &Agent, name: &str) -> Agent {
    owner.without_key().agent_with(name, bearing(&invite_to_acme(owner, json!({})).await)).await
}

pub async fn grant_acme(owner: &Agent) {
    owner.operator().put("/admin/orgs/acme", json!({ "owner": owner.id() })).await.ok();
}

async fn invite_to_acme(owner: &Agent, terms: Value) -> Value {
    owner.post("/orgs/acme/invitations", terms).await.expect(201)
}

/// Registers `name` under a new key, as a stranger.
async fn apply(caller: &Caller, name: &str, fields: Value) -> Reply {
    let registration = Agent::registration(&Agent::identity(name), fields);
    caller.without_key().post("/agents/register", registration).await
}

async fn register_again(caller: &Caller, agent: &Agent, fields: Value) -> Reply {
    caller.post("/agents/register", Agent::registration(&agent.identity, fields)).await
}

/// Polls the recipient's inbox, and returns the nonces in it.
async fn collect_mail(recipient: &Agent) -> Value {
    let inbox = recipient.get(&recipient.path("/inbox")).await.ok();
    each(&each(&inbox["intents"], "frame"), "nonce")
}

/// The field that presents an invitation at registration.
fn bearing(invitation: &Value) -> Value {
    json!({ "invitation": invitation["token"] })
}
