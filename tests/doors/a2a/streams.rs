//! Streaming, subscribing and cancelling, through the official libraries.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    answer, assert_error, id_of,
    library::{Client, Library, assert_raised, with_each_library},
    report, rpc, say, start_task,
};
use crate::support::Directory;

/// An event in short: a state with its message's parts, or what becomes of the artifact.
pub fn gist(event: &Value) -> Value {
    if let Some(update) = event.get("artifactUpdate") {
        let verb = if update["append"] == true { "append" } else { "replace" };
        let last = if update["lastChunk"] == true { " last" } else { "" };
        return json!([format!("{verb}{last}"), update["artifact"]["parts"]]);
    }
    let status = &event.get("statusUpdate").unwrap_or(&event["task"])["status"];
    let state = status["state"].as_str().unwrap_or_else(|| panic!("no event: {event}"));
    json!([state.trim_start_matches("TASK_STATE_"), status["message"]["parts"]])
}

/// The gist of each further event, until the stream closes.
pub async fn rest(client: &mut Client) -> Value {
    let mut events = Vec::new();
    loop {
        match client.next().await {
            Value::Null => return json!(events),
            event => events.push(gist(&event)),
        }
    }
}

fn text(text: &str) -> Value {
    json!([{ "text": text }])
}

with_each_library!(an_answer_arrives_piece_by_piece_and_once);
async fn an_answer_arrives_piece_by_piece_and_once(library: Library) {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let mut client = library.client(&alice, &bob);

    let first = client.call("SendStreamingMessage", say("A poem", json!({}))).await;
    assert_eq!(gist(&first), json!(["SUBMITTED", null]));
    let id = &id_of(&first);
    assert_eq!(socket.next_of("intent").await["frame"]["nonce"], *id);

    report(&bob, id, "run", 1, json!({ "note": "Rhyming", "data": { "step": "one" } })).await;
    let news = json!([{ "text": "Rhyming" }, { "data": { "step": "one" } }]);
    assert_eq!(gist(&client.next().await), json!(["WORKING", news]));
    report(&bob, id, "run", 2, json!({ "text": "Roses\n" })).await;
    assert_eq!(gist(&client.next().await), json!(["replace", text("Roses\n")]));
    report(&bob, id, "run", 3, json!({})).await;
    report(&bob, id, "run", 4, json!({ "text": "\u{2028}är" })).await;
    let chunk = client.next().await;
    assert_eq!(gist(&chunk), json!(["append", text("\u{2028}är")]));
    let update = &chunk["artifactUpdate"];
    assert_eq!(
        [&update["taskId"], &update["contextId"]],
        [&json!(id), &first["task"]["contextId"]]
    );

    let result = json!({ "message": "Roses\n\u{2028}är red", "structured": { "rhymes": false } });
    answer(&bob, id, result).await;
    let last = json!([{ "text": " red" }, { "data": { "rhymes": false } }]);
    assert_eq!(rest(&mut client).await, json!([["append last", last], ["COMPLETED", null]]));

    let late = client.call("SubscribeToTask", json!({ "id": id })).await;
    assert_raised(&late, "UnsupportedOperation", "GetTask");
}

with_each_library!(a_cancel_ends_the_stream_and_reaches_the_worker);
async fn a_cancel_ends_the_stream_and_reaches_the_worker(library: Library) {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let mut client = library.client(&alice, &bob);
    let id = id_of(&client.call("SendStreamingMessage", say("A novel", json!({}))).await);
    socket.next_of("intent").await;

    for _ in 0..2 {
        let task = client.call("CancelTask", json!({ "id": id })).await;
        assert_eq!([&task["id"], &task["status"]["state"]], [&*id, "TASK_STATE_CANCELED"]);
    }
    assert_eq!(socket.next_of("cancel").await["nonce"], id);
    assert_eq!(gist(&client.next().await)[0], "CANCELED");
    assert_eq!(client.next().await, Value::Null);
}

