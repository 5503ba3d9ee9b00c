//! Sending and answering, and what is verified on the way.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use beam_client::{
    BeamId, Client, Error, Failure, Handlers, Intent, MAX_MESSAGE_BYTES, Message, SecretKey,
};
use serde_json::{Value, json, value::RawValue};

use super::{account, answering_as, client, code, sdk};
use crate::support::Directory;

#[tokio::test]
async fn a_large_payload_arrives_as_written_and_its_answer_is_signed() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await.map(|agent| client(&agent));
    let quote = async |intent: Intent| Ok(json!({ "got": intent.payload_json() }));
    let _bob = bob.connect(Handlers::new().on("quote", quote)).await.unwrap();

    let filler = "é".repeat(50_000);
    let text = format!(r#"{{"price":1.0,"id":12345678901234567890,"filler":"{filler}"}}"#);
    let payload = RawValue::from_string(text.clone()).unwrap();
    let reply = alice.send(bob.id(), "quote", &payload).await.unwrap();
    assert!(reply.is_signed());
    assert_eq!(reply.payload::<Value>().unwrap()["got"], text);
}

#[tokio::test]
async fn whatever_goes_wrong_in_a_handler_reaches_the_sender_as_a_failure() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await.map(|agent| client(&agent));
    let handlers = Handlers::new()
        .on("refuse", async |_| Err::<(), _>(Failure::new("OUT_OF_STOCK", "none left")))
        .on("typed", async |intent: Intent| intent.payload::<(u8, u8)>())
        .on("panic", async |_| -> Result<(), Failure> { panic!("on purpose") })
        .on("flood", async |_| Ok(json!({ "text": "x".repeat(MAX_MESSAGE_BYTES) })));
    let connection = bob.connect(handlers).await.unwrap();

    for (intent, expected) in [
        ("refuse", "OUT_OF_STOCK"),
        ("typed", "INVALID_PAYLOAD"),
        ("panic", "INTENT_HANDLER_ERROR"),
        ("flood", "INTENT_HANDLER_ERROR"),
        ("unheard-of", "INTENT_NOT_FOUND"),
    ] {
        let reply = alice.send(bob.id(), intent, &json!({})).await.unwrap();
        assert_eq!(code(reply.payload_json()), expected);
    }
    assert!(connection.is_connected());
}

#[tokio::test]
async fn refusals_are_the_same_over_http_and_a_socket() {
    let server = Directory::with_flags(&["--intent-timeout=1s"]).await;
    let [alice, away, mute] = server.agents(["alice", "away", "mute"]).await;
    let (alice, _mute) = (client(&alice), mute.connect().await);
    let connection = alice.connect(Handlers::new()).await.unwrap();
    let nobody: BeamId = "nobody@beam.directory".parse().unwrap();

    for (to, expected) in [(&nobody, "NOT_FOUND"), (away.id(), "OFFLINE"), (mute.id(), "TIMEOUT")] {
        assert_eq!(code(alice.send(to, "ask", &json!({})).await), expected);
        assert_eq!(code(connection.send(to, "ask", &json!({})).await), expected);
    }
}

#[tokio::test]
async fn what_cannot_be_sent_is_stopped_before_it_costs_the_socket() {
    let server = Directory::start().await;
    let connection = client(&server.agent("alice").await).connect(Handlers::new()).await.unwrap();
    let echo = BeamId::echo();

    for payload in [json!([1]), json!({ "text": "x".repeat(MAX_MESSAGE_BYTES) })] {
        let error = connection.send(&echo, "ask", &payload).await.unwrap_err();
        assert!(matches!(error, Error::Invalid(_)), "{error:?}");
    }
    let reply = connection.send(&echo, "ask", &json!({ "n": 1 })).await.unwrap();
    assert_eq!(reply.payload_json().unwrap(), r#"{"n":1}"#);
}

#[tokio::test]
async fn a_draft_sent_twice_is_handled_once() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await.map(|agent| client(&agent));
    let draft = Client::draft(bob.id(), "count", &json!({})).unwrap();
    assert!(alice.send_draft(&draft).await.unwrap_err().is_transient());

    let calls = Arc::new(AtomicUsize::new(0));
    let count =
        move |_| std::future::ready(Ok(json!({ "n": calls.fetch_add(1, Ordering::Relaxed) })));
    let _bob = bob.connect(Handlers::new().on("count", count)).await.unwrap();
    for _ in 0..2 {
        assert_eq!(alice.send_draft(&draft).await.unwrap().payload_json().unwrap(), r#"{"n":0}"#);
    }
}

#[tokio::test]
async fn a_thread_keeps_its_id_through_every_turn() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await.map(|agent| client(&agent));
    let repeat = async |heard: Message, _| {
        Ok(format!("{} in {}", heard.text, heard.thread_id.unwrap_or_default()).into())
    };
    let _bob = bob.connect(Handlers::new().on_talk(repeat)).await.unwrap();

    let thread = alice.thread(bob.id());
    for word in ["one", "two"] {
        let answer = thread.say(word).await.unwrap();
        assert_eq!(answer.text, format!("{word} in {}", thread.id()));
        assert_eq!(answer.thread_id.as_deref(), Some(thread.id()));
    }
    assert!(matches!(alice.talk(bob.id(), "").await, Err(Error::Invalid(_))));
}

#[tokio::test]
async fn a_pinned_key_overrules_the_directory() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let connection = client(&bob).connect(answering_as("bob")).await.unwrap();
    let stranger = SecretKey::generate().public_key();

    let ask_pinned_to = async |key| {
        let directory = sdk(&server).pin(bob.id().clone(), key);
        Client::new(&directory, alice.identity.clone()).send(bob.id(), "ask", &json!({})).await
    };
    assert!(ask_pinned_to(bob.identity.public_key()).await.unwrap().is_signed());
    assert!(matches!(ask_pinned_to(stranger).await, Err(Error::Unverified(_))));
    connection.close().await;

    let wary = sdk(&server).pin(alice.id().clone(), stranger);
    let wary = beam_client::Account::new(&wary, account(&bob).api_key().clone());
    client(&alice).queue(bob.id(), "from-alice", &json!({})).await.unwrap();
    client(&bob).queue(bob.id(), "from-bob", &json!({})).await.unwrap();
    let inbox = wary.inbox(Duration::ZERO, 10).await.unwrap();
    assert_eq!(inbox.iter().map(Intent::name).collect::<Vec<_>>(), ["from-bob"]);
}
