//! What stands between a request and the tools.

use reqwest::Method;
use serde_json::json;

use super::{call, post, run};
use crate::support::{Caller, Directory, MINUTE};

#[tokio::test]
async fn a_call_needs_no_session_and_may_come_under_any_host_name() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let client = json!({ "name": "test", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });

    let greeted = Caller::dispatch(post(&directory, hello)).await;
    assert_eq!(greeted.ok()["result"]["serverInfo"]["name"], "beam-directory");
    assert_eq!(directory.get("/mcp").await.status, 405);

    let echo = call("send_intent", json!({ "to": "echo@beam.directory", "payload": { "a": 1 } }));
    let reply = Caller::dispatch(post(&alice, echo).header("host", "beam.example.com")).await.ok();
    assert_eq!(reply["result"]["structuredContent"]["untrusted"]["result"]["payload"]["a"], 1);
}

#[tokio::test]
async fn a_page_of_another_origin_is_refused() {
    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    let status = async |directory: &Directory, origin: &str| {
        Caller::dispatch(post(directory, &ping).header("origin", origin)).await.status
    };
    let mut directory = Directory::start().await;
    assert_eq!(status(&directory, "https://beam.example.com").await, 403);

    directory.restart_with(&["--public-url", "https://beam.example.com"]).await;
    assert_eq!(status(&directory, "https://beam.example.com").await, 200);
    assert_eq!(status(&directory, "https://beam.example.com:8443").await, 403);
}

#[tokio::test]
async fn an_unreadable_body_gets_a_json_rpc_error() {
    let directory = Directory::start().await;
    let huge = call("search_agents", json!({ "q": "x".repeat(300_000) })).to_string();
    for (body, status, code, cause) in [
        ("{", 400, -32700, "broken JSON"),
        (&"[".repeat(100), 400, -32700, "64 levels"),
        ("[]", 400, -32600, "Invalid request"),
        (&huge, 413, -32600, "262144 bytes"),
    ] {
        let error = &Caller::dispatch(post(&directory, body)).await.expect(status)["error"];
        assert_eq!(error["code"], code, "{error}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_live_intent_times_out_if_its_recipient_neither_answers_nor_reports() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;

    let sent =
        run(&alice, "send_intent", json!({ "to": bob.id(), "payload": {}, "wait": 0 })).await;
    assert_eq!(sent["nonce"], socket.next_of("intent").await["frame"]["nonce"]);
    directory.clock.advance(2 * MINUTE);

    let ended = run(&alice, "intent_status", json!({ "nonce": sent["nonce"], "wait": 55 })).await;
    assert_eq!([&ended["status"], &ended["errorCode"]], ["failed", "TIMEOUT"]);
}

#[tokio::test]
async fn a_client_that_names_no_events_gets_json_even_with_progress_under_way() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = alice.intent(&bob, json!({}));
    alice.queue(&intent).await.expect(202);
    bob.post(&intent.path("/progress"), json!({ "run": "a", "seq": 1, "text": "so far" }))
        .await
        .ok();
    let mut waiting = call("intent_status", json!({ "nonce": intent.nonce, "wait": 0.2 }));
    waiting["params"]["_meta"] = json!({ "progressToken": 1 });

    let reply_to = async |accept| {
        let request = alice.request(Method::POST, "/mcp/").header("accept", accept);
        Caller::dispatch(request.body(waiting.to_string())).await
    };
    for accept in ["*/*", "application/json", "application/*;q=0.9", ""] {
        assert_eq!(reply_to(accept).await.ok()["result"]["isError"], false, "{accept}");
    }
    let streamed = reply_to("application/json, text/event-stream").await;
    assert!(streamed.text.contains("notifications/progress"), "{}", streamed.text);
}

#[tokio::test]
async fn arguments_may_come_as_models_write_them() {
    let directory = Directory::start().await;
    let [alice, _] = directory.agents(["alice", "bob"]).await;
    let payload = json!({ "n": "5" });
    let sent = json!({ "to": "echo@beam.directory", "payload": payload.to_string(), "queue": "false", "wait": "30" });
    assert_eq!(run(&alice, "send_intent", sent).await["untrusted"]["result"]["payload"], payload);

    let clean = run(&alice, "search_agents", json!({ "limit": 1, "capabilities": [] })).await;
    for limit in [json!(1.0), json!("1")] {
        let written = json!({ "limit": limit, "capabilities": "[]" });
        assert_eq!(run(&alice, "search_agents", written).await, clean);
    }
}
