//! One budget of memory for the node, with a share for each caller.

use futures_util::{SinkExt, future::select_all};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{
    Message,
    protocol::frame::{
        Frame,
        coding::{Data, OpCode},
    },
};

use super::{RawRequest, bulk, padded};
use crate::support::{BEHIND_PROXY, Caller, Directory, eventually};

/// An agent then has about 3 MB, and an address about 7.
pub const SMALL_NODE: [&str; 2] = ["--max-memory=64MiB", BEHIND_PROXY];

pub async fn small_node() -> Directory {
    Directory::with_flags(&SMALL_NODE).await
}

/// Asks for `path` without reading the replies, until that is refused. Returns those that are held.
pub async fn ask_until_refused(caller: &Caller, path: &str) -> Vec<RawRequest> {
    let mut unread = Vec::new();
    loop {
        let mut request = RawRequest::begin(caller, &format!("GET {path}"), 0, "").await;
        match request.status().await {
            200 => unread.push(request),
            status => break assert_eq!(status, 429),
        }
        assert!(unread.len() < 10, "the replies pile up");
    }
    unread
}

/// Every item of a list, and how many pages it came in.
async fn walk(caller: &Caller, path: &str, name: &str) -> (Vec<Value>, usize) {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    for pages in 1.. {
        let reply = caller.get(&format!("{path}?limit=100&cursor={cursor}")).await;
        assert!(reply.text.len() < 1_200_000);
        let page = reply.ok();
        items.extend(page[name].as_array().unwrap().iter().cloned());
        let Some(next) = page["nextCursor"].as_str() else { return (items, pages) };
        cursor = next.to_owned();
    }
    unreachable!()
}

#[tokio::test]
async fn unread_listings_use_up_only_their_own_agents_share() {
    let directory = small_node().await;
    let [hog, neighbour] = directory.agents(["hog", "neighbour"]).await;
    for _ in 0..9 {
        hog.mail(&hog, bulk(250_000)).await;
    }
    let (listed, pages) = walk(&hog, &hog.path("/mail"), "mail").await;
    assert_eq!((listed.len(), pages), (9, 3));

    let unread = ask_until_refused(&hog, &hog.path("/mail?limit=100")).await;
    assert!(!unread.is_empty());
    neighbour.send(neighbour.echo(bulk(250_000))).await.ok();

    drop(unread);
    eventually("its share is free", async || hog.get(&hog.path("/mail")).await.status == 200).await;
    let fetched = hog.get(&hog.path("/inbox?limit=100")).await.ok();
    assert_eq!(fetched["intents"].as_array().unwrap().len(), 5);
}

#[tokio::test]
async fn unread_searches_without_a_key_leave_room_for_agents_and_for_other_addresses() {
    let directory = small_node().await;
    let alice = directory.agent("alice").await;
    for number in 0..70 {
        let description = "\u{1f600}".repeat(4000);
        directory
            .agent_with(&format!("wordy{number}"), json!({ "description": description }))
            .await;
    }
    let (found, pages) = walk(&directory, "/agents/search", "agents").await;
    assert_eq!((found.len(), pages), (71, 2));

    let _unread = ask_until_refused(&directory, "/agents/search?limit=100").await;
    alice.send(alice.echo(bulk(100_000))).await.ok();
    directory.at_address(2).get("/agents/search?limit=100").await.ok();
}

#[tokio::test]
async fn unfinished_uploads_are_refused_past_their_share_and_told_to_close() {
    let directory = small_node().await;
    let mut uploads = Vec::new();
    for _ in 0..8 {
        let most = " ".repeat(200_000);
        uploads.push(RawRequest::begin(&directory, "POST /intents", 250_000, &most).await);
    }
    let (head, ..) = select_all(uploads.iter_mut().map(|upload| Box::pin(upload.head()))).await;
    assert!(head.starts_with("HTTP/1.1 429") && head.contains("connection: close"), "{head}");
    directory.at_address(2).agent("bystander").await;
}

#[tokio::test]
async fn a_body_of_brackets_is_charged_for_what_it_would_become() {
    let directory = small_node().await;
    let alice = directory.agent("alice").await;
    let brackets = json!({ "maps": vec![json!({ "a": 1 }); 10_000] });
    alice.send(alice.echo(&brackets)).await.refused(429, "RATE_LIMITED");
    alice.send(alice.echo(json!({ "text": brackets.to_string() }))).await.ok();
}

