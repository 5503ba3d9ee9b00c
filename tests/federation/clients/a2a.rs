//! The official A2A libraries call an agent at another directory, through their own.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::{Authority, BOB, Site, Writer, start_with_quay_at};
use crate::{
    cli::terminal::assert_has,
    doors::{
        a2a::{
            answer, id_of,
            library::{Client, Library, with_each_library},
            report, say,
            streams::{gist, rest},
        },
        python::Puppet,
    },
    federation::ALICE,
    support::Agent,
};

/// Alice's client for Bob. It follows the card to quay's public URL.
async fn start(library: Library, authority: &Authority) -> ([Site; 2], Client, Agent) {
    let ([quay, harbor], [alice, bob]) = start_with_quay_at("127.0.0.1", authority).await;
    let client = Client {
        puppet: Puppet::start_trusting(&authority.root(), library.script()),
        url: format!("{}/agents/{BOB}/a2a", quay.public_url),
        key: alice.api_key().to_owned(),
    };
    ([quay, harbor], client, bob)
}

with_each_library!(a_message_a_stream_with_files_and_a_cancel_all_cross);
async fn a_message_a_stream_with_files_and_a_cancel_all_cross(library: Library) {
    let authority = Authority::new().await;
    let (_sites, mut client, bob) = start(library, &authority).await;
    let mut socket = bob.connect().await;

    let (reply, delivery) = tokio::join!(
        client.call("SendMessage", say("Hallo", json!({}))),
        socket.answer_next(&bob, json!({ "message": "Hello" })),
    );
    assert_eq!(reply["message"]["parts"], json!([{ "text": "Hello" }]), "{reply}");
    assert_eq!(delivery["remote"]["address"], ALICE);

    let pdf: Vec<u8> = (0..=250).cycle().take(300_000).collect();
    let parts = json!([{ "text": "Sum this up" }, { "raw": STANDARD.encode(&pdf) }]);
    let task =
        &id_of(&client.call("SendStreamingMessage", say("", json!({ "parts": parts }))).await);
    let file = &socket.next_of("intent").await["frame"]["payload"]["files"][0];
    assert!(authority.download(file["url"].as_str().unwrap()).await == pdf);

    report(&bob, task, "run", 1, json!({ "note": "Reading" })).await;
    assert_eq!(gist(&client.next().await), json!(["WORKING", [{ "text": "Reading" }]]));
    for (seq, verb, text) in [(2, "replace", "One"), (3, "append", ", two")] {
        report(&bob, task, "run", seq, json!({ "text": text })).await;
        assert_eq!(gist(&client.next().await), json!([verb, [{ "text": text }]]));
    }
    let summary = bob.post("/files?name=summary.txt", "Numbers.").await.expect(201);
    answer(&bob, task, json!({ "message": "One, two", "files": [summary] })).await;
    let events = rest(&mut client).await;
    assert_eq!([&events[0][0], &events[1][0]], ["append last", "COMPLETED"], "{events}");
    let file = events[0][1].as_array().unwrap().last().unwrap();
    assert_eq!(authority.download(file["url"].as_str().unwrap()).await, b"Numbers.");

    let task = id_of(&client.call("SendStreamingMessage", say("A novel", json!({}))).await);
    socket.next_of("intent").await;
    let canceled = client.call("CancelTask", json!({ "id": task })).await;
    assert_eq!(canceled["status"]["state"], "TASK_STATE_CANCELED", "{canceled}");
    assert_eq!(socket.next_of("cancel").await["nonce"], task);
    assert_eq!(gist(&client.next().await)[0], "CANCELED");
    assert_eq!(client.next().await, Value::Null);
}

#[tokio::test]
async fn a_sealed_agent_fails_the_task_and_says_why() {
    let authority = Authority::new().await;
    let (_sites, mut client, bob) = start(Library::JavaScript, &authority).await;
    let writer = Writer::start(&bob, true).await;

    let blocking = gist(&client.call("SendMessage", say("Hi", json!({}))).await);
    client.call("SendStreamingMessage", say("Hi", json!({}))).await;
    let streamed = rest(&mut client).await;
    for end in [&blocking, streamed.as_array().unwrap().last().unwrap()] {
        assert_eq!(end[0], "FAILED", "{end}");
        assert_has(end[1][0]["text"].as_str().unwrap(), "takes only sealed intents");
    }
    assert_eq!(writer.runs(), 0);
}
