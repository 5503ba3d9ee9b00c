//! What the official client would not send, or does not show.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::{answer, assert_error, report, rpc, say, start_task};
use crate::support::{Caller, DAY, Directory, eventually};

#[tokio::test]
async fn fields_may_be_spelled_as_in_the_proto_file() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let _silent = bob.connect().await;
    for context in ["lunch", "lunch", "dinner"] {
        let parts = json!([{ "text": "Hi" }]);
        let params = json!({
            "message": { "message_id": "m", "context_id": context, "role": "ROLE_USER", "parts": parts },
            "configuration": { "return_immediately": true },
        });
        let sent = rpc(&alice, &bob, "SendMessage", params).await.ok();
        assert_eq!(sent["result"]["task"]["contextId"], context, "{sent}");
        assert_ne!(sent["result"]["task"]["status"]["state"], "TASK_STATE_FAILED");
    }

    let filter = json!({ "context_id": "lunch", "page_size": 1 });
    let page = &rpc(&alice, &bob, "ListTasks", filter).await.ok()["result"];
    assert_eq!([&page["totalSize"], &page["pageSize"]], [2, 1]);
}

#[tokio::test]
async fn a_task_that_ends_badly_says_why() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let _online = bob.connect().await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(start_task(&alice, &bob).await);
    }

    let failure =
        json!({ "v": "1", "success": false, "nonce": ids[0], "timestamp": "", "error": "No time" });
    bob.post(&format!("/intents/{}/result", ids[0]), failure).await.ok();
    bob.delete(&format!("/intents/{}", ids[1])).await.expect(204);
    let ending = async |id: &str| {
        let status =
            &rpc(&alice, &bob, "GetTask", json!({ "id": id })).await.ok()["result"]["status"];
        [&status["state"], &status["message"]["parts"][0]["text"]].map(Value::clone)
    };
    assert_eq!(ending(&ids[0]).await, ["TASK_STATE_FAILED", "No time"]);
    assert_eq!(ending(&ids[1]).await, ["TASK_STATE_REJECTED", "the recipient discarded this mail"]);
    directory.clock.advance(8 * DAY);
    let [state, cause] = ending(&ids[2]).await;
    assert_eq!(state, "TASK_STATE_FAILED");
    assert!(cause.to_string().contains("this mail expired"), "{cause}");

    let elsewhere = rpc(&alice, &alice, "GetTask", json!({ "id": ids[0] })).await.ok();
    assert_error(&elsewhere, -32001, "no task");
}

#[tokio::test]
async fn a_blocking_call_that_outlasts_the_time_out_gets_the_working_task() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let call = tokio::spawn(rpc(&alice, &bob, "SendMessage", say("Think", json!({}))));
    let delivery = socket.next_of("intent").await;
    let id = delivery["frame"]["nonce"].as_str().unwrap();
    report(&bob, id, "run", 1, json!({ "text": "So far", "note": "Thinking" })).await;
    eventually("the call has returned", async || {
        directory.clock.advance(Duration::from_secs(2));
        call.is_finished()
    })
    .await;

    let task = &call.await.unwrap().ok()["result"]["task"];
    assert_eq!(task["status"]["state"], "TASK_STATE_WORKING", "{task}");
    assert_eq!(task["status"]["message"]["parts"], json!([{ "text": "Thinking" }]));
    assert_eq!(task["artifacts"][0]["parts"], json!([{ "text": "So far" }]));

    answer(&bob, id, json!({ "message": "So far, so good" })).await;
    let task = &rpc(&alice, &bob, "GetTask", json!({ "id": id })).await.ok()["result"];
    assert_eq!(task["status"]["state"], "TASK_STATE_COMPLETED", "{task}");
    assert_eq!(task["artifacts"][0]["parts"], json!([{ "text": "So far, so good" }]));
}

