//! Who may write to an agent.

use serde_json::json;

use super::{add_rule, each, grant_acme, may_ask};
use crate::support::Directory;

const ACME: &str = "*@acme.beam.directory";

#[tokio::test]
async fn rules_take_effect_and_lapse_at_once() {
    let directory = Directory::start().await;
    let names = ["shop@beam.directory", "partner", "intern", "sam@beam.directory"];
    let [shop, partner, intern, sam] = directory.agents(names).await;
    assert!(may_ask(&sam, &shop, "pay").await);

    let allow = add_rule(&shop, json!({ "allowedFrom": ACME, "intentType": "pay" })).await;
    add_rule(&shop, json!({ "allowedFrom": intern.id(), "effect": "deny" })).await;
    assert!(may_ask(&partner, &shop, "pay").await);
    assert!(!may_ask(&intern, &shop, "pay").await);
    assert!(!may_ask(&sam, &shop, "pay").await);
    assert!(may_ask(&sam, &shop, "browse").await);

    shop.delete(&allow).await.expect(204);
    assert!(may_ask(&sam, &shop, "pay").await);
    shop.delete(&allow).await.refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn min_trust_follows_the_senders_score() {
    let directory = Directory::start().await;
    let [shop, alice] = directory.agents(["shop", "alice"]).await;
    add_rule(&shop, json!({ "allowedFrom": "*", "minTrust": 0.45 })).await;
    assert!(!may_ask(&alice, &shop, "pay").await);
    directory.verify_domain(&alice, "alice.example").await;
    assert!(may_ask(&alice, &shop, "pay").await);
}

#[tokio::test]
async fn once_an_org_is_claimed_only_its_members_match_it() {
    let directory = Directory::start().await;
    let [shop, owner, early] = directory.agents(["shop@beam.directory", "owner", "early"]).await;
    add_rule(&shop, json!({ "allowedFrom": ACME })).await;
    assert!(may_ask(&early, &shop, "pay").await);

    grant_acme(&owner).await;
    assert!(may_ask(&owner, &shop, "pay").await);
    assert!(!may_ask(&early, &shop, "pay").await);

    let membership = format!("/orgs/acme/members/{}", early.id());
    owner.put(&membership, "").await.expect(204);
    assert!(may_ask(&early, &shop, "pay").await);
    owner.delete(&membership).await.expect(204);
    assert!(!may_ask(&early, &shop, "pay").await);

    directory.operator().delete("/admin/orgs/acme").await.expect(204);
    assert!(may_ask(&early, &shop, "pay").await);
}

#[tokio::test]
async fn stating_a_rule_again_adds_nothing() {
    let directory = Directory::start().await;
    let shop = directory.agent("shop").await;
    let first = add_rule(&shop, json!({ "allowedFrom": ACME })).await;
    assert_eq!(add_rule(&shop, json!({ "allowed_from": ACME.to_uppercase() })).await, first);
    let list = shop.get(&format!("/acl/{}", shop.id())).await.ok();
    assert_eq!(each(&list["rules"], "effect"), json!(["allow"]));
}

#[tokio::test]
async fn a_rule_that_would_not_do_what_it_says_is_refused() {
    let directory = Directory::start().await;
    let shop = directory.agent("shop").await;
    for (field, value) in [
        ("allowedFrom", json!("*@acme")),
        ("intentType", json!("pay.*")),
        ("effect", json!("block")),
        ("minTrust", json!(0.5)),
    ] {
        let mut rule = json!({ "targetBeamId": shop.id(), "intentType": "*", "allowedFrom": "*", "effect": "deny" });
        rule[field] = value;
        assert!(shop.post("/acl", rule).await.refused(400, "INVALID_REQUEST").contains(field));
    }
}

#[tokio::test]
async fn an_agent_has_room_for_a_thousand_rules() {
    let directory = Directory::start().await;
    let shop = directory.agent("shop").await;
    let fill = "INSERT INTO access_rules (id, recipient, intents, senders, effect, created_at)
        SELECT gen_random_uuid(), 'shop@acme.beam.directory', n::text, '*', 'allow', now()
        FROM generate_series(1, 999) n";
    sqlx::query(fill).execute(&mut directory.database.connect().await).await.unwrap();

    add_rule(&shop, json!({ "allowedFrom": ACME })).await;
    let rule = json!({ "targetBeamId": shop.id(), "intentType": "*", "allowedFrom": "*" });
    shop.post("/acl", rule).await.refused(429, "LIMIT_REACHED");
}
