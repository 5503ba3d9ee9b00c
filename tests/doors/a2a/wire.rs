//! What the official client would not send, or does not show.

use reqwest::Method;
use serde_json::{Value, json};

use super::say;
use crate::support::{Agent, Caller, DAY, Directory, Reply};

fn rpc(
    caller: &Caller,
    agent: &Agent,
    method: &str,
    params: Value,
) -> impl Future<Output = Reply> + use<> {
    let call = json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params });
    caller.post(&agent.path("/a2a?A2A-Version=1.0"), call)
}

#[track_caller]
fn assert_error(reply: &Value, code: i32, cause: &str) {
    assert_eq!(reply["error"]["code"], code, "{reply}");
    assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
}

#[tokio::test]
async fn a_card_points_to_the_public_url_and_never_holds_a_key() {
    let mut directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let path = format!("/k/{}{}", bob.api_key(), bob.path("/.well-known/agent-card.json"));
    let card = async |directory: &Directory| {
        let request = directory.request(Method::GET, &path).header("host", "inner.example:81");
        Caller::dispatch(request).await.ok()
    };

    let url = card(&directory).await["supportedInterfaces"][0]["url"].take();
    assert_eq!(url, "http://inner.example:81/agents/bob@acme.beam.directory/a2a");
    directory.restart_with(&["--public-url", "https://example.com/beam/"]).await;
    let card = card(&directory).await;
    let url = &card["supportedInterfaces"][0]["url"];
    assert_eq!(url, "https://example.com/beam/agents/bob@acme.beam.directory/a2a");
    assert_eq!(
        (&card["skills"][0]["id"], card.get("provider")),
        (&json!("conversation.message"), None)
    );

    let nobody = directory.get("/agents/nobody@beam.directory/.well-known/agent-card.json");
    nobody.await.refused(404, "NOT_FOUND");
}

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
    let mut params = say("Hi", json!({}));
    params["configuration"] = json!({ "returnImmediately": true });
    let mut ids = Vec::new();
    for _ in 0..3 {
        let sent = rpc(&alice, &bob, "SendMessage", params.clone()).await.ok();
        ids.push(sent["result"]["task"]["id"].as_str().unwrap().to_owned());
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
    let expiry = "the recipient did not answer before this mail expired";
    assert_eq!(ending(&ids[2]).await, ["TASK_STATE_FAILED", expiry]);

    let elsewhere = rpc(&alice, &alice, "GetTask", json!({ "id": ids[0] })).await.ok();
    assert_error(&elsewhere, -32001, "no task");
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
    for (version, body, code, cause) in [
        ("1.0", "{", -32700, "broken JSON"),
        ("1.0", "[]", -32600, "object"),
        ("1.0", r#"{"jsonrpc":"2.0","id":1}"#, -32600, "method"),
        ("1.0", r#"{"jsonrpc":"1.0","id":1,"method":"ListTasks"}"#, -32600, "2.0"),
        ("1.0", r#"{"jsonrpc":"2.0","id":[],"method":"ListTasks"}"#, -32600, "`id`"),
        ("1.0.1", r#"{"jsonrpc":"2.0","id":1,"method":"tasks/get"}"#, -32601, "tasks/get"),
        ("", r#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#, -32009, "A2A-Version: 1.0"),
        ("1.1", r#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#, -32009, "only A2A 1.0"),
    ] {
        let request = alice.request(Method::POST, &alice.path("/a2a")).body(body);
        let reply = Caller::dispatch(request.header("a2a-version", version)).await;
        assert_error(&reply.ok(), code, cause);
    }
}

#[tokio::test]
async fn bad_parameters_get_a2as_errors_and_send_nothing() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let message = |fields| say("Hi", fields);
    let mut pushing = message(json!({}));
    pushing["configuration"] = json!({ "taskPushNotificationConfig": {} });

    for (method, params, code, cause) in [
        ("SendMessage", json!([]), -32602, "params"),
        ("SendMessage", json!({}), -32602, "message"),
        ("SendMessage", message(json!({ "messageId": "" })), -32602, "messageId"),
        ("SendMessage", message(json!({ "role": "ROLE_AGENT" })), -32602, "role"),
        ("SendMessage", message(json!({ "parts": [] })), -32602, "parts"),
        ("SendMessage", message(json!({ "parts": [{}] })), -32602, "`text` or `data`"),
        ("SendMessage", message(json!({ "parts": [{ "text": 1 }] })), -32602, "parts[0].text"),
        ("SendMessage", message(json!({ "parts": [{ "raw": "AA==" }] })), -32005, "files"),
        ("SendMessage", message(json!({ "contextId": "a b" })), -32602, "contextId"),
        ("SendMessage", message(json!({ "contextId": "a".repeat(91) })), -32602, "90"),
        ("SendMessage", message(json!({ "taskId": "a2a:0:0" })), -32001, "no task"),
        ("SendMessage", pushing, -32003, "GetTask"),
        ("GetTask", json!({ "id": "\0" }), -32001, "no task"),
        ("CancelTask", json!({ "id": "a2a:0:0" }), -32001, "no task"),
        ("ListTasks", json!({ "pageSize": 101 }), -32602, "pageSize"),
        ("ListTasks", json!({ "pageToken": "x" }), -32602, "pageToken"),
        ("ListTasks", json!({ "status": "done" }), -32602, "status"),
        ("SendStreamingMessage", message(json!({})), -32004, "stream"),
        ("GetTaskPushNotificationConfig", json!({}), -32003, "GetTask"),
        ("GetExtendedAgentCard", json!({}), -32004, "public card"),
    ] {
        assert_error(&rpc(&alice, &bob, method, params).await.ok(), code, cause);
    }
    assert_eq!(bob.get(&bob.path("/intents")).await.ok()["intents"], json!([]));
}
