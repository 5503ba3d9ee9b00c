//! The OpenAPI document is the one that the code makes, and its security claims hold.

use std::{env, fs};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, Directory};

const KEPT_AT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/openapi.json");

/// The routes that may change something without a key: their body carries the proof.
const PROVED_BY_THEIR_BODY: [&str; 10] = [
    "/agents/register",
    "/agents/{id}/api-keys",
    "/agents/{id}/beacon/inbox",
    "/agents/{id}/heartbeat",
    "/agents/{id}/keys/rotate",
    "/agents/{id}/sessions",
    "/beacon/cards",
    "/beacon/inbox",
    "/intents",
    "/intents/send",
];

struct Operation {
    method: Method,
    template: String,
    /// The alternatives, any one of which lets a caller in. `{}` is none at all.
    security: Vec<Value>,
}

impl Operation {
    fn all() -> Vec<Self> {
        let document: Value = beam_directory::openapi().parse().unwrap();
        let mut operations = Vec::new();
        for (template, item) in document["paths"].as_object().unwrap() {
            operations.extend(item.as_object().unwrap().iter().map(|(method, operation)| Self {
                method: method.to_uppercase().parse().unwrap(),
                template: template.clone(),
                security: operation["security"].as_array().cloned().unwrap_or_default(),
            }));
        }
        operations
    }

    fn is_open(&self) -> bool {
        self.security.is_empty() || self.security.contains(&json!({}))
    }

    fn takes(&self, scheme: &str) -> bool {
        self.security.iter().any(|alternative| alternative.get(scheme).is_some())
    }

    /// A well-formed path that is about `agent` and the intent with this nonce.
    fn path(&self, agent: &Agent, nonce: &str) -> String {
        let fill = |segment: &str| match segment {
            "{id}" | "{beamId}" | "{agentOrRule}" => agent.id().to_string(),
            "{nonce}" => nonce.to_owned(),
            "{org}" => "acme".to_owned(),
            _ if segment.starts_with('{') => uuid::Uuid::nil().to_string(),
            _ => segment.to_owned(),
        };
        self.template.split('/').map(fill).collect::<Vec<_>>().join("/")
    }
}

#[tokio::test]
async fn the_kept_document_is_the_one_that_is_served() {
    let document = beam_directory::openapi();
    if env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(KEPT_AT, &document).unwrap();
    }
    let stale = "openapi/openapi.json is out of date: run UPDATE_OPENAPI=1 scripts/test openapi";
    assert!(fs::read_to_string(KEPT_AT).unwrap() == document, "{stale}");
    let directory = Directory::start().await;
    assert!(directory.get("/openapi.json").await.text == document, "another document is served");
}

#[test]
fn whatever_changes_something_asks_for_proof() {
    let unproved = |operation: &Operation| {
        operation.method != Method::GET
            && operation.is_open()
            && !PROVED_BY_THEIR_BODY.contains(&operation.template.as_str())
    };
    let found: Vec<_> =
        Operation::all().into_iter().filter(unproved).map(|it| it.template).collect();
    assert!(found.is_empty(), "{found:?}");
}

#[tokio::test]
async fn every_secured_route_refuses_a_stranger_and_another_agent() {
    let directory = Directory::start().await;
    let [alice, eve] = directory.agents(["alice", "eve"]).await;
    let intent = alice.intent(&alice, json!({}));
    alice.queue(&intent).await.expect(202);
    let (result, report) = (eve.result(&intent.nonce, json!({})), r#"{"run":"r","seq":1}"#);
    let guesser = directory.with_key(&format!("{}x", alice.api_key()));

    let secured: Vec<_> = Operation::all().into_iter().filter(|it| !it.is_open()).collect();
    assert!(!secured.is_empty());
    for operation in secured {
        let Operation { method, template, .. } = &operation;
        let for_eve = match template {
            _ if !operation.takes("apiKey") => Some(401),
            path if path.starts_with("/agents/{id}") => Some(403),
            path if path.starts_with("/acl/") && method == Method::GET => Some(403),
            // Not even the existence of an intent is shown to a third party.
            path if path.contains("{nonce}") => Some(404),
            _ => None,
        };
        let path = operation.path(&alice, &intent.nonce);
        let body = if template.ends_with("/progress") { report } else { &result };
        for (caller, refusal) in
            [(&*directory, Some(401)), (&guesser, Some(401)), (&eve.caller, for_eve)]
        {
            let Some(status) = refusal else { continue };
            let reply = caller.call(method.clone(), &path, body).await;
            assert_eq!(reply.status, status, "{method} {template}: {}", reply.text);
        }
    }
}

#[tokio::test]
async fn no_route_fails_on_nonsense() {
    let directory = Directory::start().await;
    for (number, operation) in Operation::all().into_iter().enumerate() {
        // One for each, since some routes delete or suspend their agent.
        let alice = directory.agent(&format!("alice{number}")).await;
        let caller =
            if operation.takes("operator") { alice.operator() } else { alice.caller.clone() };
        let path = operation.path(&alice, "unknown");
        for (query, body) in [("", "{}"), ("", "[\"\\u0000\"]"), ("?limit=-1&cursor=%00", "{")] {
            let reply =
                caller.call(operation.method.clone(), &format!("{path}{query}"), body).await;
            assert!(reply.status < 500, "{} {path}{query}: {}", operation.method, reply.text);
        }
    }
}
