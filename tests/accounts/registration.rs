//! Registration under races and limits, and what survives a deletion.

use futures_util::future::join_all;
use serde_json::json;

use super::{add_rule, apply, delegate, each, register_again};
use crate::support::{Agent, Directory, Reply, eventually};

fn sorted_statuses(replies: &[Reply]) -> Vec<u16> {
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    statuses
}

#[tokio::test]
async fn a_null_or_a_reordered_list_is_no_change_to_a_registration() {
    let directory = Directory::start().await;
    let profile = json!({ "capabilities": ["book", "pay"], "description": "Books trains" });
    let alice = directory.agent_with("alice", profile).await;

    let restated = json!({ "capabilities": ["PAY", "book"], "description": null, "org": "acme" });
    let again = register_again(&directory, &alice, restated).await.ok();
    assert_eq!(again, alice.record().await);
    assert_eq!(again["description"], "Books trains");
}

#[tokio::test]
async fn one_of_many_racing_registrations_gets_the_id_and_its_key() {
    let directory = Directory::start().await;
    let rivals = join_all((0..8).map(|_| apply(&directory, "prize", json!({})))).await;
    assert_eq!(sorted_statuses(&rivals), [201, 409, 409, 409, 409, 409, 409, 409]);

    let body = Agent::registration(&Agent::identity("replica"), json!({}));
    let replicas = join_all((0..8).map(|_| directory.post("/agents/register", &body))).await;
    assert_eq!(sorted_statuses(&replicas), [200, 200, 200, 200, 200, 200, 200, 201]);
    assert_eq!(replicas.iter().filter(|reply| reply.json()["apiKey"].is_string()).count(), 1);
}

#[tokio::test]
async fn only_new_ids_count_against_the_rate() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut names = (0..5000).map(|number| format!("agent-{number}"));
    let refusal = loop {
        let reply = apply(&directory, &names.next().unwrap(), json!({})).await;
        if reply.status != 201 {
            break reply;
        }
    };
    refusal.refused(429, "RATE_LIMITED");
    assert!(refusal.header("retry-after").is_some());
    for _ in 0..5 {
        register_again(&directory, &alice, json!({})).await.ok();
    }
}

#[tokio::test]
async fn a_deleted_id_comes_back_for_its_key_with_only_its_rules() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    directory.verify_domain(&alice, "alice.example").await;
    add_rule(&alice, json!({ "allowedFrom": bob.id() })).await;
    delegate(&alice, &bob, "*").await;
    delegate(&bob, &alice, "*").await;

    alice.delete(&alice.path("")).await.expect(204);
    directory.get(&alice.path("")).await.refused(404, "NOT_FOUND");
    assert_eq!(bob.get(&bob.path("/delegations")).await.ok()["delegations"], json!([]));
    apply(&directory, "alice", json!({})).await.refused(409, "ID_TAKEN");

    // Still presenting its dead API key, as a client with a keyed URL does.
    let record = register_again(&alice, &alice, json!({})).await.expect(201);
    assert_eq!((record.get("apiKey"), &record["verified"]), (None, &json!(false)));
    alice.get(&alice.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
    let alice = alice.with_new_key(json!({})).await;
    let rules = alice.get(&format!("/acl/{}", alice.id())).await.ok();
    assert_eq!(each(&rules["rules"], "allowedFrom"), json!([bob.id()]));
}

#[tokio::test]
async fn deletion_does_not_lift_a_suspension() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.operator().post(&format!("/admin{}", alice.path("/suspend")), "").await.expect(204);
    alice.delete(&alice.path("")).await.expect(204);
    assert_eq!(register_again(&directory, &alice, json!({})).await.expect(201)["suspended"], true);
}

#[tokio::test]
async fn a_profile_change_in_flight_does_not_outlive_its_key() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut revoker = directory.database.connect().await;
    let revoke = "BEGIN; SELECT FROM agents FOR NO KEY UPDATE; DELETE FROM api_keys";
    sqlx::raw_sql(revoke).execute(&mut revoker).await.unwrap();

    let reply = alice.patch(&alice.path("/profile"), json!({ "description": "planted" }));
    eventually("the change waits", async || directory.database.waiting_for_locks().await > 0).await;
    sqlx::raw_sql("COMMIT").execute(&mut revoker).await.unwrap();

    reply.await.refused(401, "UNAUTHORIZED");
    assert_eq!(alice.record().await["description"], json!(null));
}
