//! What a deletion ends, and what anyone can make of a deleted ID.

use serde_json::json;
use sqlx::postgres::PgListener;

use super::{apply, each, grant_acme, register_again};
use crate::support::{Agent, Directory, eventually, patiently};

async fn delete(agent: &Agent) {
    agent.delete(&agent.path("")).await.expect(204);
}

#[tokio::test]
async fn a_stranger_brings_back_nothing_but_the_id() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    grant_acme(&alice).await;
    directory.send(alice.echo("{}")).await.ok();
    eventually("she has earned trust", async || alice.record().await["trustScore"] != 0.1).await;
    delete(&alice).await;

    let forged = json!({ "displayName": "Pay here", "website": "https://evil.test", "visibility": "public" });
    for status in [201, 200] {
        let record = register_again(&directory, &alice, forged.clone()).await.expect(status);
        let shown = ["displayName", "website", "visibility", "trustScore"].map(|f| &record[f]);
        assert_eq!(json!(shown), json!(["alice", null, "unlisted", 0.1]));
        assert!(record["unconfirmed"].as_str().unwrap().contains("API key"));
    }
    assert_eq!(directory.get(&alice.path("/trust")).await.ok()["signatures"]["succeeded"], 0);
    assert_eq!(directory.get("/agents/search?q=alice").await.ok()["agents"], json!([]));
    assert_eq!(directory.get("/orgs/acme").await.ok()["members"], 0);
    let latest = &directory.operator().get("/admin/audit").await.ok()["entries"][0];
    assert_eq!([&latest["action"], &latest["actor"]], ["agent.return", "anonymous"]);
}

#[tokio::test]
async fn the_owner_confirms_a_return_with_a_new_api_key() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    grant_acme(&alice).await;
    delete(&alice).await;
    let profile = json!({ "description": "Books trains" });
    register_again(&directory, &alice, json!({})).await.expect(201);
    let with_ended_key = register_again(&alice, &alice, profile.clone()).await.ok();
    assert!(with_ended_key["unconfirmed"].is_string());

    let alice = alice.with_new_key(json!({ "scope": "run" })).await;
    let record = register_again(&alice, &alice, profile).await.ok();
    assert_eq!((record.get("unconfirmed"), &record["description"]), (None, &json!("Books trains")));
    let found = directory.get("/agents/search?q=trains").await.ok();
    assert_eq!(each(&found["agents"], "beamId"), json!([alice.id()]));
    assert_eq!(directory.get("/orgs/acme").await.ok()["members"], 1);
}

#[tokio::test]
async fn a_return_counts_against_the_rate() {
    let directory = Directory::start().await;
    let agents = directory.agents(["a", "b", "c", "d", "e", "f", "g", "h"]).await;
    for agent in &agents {
        delete(agent).await;
    }
    let mut names = (0..5000).map(|number| format!("agent-{number}"));
    while apply(&directory, &names.next().unwrap(), json!({})).await.status == 201 {}

    // Several, because the allowance refills meanwhile.
    let mut statuses = Vec::new();
    for agent in &agents {
        statuses.push(register_again(&directory, agent, json!({})).await.status);
    }
    assert!(statuses.contains(&429), "{statuses:?}");
}

#[tokio::test]
async fn a_deletion_wakes_the_mailbox_on_every_node() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut changes = PgListener::connect(directory.database.url.as_str()).await.unwrap();
    changes.listen("beam_changes").await.unwrap();
    delete(&alice).await;

    let [account, mail] = ["account", "mail"].map(|kind| format!("{kind} {}", alice.id()));
    let mut heard = Vec::new();
    while !heard.contains(&mail) {
        let change = patiently("a change is announced", changes.recv()).await.unwrap();
        heard.push(change.payload().to_owned());
    }
    // The account first, or the mailbox would find it alive in the cache.
    assert!(heard.contains(&account), "{heard:?}");
}
