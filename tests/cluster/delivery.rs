//! What crosses nodes while all is well.

use serde_json::json;

use super::{Pair, seen};
use crate::support::{Directory, MINUTE, Nats, eventually};

#[tokio::test]
async fn a_live_intent_and_its_result_cross_nodes_once() {
    let pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    let mut socket = bob.connect().await;
    seen(&pair.east, &bob, true).await;

    let intent = alice.intent(&bob, r#"{"price":1.0}"#);
    let reply = alice.send(&intent);
    assert!(socket.next_text().await.contains(r#"{"price":1.0}"#));
    alice.send(&intent).await.refused(409, "IN_PROGRESS");
    let result = bob.result(&intent.nonce, json!({ "sold": true }));
    socket.send_result(&result).await;
    assert_eq!(reply.await.text, result);

    for node in [&pair.east, &pair.west] {
        assert_eq!(node.send(&intent).await.text, result);
        assert_eq!(node.get("/stats").await.ok()["connectedAgents"], 1);
        assert_eq!(
            node.get("/agents/search?online=true").await.ok()["agents"][0]["beamId"],
            json!(bob.id())
        );
    }
    socket.assert_quiet().await;
}

#[tokio::test]
async fn any_node_takes_the_result_of_a_polled_intent() {
    let pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    bob.get(&bob.path("/inbox")).await.ok();
    // Reports keep their order, so once this socket shows, the poll has been reported too.
    let carol = pair.west.agent("carol").await;
    let _socket = carol.connect().await;
    seen(&pair.east, &carol, true).await;

    let intent = alice.intent(&bob, "{}");
    let reply = alice.send(&intent);
    let inbox = bob.get(&bob.path("/inbox?wait=30")).await.ok();
    assert_eq!(inbox["intents"][0]["frame"]["nonce"], intent.nonce);
    bob.at(&pair.east).post(&intent.path("/result"), bob.result(&intent.nonce, "{}")).await.ok();
    assert_eq!(reply.await.ok()["success"], true);
}

#[tokio::test]
async fn mail_wakes_the_recipients_node_and_its_result_comes_back() {
    let pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    let (mut sender, mut recipient) = (alice.connect().await, bob.connect().await);
    seen(&pair.west, &alice, true).await;

    let intent = alice.intent(&bob, "{}");
    alice.queue(&intent).await.expect(202);
    let status = alice.get(&intent.path("?wait=40"));
    recipient.answer_next(&bob, json!({ "n": 1 })).await;
    assert_eq!(sender.next_of("result").await["frame"]["payload"]["n"], 1);
    assert_eq!(status.await.ok()["status"], "answered");
}

#[tokio::test]
async fn a_socket_replaces_one_on_another_node() {
    let pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    let mut old = bob.connect().await;
    let mut new = bob.at(&pair.east).connect().await;
    assert_eq!(old.next_of("error").await["errorCode"], "REPLACED");
    assert_eq!(old.closed().await, Some(4000));

    let reply = alice.at(&pair.west).send(alice.intent(&bob, "{}"));
    new.answer_next(&bob, "{}").await;
    reply.await.ok();
}

#[tokio::test]
async fn a_pool_shares_the_work_across_nodes() {
    let pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    let mut far = bob.connect_with("&shared=1").await;
    seen(&pair.east, &bob, true).await;
    let mut near = bob.at(&pair.east).connect_with("&shared=1").await;

    let mut shares = [0, 0];
    for _ in 0..40 {
        let intent = alice.intent(&bob, "{}");
        let reply = alice.send(&intent);
        let taker =
            tokio::select! { _ = near.next_of("intent") => 0, _ = far.next_of("intent") => 1 };
        shares[taker] += 1;
        near.send_result(bob.result(&intent.nonce, "{}")).await;
        reply.await.ok();
    }
    assert!(shares.iter().all(|&share| share > 0), "{shares:?}");
    near.assert_quiet().await;
    far.assert_quiet().await;
}

#[tokio::test]
async fn revocations_and_rules_reach_the_other_node() {
    let pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    alice.queue(alice.intent(&bob, "{}")).await.expect(202);
    let rule = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": alice.id(), "effect": "deny" });
    bob.post("/acl", rule).await.expect(201);
    eventually("the rule holds in the east", async || {
        alice.queue(alice.intent(&bob, "{}")).await.status == 403
    })
    .await;

    let mut socket = alice.connect().await;
    alice.at(&pair.west).with_new_key(json!({ "revokeOthers": true })).await;
    assert_eq!(socket.closed().await, Some(4001));
    alice.get(&alice.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn a_job_runs_once_per_period_for_the_whole_cluster() {
    /// Each run of this job is one `DELETE` on its table, and each claim one `INSERT`.
    const OBSERVE: &str = "
        DELETE FROM jobs;
        CREATE TABLE observed (what text);
        CREATE FUNCTION observe() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO observed VALUES (TG_NAME); RETURN NEW; END';
        CREATE TRIGGER run AFTER DELETE ON delegations EXECUTE FUNCTION observe();
        CREATE TRIGGER claim BEFORE INSERT ON jobs FOR EACH ROW
            WHEN (NEW.name = 'forget_expired_delegations') EXECUTE FUNCTION observe()";
    let nats = Nats::start().await;
    let mut first = Directory::with_flags(&[&nats.flag()]).await;
    first.stop().await;
    sqlx::raw_sql(OBSERVE).execute(&mut first.database.connect().await).await.unwrap();
    first.restart().await;
    let _others = [first.second_node(&[]).await.unwrap(), first.second_node(&[]).await.unwrap()];
    let claims =
        async || first.database.number("SELECT count(*) FROM observed WHERE what = 'claim'").await;
    let runs =
        async || first.database.number("SELECT count(*) FROM observed WHERE what = 'run'").await;

    eventually("every node has tried the first period", async || claims().await == 3).await;
    first.clock.advance(10 * MINUTE);
    // A node tries the next period only once it has finished with the first.
    eventually("every node has tried the second", async || claims().await == 6).await;
    eventually("the second has been run", async || runs().await >= 2).await;
    assert_eq!(runs().await, 2);
}

#[tokio::test]
async fn nats_takes_a_login_from_the_url() {
    let nats = Nats::with_login("beam", "s3cret/word").await;
    let east =
        Directory::with_flags(&[&format!("--nats-url=nats://beam:s3cret%2Fword@{}", nats.address)])
            .await;
    let west = east.second_node(&[]).await.unwrap();
    let bob = west.agent("bob").await;
    let _socket = bob.connect().await;
    seen(&east, &bob, true).await;
}
