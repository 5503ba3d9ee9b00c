//! Reports, suspension, lost keys, the audit log and the list of connections.

use serde_json::json;

use super::{add_rule, apply, bearing, each, grant_acme, invite_to_acme};
use crate::support::{Agent, DAY, Directory, HOUR, Reply, eventually};

async fn report(reporter: &Agent, target: &str, reason: &str) -> Reply {
    let body = json!({ "reporterBeamId": reporter.id(), "targetBeamId": target, "reason": reason });
    reporter.post("/reports", body).await
}

fn admin_path(agent: &Agent, action: &str) -> String {
    format!("/admin/agents/{}/{action}", agent.id())
}

#[tokio::test]
async fn a_report_waits_until_it_is_closed_and_is_forgotten_later() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let operator = directory.operator();
    report(&alice, bob.id().as_str(), " ").await.refused(400, "INVALID_REQUEST");
    report(&alice, "nobody@beam.directory", "spam").await.refused(404, "NOT_FOUND");
    let spam = report(&alice, bob.id().as_str(), "spam").await.expect(201);
    report(&alice, bob.id().as_str(), "fraud").await.expect(201);
    assert_eq!(bob.record().await["trustScore"], 0.1);

    let close = format!("/admin/reports/{}/close", spam["id"].as_str().unwrap());
    assert_eq!(operator.post(&close, "").await.ok()["status"], "closed");
    operator.post(&close, "").await.refused(404, "NOT_FOUND");
    let reasons = async |query: &str| {
        each(&operator.get(&format!("/admin/reports{query}")).await.ok()["reports"], "reason")
    };
    assert_eq!(reasons("?status=closed").await, json!(["spam"]));

    directory.clock.advance(365 * DAY);
    eventually("the closed report is forgotten", async || {
        directory.clock.advance(HOUR);
        reasons("?status=closed").await == json!([])
    })
    .await;
    assert_eq!(reasons("").await, json!(["fraud"]));
}

#[tokio::test]
async fn a_suspended_agent_is_cut_off_from_delivery_until_it_is_restored() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;

    directory.operator().post(&admin_path(&bob, "suspend"), "").await.expect(204);
    assert!(socket.closed().await.is_some());
    directory.send(bob.echo("{}")).await.refused(403, "FORBIDDEN");
    directory.send(alice.intent(&bob, "{}")).await.refused(403, "FORBIDDEN");

    directory.operator().post(&admin_path(&bob, "restore"), "").await.expect(204);
    directory.send(bob.echo("{}")).await.ok();
}

#[tokio::test]
async fn a_suspended_agent_loses_its_standing_and_cannot_act_on_others() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    grant_acme(&bob).await;
    let invitation = invite_to_acme(&bob, json!({})).await;
    directory.operator().post(&admin_path(&bob, "suspend"), "").await.expect(204);

    assert_eq!(bob.record().await["trustScore"], 0.0);
    assert_eq!(directory.get("/agents/search?q=bob").await.ok()["agents"], json!([]));
    apply(&directory, "bob2", bearing(&invitation)).await.refused(403, "ORG_CLAIMED");
    bob.post("/orgs/acme/invitations", "").await.refused(403, "FORBIDDEN");
    report(&bob, alice.id().as_str(), "revenge").await.refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn replacing_a_lost_key_shuts_out_whoever_has_the_old_proofs() {
    let directory = Directory::start().await;
    let old = directory.agent("alice").await;
    let new = Agent { identity: Agent::identity("alice"), caller: directory.without_key() };
    let body = json!({ "publicKey": new.identity.public_key() });
    let operator = directory.operator();
    operator.put("/admin/agents/echo@beam.directory/key", &body).await.refused(403, "RESERVED");

    operator.put(&admin_path(&old, "key"), &body).await.ok();
    old.get(&old.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
    let new = new.with_new_key(json!({})).await;
    assert_eq!(new.record().await["publicKey"], body["publicKey"]);
}

#[tokio::test]
async fn the_audit_log_pages_by_subject_and_holds_no_secret() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let operator = directory.operator();
    grant_acme(&bob).await;
    let invitation = invite_to_acme(&bob, json!({})).await;
    add_rule(&alice, json!({ "allowedFrom": "*" })).await;
    operator.post(&admin_path(&alice, "suspend"), json!({ "reason": "spam" })).await.expect(204);

    let path = format!("/admin/audit?subject={}&limit=2", alice.id().as_str().to_uppercase());
    let first = operator.get(&path).await.ok();
    assert_eq!(each(&first["entries"], "action"), json!(["agent.suspend", "rule.add"]));
    assert_eq!(each(&first["entries"], "actor"), json!(["operator", alice.id()]));
    assert_eq!(first["entries"][0]["detail"]["reason"], "spam");
    let cursor = first["nextCursor"].as_str().unwrap();
    let last = operator.get(&format!("{path}&cursor={cursor}")).await.ok();
    assert_eq!(each(&last["entries"], "action"), json!(["agent.register"]));
    assert!(last["nextCursor"].is_null());

    let everything = operator.get("/admin/audit").await.text;
    assert!(everything.contains("invitation.create"));
    for secret in [alice.api_key(), bob.api_key(), invitation["token"].as_str().unwrap()] {
        assert!(!everything.contains(secret));
    }
}

#[tokio::test]
async fn connections_are_listed_by_id() {
    let directory = Directory::start().await;
    let [alice, bob, _offline] = directory.agents(["alice", "bob", "carol"]).await;
    let _sockets = (bob.connect().await, alice.connect().await);
    let operator = directory.operator();

    let first = operator.get("/admin/connections?limit=1").await.ok();
    assert_eq!(first["total"], 2);
    assert_eq!(each(&first["connections"], "beamId"), json!([alice.id()]));
    let cursor = first["nextCursor"].as_str().unwrap();
    let last = operator.get(&format!("/admin/connections?limit=1&cursor={cursor}")).await.ok();
    assert_eq!(each(&last["connections"], "beamId"), json!([bob.id()]));
    assert!(last["nextCursor"].is_null());
}
