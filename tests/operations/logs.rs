//! Request IDs, and the log in JSON.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Caller, Database, Directory, OPERATOR_TOKEN, Process, eventually};

async fn id_of_reply(node: &Caller, given: Option<&str>) -> String {
    let mut request = node.request(Method::GET, "/no/such/route");
    if let Some(id) = given {
        request = request.header("x-request-id", id);
    }
    Caller::dispatch(request).await.header("x-request-id").unwrap().to_owned()
}

/// The line that a node at the level `debug` wrote for the request with this ID.
pub async fn line_of_request(node: &Process, id: &str) -> Value {
    let find = || {
        let log = node.log();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines.find(|line| line["message"] == "served" && line["span"]["id"] == id)
    };
    eventually("the request is logged", async || find().is_some()).await;
    find().unwrap()
}

#[tokio::test]
async fn a_request_keeps_its_id_if_that_is_harmless_and_otherwise_gets_one() {
    let directory = Directory::start().await;
    assert_eq!(id_of_reply(&directory, Some("trace-42")).await, "trace-42");
    assert_ne!(id_of_reply(&directory, None).await, id_of_reply(&directory, None).await);
    for unfit in [r#"a" level="ERROR"#, &"a".repeat(65)] {
        assert_ne!(id_of_reply(&directory, Some(unfit)).await, unfit);
    }
}

#[tokio::test]
async fn the_log_is_json_that_names_each_request_and_no_secret() {
    let database = Database::create().await;
    let node = Process::serve(&["--database-url", database.url.as_str(), "--log=trace"]).await;
    let alice = node.agent("alice").await;
    alice.send(alice.echo(json!({ "note": "for your eyes only" }))).await.ok();
    node.operator().get("/metrics").await;
    let reply = node.get(&format!("/k/{0}{1}?apiKey={0}", alice.api_key(), alice.path(""))).await;

    let line = line_of_request(&node, reply.header("x-request-id").unwrap()).await;

    assert_eq!((&line["route"], &line["status"]), (&json!("/agents/{id}"), &json!(200)));
    let log = node.log();
    for line in log.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        assert!(line["timestamp"].is_string() && line["level"].is_string(), "{line}");
    }
    let secrets = [alice.api_key(), OPERATOR_TOKEN, "for your eyes only"];
    for secret in secrets.into_iter().chain(database.url.password()) {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
}
