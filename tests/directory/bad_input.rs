//! Whatever comes in, the answer is a 4xx in our own shape that names the cause.

use beam_protocol::MAX_MESSAGE_BYTES;
use reqwest::Method;
use serde_json::json;

use crate::support::{Agent, Caller, Directory};

const REGISTER: &str = "/agents/register";

#[tokio::test]
async fn the_frameworks_refusals_have_our_shape() {
    let directory = Directory::start().await;
    directory.get("/no/such/route").await.refused(404, "NOT_FOUND");
    directory.get("/agents/not-an-id").await.refused(400, "INVALID_REQUEST");
    directory.get("/agents/%ff%00").await.refused(400, "INVALID_REQUEST");

    let reply = directory.delete("/health").await;
    reply.refused(405, "METHOD_NOT_ALLOWED");
    assert!(reply.header("allow").unwrap().contains("GET"));
}

#[tokio::test]
async fn a_body_that_is_no_json_object_is_refused() {
    let directory = Directory::start().await;
    let too_deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(64), "]".repeat(64));
    let bodies: [&[u8]; 7] =
        [b"{", b"[]", b"null", b"{} {}", b"\xff\xfe", br#"{"a":1,"a":2}"#, too_deep.as_bytes()];
    for body in bodies {
        let request = directory.request(Method::POST, REGISTER).body(body.to_vec());
        Caller::dispatch(request).await.refused(400, "INVALID_REQUEST");
    }
}

#[tokio::test]
async fn a_body_is_read_under_any_content_type_up_to_the_limit() {
    let directory = Directory::start().await;
    let registration = Agent::registration(&Agent::identity("alice"), json!({})).to_string();
    let padded_to = |length: usize| {
        let body = registration.clone() + &" ".repeat(length - registration.len());
        let request =
            directory.request(Method::POST, REGISTER).header("content-type", "text/plain");
        Caller::dispatch(request.body(body))
    };
    padded_to(MAX_MESSAGE_BYTES + 1).await.refused(413, "TOO_LARGE");
    padded_to(MAX_MESSAGE_BYTES).await.expect(201);
}

#[tokio::test]
async fn a_field_at_fault_is_named() {
    let directory = Directory::start().await;
    let identity = Agent::identity("alice");
    let capabilities = |count| (0..count).map(|n| format!("c{n}")).collect::<Vec<_>>();
    for (field, value) in [
        ("beamId", json!("alice@example.com")),
        ("beamId", json!(format!("{}@beam.directory", "a".repeat(64)))),
        ("displayName", json!("é".repeat(201))),
        ("displayName", json!("nul\0")),
        ("description", json!("d".repeat(4001))),
        ("description", json!(7)),
        ("capabilities", json!(["c".repeat(101)])),
        ("capabilities", json!(capabilities(101))),
        ("visibility", json!("secret")),
    ] {
        let body = Agent::registration(&identity, json!({ field: value }));
        let why = directory.post(REGISTER, body).await.refused(400, "INVALID_REQUEST");
        assert!(why.contains(field), "{why}");
    }

    let at_the_limits = json!({
        "displayName": "é".repeat(200),
        "description": "語".repeat(4000),
        "capabilities": capabilities(100),
    });
    directory.agent_with("alice", at_the_limits).await;
}

#[tokio::test]
async fn a_lone_surrogate_is_not_stored() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let reply = alice.patch(&alice.path("/profile"), r#"{"displayName":"\ud800"}"#).await;
    reply.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn a_nonce_that_no_url_can_name_is_refused() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let with_nonce = |nonce: &str| {
        let frame = json!({
            "v": "1", "intent": "ask", "from": alice.id(), "to": alice.id(), "payload": {},
            "nonce": nonce, "timestamp": alice.clock.now(),
        });
        alice.queue(frame)
    };
    for nonce in [".", "..", "send"] {
        let why = with_nonce(nonce).await.refused(400, "INVALID_INTENT");
        assert!(why.contains("URL /intents/{nonce}"), "{why}");
    }
    for nonce in ["...", "Send", "send.1"] {
        with_nonce(nonce).await.expect(202);
        assert_eq!(alice.get(&format!("/intents/{nonce}")).await.ok()["nonce"], nonce);
    }
}
