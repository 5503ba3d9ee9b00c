//! An owner's rules for every member.

use serde_json::{Value, json};

use super::{
    add_rule, delegate, found_acme, grant_acme, is_admitted, may_ask, member, register_again,
};
use crate::support::{Agent, Directory, each};

const RULES: &str = "/orgs/acme/rules";

async fn allow(owner: &Agent, senders: &str) -> Value {
    owner.post(RULES, json!({ "intentType": "*", "allowedFrom": senders })).await.expect(201)
}

#[tokio::test]
async fn an_intent_must_pass_the_orgs_rules_and_the_members_own() {
    let directory = Directory::start().await;
    let [squatter, eve] = directory.agents(["squatter", "eve@beam.directory"]).await;
    let owner = found_acme(&directory).await;
    let rule = allow(&owner, "*@acme.beam.directory").await;
    assert_eq!(
        (&rule["org"], &allow(&owner, "*@ACME.beam.directory").await),
        (&json!("acme"), &rule)
    );

    let clerk = member(&owner, "clerk").await;
    assert!(may_ask(&owner, &clerk, "pay").await && !may_ask(&eve, &clerk, "pay").await);
    assert!(!may_ask(&squatter, &clerk, "pay").await && may_ask(&eve, &squatter, "pay").await);
    add_rule(&clerk, json!({ "allowedFrom": eve.id() })).await;
    assert!(!may_ask(&eve, &clerk, "pay").await && !may_ask(&owner, &clerk, "pay").await);

    let path = format!("{RULES}/{}", rule["id"].as_str().unwrap());
    for other in [&clerk, &owner.with_new_key(json!({ "scope": "run" })).await] {
        other.get(RULES).await.refused(403, "FORBIDDEN");
        other.delete(&path).await.refused(403, "FORBIDDEN");
        other
            .post(RULES, json!({ "intentType": "*", "allowedFrom": "*" }))
            .await
            .refused(403, "FORBIDDEN");
    }
    clerk.delete(&format!("/acl/{}", rule["id"].as_str().unwrap())).await.refused(404, "NOT_FOUND");
    directory.operator().put("/admin/orgs/other", json!({ "owner": eve.id() })).await.ok();
    eve.delete(&path.replace("acme", "other")).await.refused(404, "NOT_FOUND");
    let for_one = json!({ "intentType": "*", "allowedFrom": "*", "targetBeamId": clerk.id() });
    owner.post(RULES, for_one).await.refused(400, "INVALID_REQUEST");

    assert_eq!(owner.get(RULES).await.ok()["rules"], json!([rule]));
    owner.delete(&path).await.expect(204);
    assert!(may_ask(&eve, &clerk, "pay").await);
}

#[tokio::test]
async fn an_orgs_denial_holds_for_whoever_speaks_for_a_member_too() {
    let directory = Directory::start().await;
    let (owner, eve) = (found_acme(&directory).await, directory.agent("eve@beam.directory").await);
    let clerk = member(&owner, "clerk").await;
    allow(&owner, "*@acme.beam.directory").await;
    delegate(&clerk, &eve, "*").await;
    let for_clerk = || {
        let mut draft = eve.draft(owner.id(), "{}");
        draft.on_behalf_of = Some(clerk.id().clone());
        eve.sign(&draft)
    };
    assert!(is_admitted(&eve, for_clerk()).await);
    owner
        .post(RULES, json!({ "intentType": "*", "allowedFrom": eve.id(), "effect": "deny" }))
        .await
        .expect(201);
    assert!(!is_admitted(&eve, for_clerk()).await);
}

#[tokio::test]
async fn an_id_stays_under_the_rules_until_the_owner_removes_it_or_the_org_is_released() {
    let directory = Directory::start().await;
    let (owner, eve) = (found_acme(&directory).await, directory.agent("eve@beam.directory").await);
    let (clerk, gone) = (member(&owner, "clerk").await, member(&owner, "gone").await);
    allow(&owner, "*@acme.beam.directory").await;
    for agent in [&clerk, &gone] {
        agent.delete(&agent.path("")).await.expect(204);
    }
    register_again(&directory, &clerk, json!({})).await.expect(201);
    assert!(!may_ask(&eve, &clerk, "pay").await);
    let agents = owner.get("/orgs/acme/members").await.ok()["agents"].take();
    let standing = ["member", "underRules", "deleted"].map(|field| each(&agents, field));
    assert_eq!(
        json!(standing),
        json!([[false, false, true], [true, true, true], [true, false, false]])
    );

    owner.delete(&format!("/orgs/acme/members/{}", gone.id())).await.expect(204);
    register_again(&directory, &gone, json!({})).await.expect(201);
    assert!(may_ask(&eve, &gone, "pay").await);

    grant_acme(&gone).await;
    assert_eq!(
        gone.with_new_key(json!({})).await.get(RULES).await.ok()["rules"].as_array().unwrap().len(),
        1
    );
    assert!(!may_ask(&eve, &clerk, "pay").await);
    directory.operator().delete("/admin/orgs/acme").await.expect(204);
    grant_acme(&owner).await;
    assert_eq!(owner.get(RULES).await.ok()["rules"], json!([]));
    allow(&owner, "*@acme.beam.directory").await;
    assert!(may_ask(&eve, &clerk, "pay").await);
}

#[tokio::test]
async fn allowing_an_unclaimed_org_warns_for_as_long_as_it_is_unclaimed() {
    let directory = Directory::start().await;
    let (owner, bank) =
        (found_acme(&directory).await, directory.agent("teller@bank.beam.directory").await);
    let own = json!({ "targetBeamId": owner.id(), "intentType": "*", "allowedFrom": "*@bank.beam.directory" });
    for rule in
        [owner.post("/acl", own).await.expect(201), allow(&owner, "*@bank.beam.directory").await]
    {
        assert!(rule["warning"].as_str().unwrap().contains("nobody has claimed the org bank"));
    }
    add_rule(&owner, json!({ "allowedFrom": "*@spam.beam.directory", "effect": "deny" })).await;
    let warned = async || {
        let rules = owner.get(&format!("/acl/{}", owner.id())).await.ok()["rules"].take();
        rules.as_array().unwrap().iter().filter(|rule| rule.get("warning").is_some()).count()
    };
    assert_eq!(warned().await, 1);
    directory.operator().put("/admin/orgs/bank", json!({ "owner": bank.id() })).await.ok();
    assert_eq!(warned().await, 0);
}