with_each_library!(a_stream_that_is_cut_off_says_so_and_can_be_taken_up_again);
async fn a_stream_that_is_cut_off_says_so_and_can_be_taken_up_again(library: Library) {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut client = library.client(&alice, &bob);
    let id = &id_of(&client.call("SendStreamingMessage", say("Count", json!({}))).await);
    bob.get(&bob.path("/inbox")).await.ok();
    report(&bob, id, "run", 1, json!({ "text": "One", "lease": 3600 })).await;
    assert_eq!(gist(&client.next().await), json!(["WORKING", null]));
    assert_eq!(gist(&client.next().await), json!(["replace", text("One")]));

    directory.restart().await;
    assert_raised(&client.next().await, "Error", "SubscribeToTask");
    let task = client.call("SubscribeToTask", json!({ "id": id })).await;
    assert_eq!(gist(&task), json!(["WORKING", null]));
    report(&bob, id, "run", 2, json!({ "text": ", two" })).await;
    answer(&bob, id, json!({ "message": "One, two" })).await;
    assert_eq!(
        rest(&mut client).await,
        json!([
            ["WORKING", null],
            ["replace", text("One")],
            ["append", text(", two")],
            ["append last", text("")],
            ["COMPLETED", null],
        ])
    );
}

#[tokio::test]
async fn text_that_no_longer_holds_is_replaced() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let id = &start_task(&alice, &bob).await;
    let mut client = Library::JavaScript.client(&alice, &bob);
    client.call("SubscribeToTask", json!({ "id": id })).await;
    bob.get(&bob.path("/inbox")).await.ok();

    report(&bob, id, "first", 1, json!({ "text": "Yes", "lease": 5 })).await;
    directory.clock.advance(Duration::from_secs(30));
    report(&bob, id, "second", 1, json!({ "note": "Again" })).await;
    report(&bob, id, "second", 2, json!({ "text": "No" })).await;
    answer(&bob, id, json!({ "message": "Maybe" })).await;
    assert_eq!(
        rest(&mut client).await,
        json!([
            ["WORKING", null],
            ["replace", text("Yes")],
            ["WORKING", text("Again")],
            ["replace", text("")],
            ["replace", text("No")],
            ["replace last", text("Maybe")],
            ["COMPLETED", null],
        ])
    );
}

#[tokio::test]
async fn text_that_the_result_has_as_a_file_is_not_taken_back() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let id = &start_task(&alice, &bob).await;
    let mut client = Library::JavaScript.client(&alice, &bob);
    client.call("SubscribeToTask", json!({ "id": id })).await;

    report(&bob, id, "first", 1, json!({ "text": "Long" })).await;
    let file = bob.post("/files?name=message.txt", "Long").await.expect(201);
    answer(&bob, id, json!({ "files": [file] })).await;
    let events = rest(&mut client).await;
    assert_eq!(events[1], json!(["replace", text("Long")]));
    assert_eq!([&events[2][0], &events[2][1][0]["url"]], [&json!("append last"), &file["url"]]);
}

#[tokio::test]
async fn an_agent_that_reports_nothing_streams_its_whole_answer() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut client = Library::JavaScript.client(&alice, &alice);
    client.url = directory.url("/agents/echo@beam.directory/a2a");

    let first = client.call("SendStreamingMessage", say("Hello", json!({}))).await;
    assert_eq!(gist(&first), json!(["SUBMITTED", null]));
    let events = rest(&mut client).await;
    let task = client.call("GetTask", json!({ "id": id_of(&first) })).await;
    let whole = &task["artifacts"][0]["parts"];
    assert!(whole.to_string().contains("Hello"), "{task}");
    assert_eq!(events, json!([["replace last", whole], ["COMPLETED", null]]));
}

#[tokio::test]
async fn only_its_sender_can_follow_or_cancel_a_task() {
    let directory = Directory::start().await;
    let [alice, bob, eve] = directory.agents(["alice", "bob", "eve"]).await;
    let named = json!({ "id": start_task(&alice, &bob).await });

    for (caller, endpoint) in [(&eve, &bob), (&bob, &bob), (&alice, &eve)] {
        for method in ["SubscribeToTask", "CancelTask"] {
            let refused = rpc(caller, endpoint, method, named.clone()).await.ok();
            assert_error(&refused, -32001, "no task");
        }
    }
    let task = rpc(&alice, &bob, "GetTask", named).await.ok();
    assert_eq!(task["result"]["status"]["state"], "TASK_STATE_SUBMITTED");
}
