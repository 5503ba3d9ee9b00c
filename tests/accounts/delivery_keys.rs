//! A key that carries intents, and changes nothing.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::{found_acme, register_again};
use crate::support::{Directory, each};

#[tokio::test]
async fn it_sends_receives_reports_uploads_and_beats_and_can_end_itself() {
    let directory = Directory::start().await;
    let full = directory.agent("alice").await;
    let alice = full.with_new_key(json!({ "deliveryOnly": true })).await;
    let intent = alice.intent(&alice, "{}");
    alice.queue(&intent).await.expect(202);
    let mut socket = alice.connect().await;
    socket.next_of("intent").await;
    alice.post(&intent.path("/progress"), json!({ "run": "a", "seq": 1, "text": "…" })).await.ok();
    alice.post("/files", "content").await.expect(201);
    alice.post(&intent.path("/result"), alice.result(&intent.nonce, "{}")).await.ok();
    assert_eq!(alice.post(&alice.path("/heartbeat"), "").await.ok()["counted"], true);
    register_again(&alice, &alice, json!({})).await.ok();
    let why = register_again(&alice, &alice, json!({ "description": "mine" }))
        .await
        .refused(403, "FORBIDDEN");
    assert!(why.contains("delivery only"), "{why}");

    let keys = alice.get(&alice.path("/api-keys")).await.ok()["apiKeys"].take();
    assert_eq!(
        (each(&keys, "scope"), each(&keys, "deliveryOnly")),
        (json!(["full", "run"]), json!([false, true]))
    );
    alice
        .delete(&alice.path(&format!("/api-keys/{}", keys[1]["id"].as_str().unwrap())))
        .await
        .expect(204);

    let both = full
        .signed_body(json!({ "action": "api-keys.create", "scope": "full", "deliveryOnly": true }));
    directory.post(&full.path("/api-keys"), both).await.refused(400, "INVALID_REQUEST");
}

/// Goes by the OpenAPI document, so that a new route must be given its place here.
#[tokio::test]
async fn every_other_route_that_changes_something_refuses_it() {
    const DELIVERY: [&str; 10] = [
        "send_intent",
        "queue_intent",
        "answer_intent",
        "report_progress",
        "cancel_task",
        "discard_mail",
        "upload_file",
        "delete_file",
        "heartbeat",
        "register_agent",
    ];
    // These need the identity key's signature, so a delivery key alone cannot make one.
    const SIGNED: [&str; 2] = ["publish_card", "publish_encryption_key"];

    let directory = Directory::start().await;
    let (owner, peer) =
        (found_acme(&directory).await, directory.agent("peer@beam.directory").await);
    owner.put(&owner.path(&format!("/beacon/trust/{}/block", peer.id())), "").await;
    let body = json!({
        "targetBeamId": owner.id(), "sourceBeamId": owner.id(), "reporterBeamId": owner.id(),
        "intentType": "*", "allowedFrom": "*", "scope": "*", "reason": "x", "name": "acme", "description": "x",
        "domain": "example.com", "url": "https://example.com", "publicKey": peer.identity.public_key(),
    });
    let document =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/openapi.json")).unwrap();
    let document: Value = document.parse().unwrap();
    let limited = json!({ "deliveryOnly": true });
    let callers = [owner.with_new_key(limited.clone()).await, owner.with_session(limited).await];

    let mut tried = 0;
    for (route, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let name = operation["operationId"].as_str().unwrap();
            if method == "get"
                || !operation["security"].to_string().contains("apiKey")
                || SIGNED.contains(&name)
                || DELIVERY.contains(&name)
            {
                continue;
            }
            let segment = |part| match part {
                "{id}" => owner.id().as_str(),
                "{peer}" => peer.id().as_str(),
                "{name}" => "acme",
                "{domain}" => "example.com",
                "{invitationId}" => "1",
                _ if str::starts_with(part, '{') => "00000000-0000-4000-8000-000000000000",
                _ => part,
            };
            let path = route.split('/').map(segment).collect::<Vec<_>>().join("/");
            let mut body = body.clone();
            match name {
                "change_org" => body = json!({ "private": true }),
                "record_outcome" => body = json!({ "outcome": "ok" }),
                "share_presence" => body = json!({ "revision": 1, "work": [] }),
                "add_org_rule" => body["targetBeamId"] = Value::Null,
                "file_report" => body["targetBeamId"] = json!(peer.id()),
                _ => {}
            }
            for caller in &callers {
                let reply = caller
                    .call(
                        Method::from_bytes(method.to_uppercase().as_bytes()).unwrap(),
                        &path,
                        &body,
                    )
                    .await;
                assert_eq!(reply.status, 403, "{name}: {}", reply.text);
            }
            tried += 1;
        }
    }
    assert!(tried > 25, "{tried}");
}
