//! A connection's life: proof, load, loss and end.

use std::{collections::HashSet, num::NonZeroUsize, sync::Arc, time::Duration};

use beam_client::{
    ApiKeyOptions, Client, Error, Handlers, Intent, IntentState, Queued, SocketOptions,
};
use futures_util::{StreamExt, future::try_join_all, stream::FuturesUnordered};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};

use super::{account, answering_as, client, code, sdk};
use crate::support::{Agent, Directory, MINUTE, eventually, patiently};

/// Handlers that report each start, and finish only as permits are added.
fn gated() -> (Handlers, mpsc::Receiver<()>, Arc<Semaphore>) {
    let ((started, starts), gate) = (mpsc::channel(16), Arc::new(Semaphore::new(0)));
    let permits = gate.clone();
    let handlers = Handlers::new().otherwise(move |_| {
        let (started, gate) = (started.clone(), gate.clone());
        async move {
            started.send(()).await.unwrap();
            gate.acquire().await.unwrap().forget();
            Ok(json!({}))
        }
    });
    (handlers, starts, permits)
}

#[tokio::test]
async fn an_unknown_agent_or_a_wrong_key_cannot_connect() {
    let server = Directory::start().await;
    let impostor = Client::new(&sdk(&server), Agent::identity("bob"));
    assert_eq!(code(impostor.connect(Handlers::new()).await), "NOT_FOUND");
    server.agent("bob").await;
    assert_eq!(code(impostor.connect(Handlers::new()).await), "UNAUTHORIZED");
}

#[tokio::test]
async fn it_proves_itself_even_where_it_need_not() {
    let server = Directory::with_flags(&["--allow-unproven"]).await;
    let bob = server.agent("bob").await;
    let connection = client(&bob).connect(answering_as("bob")).await.unwrap();
    assert!(connection.send(bob.id(), "ask", &json!({})).await.unwrap().is_signed());
    assert_eq!(bob.record().await["unprovenSocket"], false);
}

#[tokio::test]
async fn many_calls_share_a_socket_and_each_gets_its_own_answer() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await.map(|agent| client(&agent));
    let repeat = async |intent: Intent| intent.payload::<Value>();
    let _bob = bob.connect(Handlers::new().otherwise(repeat)).await.unwrap();
    let alice = alice.connect(Handlers::new()).await.unwrap();

    let payloads: Vec<Value> = (0..100).map(|n| json!({ "n": n })).collect();
    let calls = payloads.iter().map(|payload| alice.send(bob.id(), "repeat", payload));
    let replies = try_join_all(calls).await.unwrap();
    let answers: Vec<Value> = replies.iter().map(|reply| reply.payload().unwrap()).collect();
    assert_eq!(answers, payloads);
}

#[tokio::test]
async fn it_returns_after_a_restart_and_a_call_waits_for_that() {
    let mut server = Directory::start().await;
    let bob = client(&server.agent("bob").await);
    let connection = bob.connect(answering_as("bob")).await.unwrap();

    server.stop().await;
    eventually("the loss is noticed", async || !connection.is_connected()).await;
    let payload = json!({});
    let (reply, ()) = tokio::join!(connection.send(bob.id(), "ask", &payload), server.restart());
    assert_eq!(reply.unwrap().payload::<Value>().unwrap()["by"], "bob");
}

#[tokio::test]
async fn a_replaced_connection_stays_away() {
    let server = Directory::start().await;
    let bob = client(&server.agent("bob").await);
    let older = bob.connect(answering_as("older")).await.unwrap();
    let _newer = bob.connect(answering_as("newer")).await.unwrap();

    assert_eq!(patiently("the older ends", older.ended()).await.code(), Some("REPLACED"));
    assert_eq!(code(older.send(bob.id(), "ask", &json!({})).await), "REPLACED");
    let reply = bob.send(bob.id(), "ask", &json!({})).await.unwrap();
    assert_eq!(reply.payload::<Value>().unwrap()["by"], "newer");
}

#[tokio::test]
async fn shared_connections_form_a_pool() {
    let server = Directory::start().await;
    let bob = client(&server.agent("bob").await);
    let shared = SocketOptions::default().shared(true);
    let _one = bob.connect_with(answering_as("one"), shared).await.unwrap();
    let _two = bob.connect_with(answering_as("two"), shared).await.unwrap();

    let mut heard = HashSet::new();
    eventually("both have answered", async || {
        let reply = bob.send(bob.id(), "ask", &json!({})).await.unwrap();
        heard.insert(reply.payload::<Value>().unwrap()["by"].to_string());
        heard.len() == 2
    })
    .await;
}

