//! A signed body is good for one purpose, at one directory, for five minutes, once.

use serde_json::{Value, json};

use crate::support::{Agent, Directory, MINUTE};

#[tokio::test]
async fn it_counts_once_however_it_is_spelled_and_after_a_restart_too() {
    let mut directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let (heartbeat, body) = (alice.path("/heartbeat"), alice.signed_body(json!({})));
    assert_eq!(directory.post(&heartbeat, &body).await.ok()["counted"], true);

    let respelled = format!("{:#}", body.parse::<Value>().unwrap());
    let why = directory.post(&heartbeat, respelled).await.refused(401, "UNAUTHORIZED");
    assert!(why.contains("used before"), "{why}");

    directory.restart().await;
    directory.post(&heartbeat, &body).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn it_lasts_five_minutes_either_way() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let now = directory.clock.now();
    let dated = |time| {
        directory.post(&alice.path("/heartbeat"), alice.signed_body(json!({ "timestamp": time })))
    };
    dated(now - 3 * MINUTE).await.ok();
    dated(now + 4 * MINUTE).await.ok();
    dated(now - 6 * MINUTE).await.refused(401, "UNAUTHORIZED");
    dated(now + 7 * MINUTE).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn it_serves_only_the_purpose_that_it_names() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    for (route, fields) in [
        ("/api-keys", json!({})),
        ("/api-keys", json!({ "action": "keys.rotate" })),
        ("/heartbeat", json!({ "action": "api-keys.create" })),
        ("/heartbeat", json!({ "type": "connected" })),
    ] {
        let reply = directory.post(&alice.path(route), alice.signed_body(fields)).await;
        reply.refused(401, "UNAUTHORIZED");
    }
}

#[tokio::test]
async fn it_serves_only_the_directory_that_it_names() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let addressed_to = |key: Value| {
        directory.post(&alice.path("/heartbeat"), alice.signed_body(json!({ "audience": key })))
    };
    let description = directory.get("/.well-known/beam-directory.json").await.ok();
    addressed_to(description["publicKey"].clone()).await.ok();
    addressed_to(json!(Agent::identity("other").public_key())).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn it_speaks_only_for_its_signer_and_only_as_signed() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let heartbeat = alice.path("/heartbeat");

    directory.post(&heartbeat, bob.signed_body(json!({}))).await.refused(403, "FORBIDDEN");
    let in_her_name = bob.signed_body(json!({ "beamId": alice.id() }));
    directory.post(&heartbeat, in_her_name).await.refused(401, "UNAUTHORIZED");
    let altered = alice.signed_body(json!({ "status": "alive" })).replace("alive", "degraded");
    directory.post(&heartbeat, altered).await.refused(401, "UNAUTHORIZED");
}
