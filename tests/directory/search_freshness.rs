//! The index follows Postgres: at once, at every node, and after anything that it has missed.

use serde_json::json;
use sqlx::Executor;

use super::search::{names, search};
use crate::support::{Caller, Directory, Nats, eventually};

async fn is_found(node: &Caller, name: &str) -> bool {
    let by_need = names(&search(node, &format!("need={name}")).await);
    assert_eq!(names(&search(node, &format!("q={name}@")).await), by_need);
    by_need == [name]
}

#[tokio::test]
async fn every_node_shows_a_change_as_soon_as_it_has_been_answered() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    for number in 0..30 {
        let (name, node) = (format!("scout{number}"), [&east, &west][number % 2]);
        let agent = east.agent(&name).await;
        assert!(is_found(node, &name).await);
        let (profile, admin) =
            (agent.path("/profile"), format!("/admin{}", agent.path("/suspend")));
        match number % 3 {
            0 => agent.patch(&profile, json!({ "visibility": "unlisted" })).await.ok(),
            1 => east.operator().post(&admin, "{}").await.expect(204),
            _ => agent.delete(&agent.path("")).await.expect(204),
        };
        assert!(!is_found(node, &name).await);
    }
    assert_eq!(west.get("/agents/browse").await.ok()["total"], 0);
}

#[tokio::test]
async fn a_node_serves_only_once_it_can_find_everyone() {
    let mut directory = Directory::start().await;
    let many = "INSERT INTO agents (beam_id, public_key, key_created_at, created_at, display_name, capabilities, unlisted)
        SELECT 'a' || n || '@beam.directory', public_key, now(), now(), 'A', '{}', n % 10 = 0
        FROM agents, generate_series(1, 1000) n";
    directory.database.connect().await.execute(many).await.unwrap();
    directory.restart().await;
    assert_eq!(directory.get("/agents/browse").await.ok()["total"], 900);
}

#[tokio::test]
async fn what_changed_during_an_outage_is_found_afterwards() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    directory.agents(["scout", "ghost"]).await;
    let is_ready = async || directory.get("/ready").await.status == 200;
    proxy.cut();
    eventually("the outage is noticed", async || !is_ready().await).await;
    let change = "UPDATE agents SET description = 'Juggles', unlisted = beam_id NOT LIKE 'scout@%'";
    directory.database.connect().await.execute(change).await.unwrap();
    proxy.restore();
    eventually("the database is back", is_ready).await;
    eventually("it has caught up", async || {
        names(&search(&directory, "need=juggling").await) == ["scout"]
    })
    .await;
    assert_eq!(directory.get("/agents/browse").await.ok()["total"], 1);
}
