//! API keys: how they are shown, made and kept.

use reqwest::Method;
use serde_json::json;

use crate::support::{Caller, Directory};

#[tokio::test]
async fn a_key_counts_in_a_header_the_query_or_the_path() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let (path, key) = (alice.path("/api-keys"), alice.api_key());

    for (name, value) in [("x-api-key", key), ("authorization", &format!("bearer {key}"))] {
        Caller::dispatch(directory.request(Method::GET, &path).header(name, value)).await.ok();
    }
    directory.get(&format!("{path}?apiKey={key}")).await.ok();
    directory.get(&format!("/k/{key}{path}")).await.ok();
    // Search refuses parameters that it does not know, and must not count the key among them.
    directory.get(&format!("/agents/search?apiKey={key}")).await.ok();
}

#[tokio::test]
async fn a_key_that_is_almost_right_is_wrong() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (alices_name, _) = alice.api_key().split_once('.').unwrap();
    let (_, bobs_secret) = bob.api_key().split_once('.').unwrap();

    for key in [&format!("{alices_name}.{bobs_secret}"), alices_name, "bk_.", "nonsense"] {
        directory.with_key(key).get(&alice.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
    }
}

#[tokio::test]
async fn older_keys_last_until_a_new_one_revokes_them() {
    let directory = Directory::start().await;
    let first = directory.agent("alice").await;
    let keys = first.path("/api-keys");

    let second = first.with_new_key(json!({})).await;
    assert_eq!(first.get(&keys).await.ok()["apiKeys"].as_array().unwrap().len(), 2);

    let third = first.with_new_key(json!({ "revokeOthers": true })).await;
    first.get(&keys).await.refused(401, "UNAUTHORIZED");
    second.get(&keys).await.refused(401, "UNAUTHORIZED");
    assert_eq!(third.get(&keys).await.ok()["apiKeys"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_key_of_scope_run_can_beat_but_not_delete() {
    let directory = Directory::start().await;
    let runner = directory.agent("alice").await.with_new_key(json!({ "scope": "run" })).await;
    assert_eq!(runner.post(&runner.path("/heartbeat"), "").await.ok()["counted"], true);
    runner.delete(&runner.path("")).await.refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn an_api_key_cannot_make_another() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let unsigned = json!({ "action": "api-keys.create", "beamId": alice.id() });
    alice.post(&alice.path("/api-keys"), unsigned).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn the_database_holds_no_key() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let session = alice.with_session(json!({})).await;
    let everything: String =
        sqlx::query_scalar("SELECT schema_to_xml('public', true, false, '')::text")
            .fetch_one(&mut directory.database.connect().await)
            .await
            .unwrap();
    assert!(everything.contains(alice.id().as_str()));
    for holder in [alice, session] {
        assert!(!everything.contains(holder.api_key().rsplit_once('.').unwrap().1));
    }
}