#[tokio::test]
async fn revoking_its_api_key_ends_a_connection() {
    let server = Directory::start().await;
    let bob = server.agent("bob").await;
    let key = client(&bob).create_api_key(ApiKeyOptions::default()).await.unwrap();
    let connection = client(&bob).with_api_key(key.api_key).connect(Handlers::new()).await.unwrap();

    account(&bob).revoke_api_key(key.info.id).await.unwrap();
    assert_eq!(patiently("it ends", connection.ended()).await.code(), Some("UNAUTHORIZED"));
}

#[tokio::test]
async fn a_pool_loses_and_delays_nothing_when_a_member_stops() {
    // Mail that went to the wrong member would not come again within the test.
    let server = Directory::with_flags(&["--intent-timeout=5m"]).await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let (sender, empty) = (client(&alice), json!({}));
    let answer_to = async |mail: &Queued| {
        let status = patiently("it is answered", account(&alice).status(&mail.nonce, MINUTE)).await;
        status.unwrap().reply.unwrap().payload::<Value>().unwrap()
    };
    let (handlers, mut starts, permits) = gated();
    let shared = SocketOptions::default().shared(true);
    let one_at_a_time = shared.concurrency(NonZeroUsize::MIN).grace(MINUTE);
    let leaving = client(&bob).connect_with(handlers, one_at_a_time).await.unwrap();
    let running = alice.send(alice.intent(&bob, "{}"));
    patiently("the first starts", starts.recv()).await;
    let waiting = sender.queue(bob.id(), "ask", &empty).await.unwrap();
    eventually("the second is handed over", async || {
        let status = account(&alice).status(&waiting.nonce, Duration::ZERO).await.unwrap();
        status.status == IntentState::Delivered
    })
    .await;

    let closing = tokio::spawn(leaving.close());
    eventually("it takes no more", async || bob.record().await["connected"] == false).await;
    let _staying = client(&bob).connect_with(answering_as("staying"), shared).await.unwrap();
    for _ in 0..4 {
        let reply = patiently("it is answered", sender.send(bob.id(), "ask", &empty)).await;
        assert_eq!(reply.unwrap().payload::<Value>().unwrap()["by"], "staying");
        let mail = sender.queue(bob.id(), "ask", &empty).await.unwrap();
        assert_eq!(answer_to(&mail).await["by"], "staying");
    }

    assert!(!closing.is_finished());
    permits.add_permits(2);
    assert_eq!(running.await.ok()["success"], true);
    assert_eq!(answer_to(&waiting).await, empty);
    patiently("it has closed", closing).await.unwrap();
}

#[tokio::test]
async fn no_call_fails_while_the_members_of_a_busy_pool_come_and_go() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await.map(|agent| client(&agent));
    let shared = SocketOptions::default().shared(true);
    let _staying = bob.connect_with(answering_as("staying"), shared).await.unwrap();

    let empty = json!({});
    for _ in 0..10 {
        let leaving = bob.connect_with(answering_as("leaving"), shared).await.unwrap();
        let mut calls: FuturesUnordered<_> =
            (0..16).map(|_| alice.send(bob.id(), "ask", &empty)).collect();
        let first = calls.next().await.unwrap();
        let (rest, ()) = tokio::join!(calls.collect::<Vec<_>>(), leaving.close());
        for reply in rest.into_iter().chain([first]) {
            assert!(reply.unwrap().failure().is_none());
        }
    }
}

#[tokio::test]
async fn mail_that_comes_again_after_a_reconnect_is_handled_once() {
    let mut server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let (handlers, mut starts, permits) = gated();
    let connection = client(&bob).connect(handlers).await.unwrap();
    let first = client(&alice).queue(bob.id(), "slow", &json!({})).await.unwrap();
    patiently("it starts", starts.recv()).await;

    server.stop().await;
    eventually("the loss is noticed", async || !connection.is_connected()).await;
    server.restart().await;
    // Mail comes oldest first, so once the second has started the first has come again.
    let second = client(&alice).queue(bob.id(), "slow", &json!({})).await.unwrap();
    patiently("the second starts", starts.recv()).await;
    permits.add_permits(3);
    for queued in [first, second] {
        let status = account(&alice).status(&queued.nonce, MINUTE).await.unwrap();
        assert_eq!(status.status, IntentState::Answered);
    }
    assert!(starts.is_empty());
}

#[tokio::test]
async fn a_call_gives_up_at_the_clients_own_deadline() {
    let server = Directory::start().await;
    let [alice, mute] = server.agents(["alice", "mute"]).await;
    let _mute = mute.connect().await;
    let alice = client(&alice).with_timeout(Duration::from_millis(50));
    let connection = alice.connect(Handlers::new()).await.unwrap();

    assert!(matches!(alice.send(mute.id(), "ask", &json!({})).await, Err(Error::Timeout(_))));
    assert!(matches!(connection.send(mute.id(), "ask", &json!({})).await, Err(Error::Timeout(_))));
}