#[tokio::test]
async fn a_blocking_call_without_a_report_times_out() {
    let directory = Directory::with_flags(&["--intent-timeout=1s"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let _silent = bob.connect().await;

    let reply = rpc(&alice, &bob, "SendMessage", say("Hi", json!({}))).await.ok();
    let status = &reply["result"]["task"]["status"];
    assert_eq!(status["state"], "TASK_STATE_FAILED", "{reply}");
    assert!(status["message"].to_string().contains("BEAM_INTENT_TIMEOUT"), "{reply}");
}

#[tokio::test]
async fn the_directorys_refusals_keep_their_status() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let hello = || say("Hi", json!({}));

    let keyless = rpc(&directory, &bob, "SendMessage", hello()).await;
    assert_error(&keyless.expect(401), -32000, "API key");
    assert_eq!(keyless.header("www-authenticate"), Some("Bearer"));

    let rule = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": "*", "effect": "deny" });
    bob.post("/acl", rule).await.expect(201);
    let denied = rpc(&alice, &bob, "SendMessage", hello()).await.expect(403);
    assert_eq!(denied["error"]["data"][0]["reason"], "FORBIDDEN");
    assert_eq!(denied["id"], 7);

    let huge = rpc(&alice, &bob, "SendMessage", say(&"x".repeat(300_000), json!({}))).await;
    assert_error(&huge.expect(413), -32000, "262144 bytes");
    bob.delete(&bob.path("")).await.expect(204);
    let gone = rpc(&alice, &bob, "GetTask", json!({ "id": "x" })).await;
    assert_error(&gone.expect(404), -32000, "not registered");
}

#[tokio::test]
async fn a_bad_envelope_gets_a_json_rpc_error() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let long_id = json!({ "jsonrpc": "2.0", "id": "x".repeat(1025), "method": "ListTasks" });
    let long_id = long_id.to_string();
    for (version, body, code, cause) in [
        ("1.0", long_id.as_str(), -32600, "1024 bytes"),
        ("1.0", "{", -32700, "broken JSON"),
        ("1.0", "[]", -32600, "object"),
        ("1.0", r#"{"jsonrpc":"2.0","id":1}"#, -32600, "method"),
        ("1.0", r#"{"jsonrpc":"1.0","id":1,"method":"ListTasks"}"#, -32600, "2.0"),
        ("1.0", r#"{"jsonrpc":"2.0","id":[],"method":"ListTasks"}"#, -32600, "`id`"),
        ("1.0.1", r#"{"jsonrpc":"2.0","id":1,"method":"tasks/get"}"#, -32601, "tasks/get"),
        ("", r#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#, -32009, "A2A-Version: 1.0"),
        ("1.1", r#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#, -32009, "only A2A 1.0"),
    ] {
        let request = alice.request(Method::POST, &alice.path("/a2a")).body(body.to_owned());
        let reply = Caller::dispatch(request.header("a2a-version", version)).await;
        assert_error(&reply.ok(), code, cause);
    }
    for (content_type, code) in [("text/plain", -32005), ("application/a2a+JSON", -32700)] {
        let request = alice.request(Method::POST, &alice.path("/a2a")).body("Hello");
        let reply = Caller::dispatch(request.header("content-type", content_type)).await;
        assert_error(&reply.ok(), code, "broken JSON");
    }
}

#[tokio::test]
async fn bad_parameters_get_a2as_errors_and_send_nothing() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let message = |fields| say("Hi", fields);

    for (method, params, code, cause) in [
        ("SendMessage", json!([]), -32602, "params"),
        ("SendMessage", json!({}), -32602, "message"),
        ("SendMessage", message(json!({ "messageId": "" })), -32602, "messageId"),
        ("SendMessage", message(json!({ "role": "ROLE_AGENT" })), -32602, "role"),
        ("SendMessage", message(json!({ "parts": [] })), -32602, "parts"),
        ("SendMessage", message(json!({ "parts": [{}] })), -32602, "one of `text`"),
        ("SendMessage", message(json!({ "parts": [{ "text": 1 }] })), -32602, "parts[0].text"),
        ("SendMessage", message(json!({ "contextId": "a b" })), -32602, "contextId"),
        ("SendMessage", message(json!({ "contextId": "a".repeat(91) })), -32602, "90"),
        ("SendMessage", message(json!({ "taskId": "a2a:0:0" })), -32001, "no task"),
        ("GetTask", json!({ "id": "\0" }), -32001, "no task"),
        ("CancelTask", json!({ "id": "a2a:0:0" }), -32001, "no task"),
        ("ListTasks", json!({ "pageSize": 101 }), -32602, "pageSize"),
        ("ListTasks", json!({ "pageToken": "x" }), -32602, "pageToken"),
        ("ListTasks", json!({ "status": "done" }), -32602, "status"),
        ("SendStreamingMessage", message(json!({ "parts": [] })), -32602, "parts"),
        ("SubscribeToTask", json!({ "id": "a2a:0:0" }), -32001, "no task"),
        ("GetTaskPushNotificationConfig", json!({}), -32602, "taskId"),
        ("GetExtendedAgentCard", json!({}), -32004, "public card"),
    ] {
        assert_error(&rpc(&alice, &bob, method, params).await.ok(), code, cause);
    }
    assert_eq!(bob.get(&bob.path("/intents")).await.ok()["intents"], json!([]));
}
