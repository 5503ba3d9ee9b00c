//! Receiving without a socket, by polling.

use serde_json::{Value, json};

use super::{mail, reaches};
use crate::support::{Agent, Directory, MINUTE, eventually};

async fn poll(agent: &Agent, query: &str) -> Vec<Value> {
    let mut inbox = agent.get(&agent.path(&format!("/inbox?{query}"))).await.ok();
    let deliveries = inbox["intents"].as_array_mut().unwrap();
    deliveries.iter_mut().map(|delivery| delivery["frame"].take()).collect()
}

async fn poll_nonces(agent: &Agent, query: &str) -> Vec<Value> {
    poll(agent, query).await.iter().map(|frame| frame["nonce"].clone()).collect()
}

#[tokio::test]
async fn a_poll_hides_mail_for_a_minute_and_a_result_for_good() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (first, second) = (mail(&alice, &bob).await, mail(&alice, &bob).await);

    assert_eq!(poll_nonces(&bob, "limit=1").await, [first.nonce.as_str()]);
    assert_eq!(poll_nonces(&bob, "").await, [second.nonce.as_str()]);
    assert!(poll(&bob, "").await.is_empty());

    bob.post(&first.path("/result"), bob.result(&first.nonce, json!({ "n": 1 }))).await.ok();
    assert_eq!(reaches("answered", &first, &alice).await["result"]["payload"]["n"], 1);
    directory.clock.advance(MINUTE + MINUTE / 60);
    assert_eq!(poll_nonces(&bob, "").await, [second.nonce]);
}

#[tokio::test]
async fn the_first_result_stands() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (intent, other) = (mail(&alice, &bob).await, mail(&alice, &bob).await);
    let answer = |nonce, n| bob.post(&intent.path("/result"), bob.result(nonce, json!({ "n": n })));

    answer(&other.nonce, 0).await.refused(400, "INVALID_RESULT");
    answer(&intent.nonce, 1).await.ok();
    answer(&intent.nonce, 2).await.refused(409, "ALREADY_FINISHED");
    assert_eq!(reaches("answered", &intent, &alice).await["result"]["payload"]["n"], 1);
}

#[tokio::test]
async fn a_waiting_poll_is_woken_by_mail_and_can_ask_for_params() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (frames, _) = tokio::join!(poll(&bob, "wait=30&form=params"), mail(&alice, &bob));
    assert_eq!((frames[0].get("params"), frames[0].get("payload")), (Some(&json!({})), None));
}

#[tokio::test]
async fn an_agent_that_polls_is_reachable_live_until_it_stops() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    assert!(poll(&bob, "wait=1").await.is_empty());

    let intent = alice.intent(&bob, json!({}));
    let reply = alice.send(&intent);
    assert_eq!(poll_nonces(&bob, "wait=30").await, [intent.nonce.as_str()]);
    bob.post(&intent.path("/result"), bob.result(&intent.nonce, "{}")).await.ok();
    reply.await.ok();

    directory.clock.advance(MINUTE);
    let offline = async || alice.send(alice.intent(&bob, json!({}))).await.status == 503;
    eventually("bob is offline", offline).await;
}

#[tokio::test]
async fn a_bad_parameter_is_refused() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    for query in ["wait=-1", "wait=NaN", "wait=soon", "limit=0", "form=xml"] {
        bob.get(&bob.path(&format!("/inbox?{query}"))).await.refused(400, "INVALID_REQUEST");
    }
}
