//! Leases on one machine.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::rig::Rig;

fn request(actor: &str, target: &str) -> Value {
    json!({ "actor": actor, "id": actor, "target": target, "exclusive": true })
}

#[tokio::test]
async fn a_lease_has_one_holder_until_it_is_done() {
    let rig = Rig::start().await;
    rig.report(json!({ "actor": "bystander", "target": "/r/schema.sql" })).await;
    assert_eq!(rig.report(request("a", "/r/schema.sql")).await["lease"], "granted");
    let refused = rig.report(request("b", "/r/db/../schema.sql")).await;
    assert_eq!(refused["lease"], "refused");
    assert_eq!(refused["conflicts"][1]["actor"], "a");
    assert_eq!(refused["conflicts"][1]["exclusive"], true);
    assert_eq!(rig.report(request("a", "/r/schema.sql")).await["lease"], "granted");

    rig.report(json!({ "id": "a", "state": "done" })).await;
    assert_eq!(rig.report(request("b", "/r/schema.sql")).await["lease"], "granted");
}

#[tokio::test]
async fn a_lease_stays_with_its_activity_and_target_without_being_asked_for_again() {
    let rig = Rig::start().await;
    let again = |target| json!({ "actor": "a", "id": "a", "target": target });
    rig.report(request("a", "/r/x")).await;

    assert_eq!(rig.report(again("/r/x")).await["lease"], "granted");
    assert_eq!(rig.report(request("b", "/r/x")).await["lease"], "refused");
    assert_eq!(rig.report(again("/r/y")).await["lease"], Value::Null);
}

#[tokio::test]
async fn a_lease_expires() {
    let rig = Rig::start().await;
    let mut brief = request("a", "deploy");
    brief["ttlMs"] = json!(1);
    rig.report(brief).await;
    tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    assert_eq!(rig.report(request("b", "deploy")).await["lease"], "granted");
}

#[tokio::test]
async fn of_many_who_ask_at_once_one_gets_it() {
    let rig = Rig::start().await;
    let asking = (0..20).map(|number| rig.report(request(&format!("agent{number}"), "/r/x")));
    let answers = join_all(asking).await;
    assert_eq!(answers.iter().filter(|answer| answer["lease"] == "granted").count(), 1);
}