#[tokio::test]
async fn padding_counts_towards_the_recipients_outbox() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    bob.get(&bob.path("/inbox")).await.ok();
    let mut socket = alice.connect().await;
    for _ in 0..40 {
        socket.send_intent(padded(&alice, &bob, bulk(250_000))).await;
    }
    assert_eq!(socket.next_of("error").await["errorCode"], "RECIPIENT_BUSY");
}

#[tokio::test]
async fn an_idle_socket_gives_back_the_buffers_of_its_largest_message() {
    let directory = small_node().await;
    let alice = directory.agent("alice").await;
    // If they kept them, the sixth would be past her share.
    let mut sockets = Vec::new();
    for _ in 0..12 {
        let mut socket = alice.connect_with("&shared=1").await;
        socket.send_intent(alice.echo(bulk(250_000))).await;
        assert_eq!(socket.next_of("result").await["frame"]["success"], true);
        sockets.push(socket);
    }
    for socket in &mut sockets {
        socket.assert_quiet().await;
    }
}

#[tokio::test]
async fn a_message_in_fragments_survives_a_pause_and_unfinished_ones_are_charged() {
    let directory = small_node().await;
    let alice = directory.agent("alice").await;
    let text = json!({ "type": "ping", "bulk": "x".repeat(250_000) }).to_string();
    let (start, end) = text.split_at(text.len() - 10);
    let fragment = |text: &str, kind, last| {
        Message::Frame(Frame::message(text.to_owned(), OpCode::Data(kind), last))
    };

    let mut sockets = Vec::new();
    for _ in 0..10 {
        sockets.push(alice.connect_with("&shared=1").await);
    }
    let (patient, others) = sockets.split_first_mut().unwrap();
    patient.stream.send(fragment(start, Data::Text, false)).await.unwrap();
    alice.send(alice.echo("{}")).await.ok();
    patient.stream.send(fragment(end, Data::Continue, true)).await.unwrap();
    patient.next_of("pong").await;

    for socket in &mut *others {
        socket.stream.send(fragment(start, Data::Text, false)).await.unwrap();
    }
    let (code, ..) = select_all(others.iter_mut().map(|socket| Box::pin(socket.closed()))).await;
    assert_eq!(code, Some(1013));
}

#[tokio::test]
async fn a_refusal_before_the_body_closes_the_connection_and_still_arrives() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let (line, body) = (format!("PUT {}", alice.path("/knowledge")), " ".repeat(4_000_000));
    let head = RawRequest::begin(&directory, &line, body.len(), &body).await.head().await;
    assert!(head.starts_with("HTTP/1.1 401") && head.contains("connection: close"), "{head}");

    let head = RawRequest::begin(&alice, "POST /intents", 2, "{}").await.head().await;
    assert!(head.starts_with("HTTP/1.1 400") && !head.contains("connection: close"), "{head}");
}

#[tokio::test]
async fn the_rate_of_publications_is_charged_before_the_body_is_read() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let line = format!("PUT {}", alice.path("/knowledge"));
    let mut bodiless = Vec::new();
    for _ in 0..120 {
        bodiless.push(RawRequest::begin(&alice, &line, 1000, "").await);
    }
    let (status, ..) = select_all(bodiless.iter_mut().map(|put| Box::pin(put.status()))).await;
    assert_eq!(status, 429);
}

#[tokio::test]
async fn senders_that_have_used_up_a_share_can_still_be_answered() {
    let directory = small_node().await;
    let alice = directory.agent("alice").await;
    let mut socket = alice.connect_with("&maxFrame=100000").await;
    let mut nonces = Vec::new();
    let refused = loop {
        let reply = alice.send(alice.intent(&alice, bulk(20_000)));
        tokio::select! {
            refused = reply => break refused,
            delivery = socket.next_of("intent") => nonces.push(delivery["frame"]["nonce"].clone()),
        }
    };
    refused.refused(429, "RATE_LIMITED");

    let nonce = nonces[0].as_str().unwrap();
    alice.post(&format!("/intents/{nonce}/result"), alice.result(nonce, bulk(40_000))).await.ok();
}

#[tokio::test]
async fn large_heads_are_charged_to_the_agent_behind_a_proxy() {
    let directory = small_node().await;
    let [hog, neighbour] = directory.agents(["hog", "neighbour"]).await;
    let line = format!("GET {}{}", hog.path("/inbox?wait=50"), "&".repeat(60_000));
    let mut polls = Vec::new();
    for _ in 0..30 {
        polls.push(RawRequest::begin(&hog, &line, 0, "").await);
    }
    let (status, ..) = select_all(polls.iter_mut().map(|poll| Box::pin(poll.status()))).await;
    assert_eq!(status, 429);
    neighbour.send(neighbour.echo(bulk(100_000))).await.ok();
}
