//! A `check_inbox` that is cancelled, or never repeated, loses nothing.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    assistant::{Assistant, TYPESCRIPT},
    call, post, run, until_reachable_by,
};
use crate::support::{Agent, Caller, Directory, Intent, MINUTE, Nats, Reply, each, eventually};

/// A client from before the protocol of 2026, which sends back the session ID that it was given.
struct Client(String);

impl Client {
    async fn connect(node: &Caller) -> Self {
        let client = json!({ "name": "test", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        Self(Caller::dispatch(post(node, hello)).await.header("mcp-session-id").unwrap().to_owned())
    }

    /// Returns the nonces that it is shown.
    fn check_inbox(&self, agent: &Agent, wait: u32) -> impl Future<Output = Value> + use<> {
        let reply = self.send(agent, call("check_inbox", json!({ "wait": wait })));
        async { each(&reply.await.ok()["result"]["structuredContent"]["intents"], "nonce") }
    }

    async fn cancel(&self, agent: &Agent) {
        let (method, params) = ("notifications/cancelled", json!({ "requestId": 1 }));
        let cancel = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        self.send(agent, cancel).await.expect(202);
    }

    fn send(&self, agent: &Agent, message: Value) -> impl Future<Output = Reply> + use<> {
        Caller::dispatch(post(agent, message).header("mcp-session-id", &self.0))
    }
}

/// Returns once the intent is under way, with the wait for its result.
async fn send_live(sender: &Agent, to: &Agent) -> (Intent, impl Future<Output = Reply> + use<>) {
    let intent = sender.intent(to, json!({}));
    let reply = sender.post("/intents/send?timeout=600", &intent);
    eventually("it has set off", async || sender.get(&intent.path("")).await.status == 200).await;
    (intent, reply)
}

async fn next_nonces(agent: &Agent) -> Value {
    each(&run(agent, "check_inbox", json!({ "wait": 55 })).await["intents"], "nonce")
}

#[tokio::test]
async fn the_typescript_librarys_cancel_leaves_the_next_live_intent_for_the_next_check() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut assistant = Assistant::on(TYPESCRIPT, &bob);
    assistant.call_to_cancel("check_inbox", json!({ "wait": 55 })).await;
    until_reachable_by(&bob, json!("poll")).await;
    assistant.go_on().await;

    let (intent, reply) = send_live(&alice, &bob).await;
    let inbox = assistant.call("check_inbox", json!({ "wait": 30 })).await;
    assert_eq!(each(&inbox["intents"], "nonce"), json!([intent.nonce]));
    assistant.call("answer_intent", json!({ "nonce": intent.nonce, "payload": { "a": 1 } })).await;
    assert_eq!(reply.await.ok()["payload"]["a"], 1);
}

#[tokio::test]
async fn a_cancel_ends_its_check_at_another_node() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    let (bob, client) = (east.agent("bob").await, Client::connect(&west).await);
    let check = client.check_inbox(&bob, 55);
    until_reachable_by(&bob.at(&west), json!("poll")).await;

    client.cancel(&bob.at(&west)).await;
    assert_eq!(check.await, json!([]));
}

#[tokio::test]
async fn a_cancel_spares_the_same_request_id_of_another_client_or_agent() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (client, other) = (Client::connect(&directory).await, Client::connect(&directory).await);
    let check = client.check_inbox(&bob, 55);
    until_reachable_by(&bob, json!("poll")).await;

    other.cancel(&bob).await;
    client.cancel(&alice).await;
    let (intent, _reply) = send_live(&alice, &bob).await;
    assert_eq!(check.await, json!([intent.nonce]));
}

#[tokio::test]
async fn a_check_that_its_cancel_has_overtaken_takes_nothing() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (client, mail) = (Client::connect(&directory).await, alice.intent(&bob, json!({})));
    alice.queue(&mail).await.expect(202);

    client.cancel(&bob).await;
    assert_eq!(client.check_inbox(&bob, 55).await, json!([]));
    assert_eq!(alice.get(&mail.path("")).await.ok()["status"], "queued");
}

#[tokio::test]
async fn what_a_reply_took_goes_back_if_a_cancel_crosses_it_and_not_if_one_comes_later() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    run(&bob, "check_inbox", json!({})).await;
    let (live, _reply) = send_live(&alice, &bob).await;
    let mail = alice.intent(&bob, json!({}));
    alice.queue(&mail).await.expect(202);
    let both = json!([live.nonce, mail.nonce]);

    let crossed = Client::connect(&directory).await;
    assert_eq!(crossed.check_inbox(&bob, 0).await, both);
    crossed.cancel(&bob).await;
    let (late, mut shown) = (Client::connect(&directory).await, Vec::new());
    while shown.len() < 2 {
        shown.append(late.check_inbox(&bob, 55).await.as_array_mut().unwrap());
    }
    assert_eq!(Value::from(shown), both);

    directory.clock.advance(Duration::from_secs(6));
    late.cancel(&bob).await;
    assert_eq!(run(&bob, "check_inbox", json!({ "wait": 0.3 })).await["intents"], json!([]));
}

#[tokio::test]
async fn a_live_intent_waits_for_a_late_check_and_newer_ones_are_refused_as_offline() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    run(&bob, "check_inbox", json!({})).await;
    let (intent, reply) = send_live(&alice, &bob).await;

    for _ in 0..3 {
        directory.clock.advance(MINUTE);
        until_reachable_by(&bob, Value::Null).await;
    }
    alice.send(alice.intent(&bob, json!({}))).await.refused(503, "OFFLINE");
    assert_eq!(next_nonces(&bob).await, json!([intent.nonce]));
    run(&bob, "answer_intent", json!({ "nonce": intent.nonce, "payload": {} })).await;
    assert_eq!(reply.await.ok()["success"], true);
}

#[tokio::test]
async fn an_assistant_sends_mail_to_an_agent_that_polls_and_waits_for_the_answer() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    run(&bob, "check_inbox", json!({})).await;

    let answered = run(&alice, "send_intent", json!({ "to": bob.id(), "payload": {} }));
    let nonce = next_nonces(&bob).await[0].take();
    run(&bob, "answer_intent", json!({ "nonce": nonce, "payload": {} })).await;
    assert_eq!(answered.await["status"], "answered");

    let unseen =
        run(&alice, "send_intent", json!({ "to": bob.id(), "payload": {}, "wait": 0 })).await;
    directory.clock.advance(120 * MINUTE);
    assert_eq!(next_nonces(&bob).await, json!([unseen["nonce"]]));
}
