//! A `traceparent` goes from every door, by every route, to the recipient and into the log.

use std::time::Duration;

use beam_client::{Client, Scope};
use futures_util::future::BoxFuture;
use reqwest::Method;
use serde_json::{Value, json};

use super::listed;
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Caller, Directory, Nats, Reply, each, eventually},
};

const TRACE: &str = "00-5e0c63257de34c92bf9efcd03927272e-1d2f6a3b9c4e5f70-01";

fn post(
    caller: &Caller,
    path: &str,
    trace: &str,
    body: impl ToString,
) -> BoxFuture<'static, Reply> {
    let request = caller.request(Method::POST, path).header("traceparent", trace);
    let request = request.header("accept", "application/json, text/event-stream");
    Caller::dispatch(request.header("content-type", "application/json").body(body.to_string()))
}

#[tokio::test]
async fn it_reaches_a_socket_on_another_node_and_a_malformed_one_is_ignored() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    let (alice, bob) = (east.agent("alice").await, west.agent("bob").await);
    let (mut sender, mut socket) = (alice.connect().await, bob.connect().await);
    eventually("the other node knows", async || bob.at(&east).record().await["connected"] == true)
        .await;

    for (given, passed_on) in [(TRACE, json!(TRACE)), ("00-\"-01", Value::Null)] {
        let reply = post(&alice, "/intents/send", given, alice.intent(&bob, "{}"));
        assert_eq!(socket.answer_next(&bob, "{}").await["traceparent"], passed_on);
        reply.await.ok();
        let frame = alice.intent(&bob, "{}");
        sender
            .send(format!(r#"{{"type":"intent","frame":{frame},"traceparent":{}}}"#, json!(given)))
            .await;
        assert_eq!(socket.answer_next(&bob, "{}").await["traceparent"], passed_on);
        sender.next_of("result").await;
    }
    let entries = listed(&east.operator(), "/admin/intents", 4).await;
    assert_eq!(each(&entries, "traceparent"), json!([null, null, TRACE, TRACE]));
}

#[tokio::test]
async fn it_waits_with_mail_from_any_door_for_a_poll_or_a_webhook() {
    let mut directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let sdk = beam_client::Directory::new(&directory.url("")).unwrap();
    let mut draft = alice.draft(bob.id(), "{}");
    draft.traceparent = TRACE.parse().ok();
    let client = Client::new(&sdk, alice.identity.clone());
    assert_eq!(client.send_draft(&draft).await.unwrap_err().code(), Some("OFFLINE"));
    client.queue_draft(&draft).await.unwrap();

    // Both doors try it live first, and that is no refusal to list.
    let arguments = json!({ "to": bob.id(), "payload": {} });
    let params =
        json!({ "name": "send_intent", "arguments": arguments, "_meta": { "traceparent": TRACE } });
    post(
        &alice,
        "/mcp",
        "",
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }),
    )
    .await
    .ok();
    let message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": "Hi" }] });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": { "message": message } });
    post(&alice, &bob.path("/a2a?A2A-Version=1.0"), TRACE, call).await.ok();
    let entries = listed(&directory.operator(), "/admin/intents", 4).await;
    assert_eq!(each(&entries, "traceparent"), json!([TRACE; 4].as_slice()));

    directory.restart().await;
    let mut receiver = Receiver::start().await;
    receiver.serve(&bob).await;
    let posted = receiver.next().await;
    assert_eq!(posted.header("traceparent"), TRACE);
    assert_eq!(posted.body.parse::<Value>().unwrap()["traceparent"], TRACE);

    post(&bob, "/intents", TRACE, bob.intent(&alice, "{}")).await.expect(202);
    let sdk = beam_client::Directory::new(&directory.url("")).unwrap();
    let own = Client::new(&sdk, alice.identity.clone()).account(Scope::Run).await.unwrap();
    assert_eq!(own.inbox(Duration::ZERO, 1).await.unwrap()[0].traceparent(), draft.traceparent);
}
