//! The directory's routes for presence daemons.

use futures_util::future::join_all;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{Agent, Directory, MINUTE, Nats, Reply};

/// Registers agents of one org, which the first comes to own and the others are members of.
pub async fn members<const N: usize>(directory: &Directory, names: [&str; N]) -> [Agent; N] {
    let agents = directory.agents(names).await;
    let (owner, org) = (&agents[0], agents[0].id().org().unwrap());
    owner.operator().put(&format!("/admin/orgs/{org}"), json!({ "owner": owner.id() })).await.ok();
    for member in &agents[1..] {
        owner.put(&format!("/orgs/{org}/members/{}", member.id()), "{}").await.expect(204);
    }
    agents
}

/// What the directory shows to a machine of `agent` that shares nothing.
pub async fn seen_by(agent: &Agent) -> Vec<Value> {
    let mut presence = agent.get(&machine(agent, u128::MAX)).await.ok();
    serde_json::from_value(presence["work"].take()).unwrap()
}

fn machine(agent: &Agent, number: u128) -> String {
    agent.path(&format!("/presence/{}", Uuid::from_u128(number)))
}

fn lease(path: &str) -> Value {
    json!({ "repository": "h/shop", "path": path, "exclusive": true, "ttlMs": 600_000 })
}

async fn share(agent: &Agent, number: u128, revision: u32, work: &[Value]) -> Reply {
    agent.put(&machine(agent, number), json!({ "revision": revision, "work": work })).await
}

async fn holders(agent: &Agent) -> Vec<Value> {
    let held = seen_by(agent).await.into_iter().filter(|work| work["exclusive"] == true);
    held.map(|mut work| work["agent"].take()).collect()
}

#[tokio::test]
async fn in_a_race_across_two_nodes_one_machine_gets_the_lease_and_all_know_it() {
    let nats = Nats::start().await;
    let directory = Directory::with_flags(&[&nats.flag()]).await;
    let [alice, bob] = members(&directory, ["alice", "bob"]).await;
    let second = directory.second_node(&[]).await.unwrap();
    let bob = bob.at(&second);

    for round in 1..=20 {
        let work = [lease(&format!("file{round}"))];
        let racers =
            (0..4).map(|number| share([&alice, &bob][number as usize % 2], number, round, &work));
        let is_winner = |reply: &&Reply| {
            let others = reply.ok()["work"].take();
            let is_holder = |it: &Value| it["exclusive"] == true && it["path"] == work[0]["path"];
            !others.as_array().unwrap().iter().any(is_holder)
        };
        assert_eq!(join_all(racers).await.iter().filter(is_winner).count(), 1);
        assert_eq!(holders(&alice).await.len(), 1);
    }
}

#[tokio::test]
async fn a_lease_is_renewed_by_its_holder_and_passes_on_once_it_has_expired() {
    let directory = Directory::start().await;
    let [alice, bob] = members(&directory, ["alice", "bob"]).await;
    share(&alice, 1, 1, &[lease("x")]).await.ok();
    directory.clock.advance(6 * MINUTE);
    share(&alice, 1, 2, &[lease("x")]).await.ok();
    directory.clock.advance(6 * MINUTE);
    share(&bob, 1, 1, &[lease("x")]).await.ok();
    assert_eq!(holders(&bob).await, [json!(alice.id())]);

    directory.clock.advance(6 * MINUTE);
    share(&bob, 1, 2, &[lease("x")]).await.ok();
    assert_eq!(holders(&bob).await, [json!(bob.id())]);
}

#[tokio::test]
async fn a_request_that_comes_late_undoes_nothing() {
    let directory = Directory::start().await;
    let [alice] = members(&directory, ["alice"]).await;
    share(&alice, 1, 2, &[lease("x")]).await.ok();
    share(&alice, 1, 1, &[]).await.refused(409, "REPLACED");
    assert_eq!(holders(&alice).await.len(), 1);
    assert_eq!(alice.get(&machine(&alice, 1)).await.ok()["revision"], 2);
}

#[tokio::test]
async fn only_members_in_good_standing_take_part() {
    let directory = Directory::start().await;
    let [squatter, loner, unclaimed] =
        directory.agents(["squatter", "loner@beam.directory", "x@free.beam.directory"]).await;
    let [alice, removed, deleted, suspended] =
        members(&directory, ["alice", "removed", "deleted", "suspended"]).await;
    for agent in [&removed, &deleted, &suspended] {
        share(agent, 1, 1, &[lease(agent.id().as_str())]).await.ok();
    }
    assert_eq!(holders(&alice).await.len(), 3);

    alice.delete(&format!("/orgs/acme/members/{}", removed.id())).await.expect(204);
    deleted.delete(&deleted.path("")).await.expect(204);
    let suspension = format!("/admin{}", suspended.path("/suspend"));
    alice.operator().post(&suspension, "").await.expect(204);
    assert_eq!(seen_by(&alice).await.len(), 0);
    for outsider in [&squatter, &loner, &unclaimed, &removed, &suspended] {
        outsider.get(&machine(outsider, 1)).await.refused(403, "FORBIDDEN");
        share(outsider, 1, 9, &[]).await.refused(403, "FORBIDDEN");
    }
}

#[tokio::test]
async fn a_machine_an_agent_and_an_org_may_share_only_so_much() {
    let directory = Directory::start().await;
    let [alice, bob] = members(&directory, ["alice", "bob"]).await;
    let work = vec![json!({ "repository": "h/shop", "path": "x", "ttlMs": 600_000 }); 201];
    share(&alice, 0, 1, &work).await.refused(400, "INVALID_REQUEST");
    for number in 0..16 {
        share(&alice, number, 1, &work[1..]).await.ok();
    }
    assert!(share(&alice, 16, 1, &[]).await.refused(429, "LIMIT_REACHED").contains("machines"));
    for number in 0..9 {
        share(&bob, number, 1, &work[1..]).await.ok();
    }
    assert!(share(&bob, 9, 1, &work[..1]).await.refused(429, "LIMIT_REACHED").contains("org"));
    share(&bob, 0, 2, &work[..1]).await.ok();
}
