//! Who may write from another directory.

use serde_json::json;

use super::{ALICE, ALICES_STAND_IN, BOB, arrived, ended, mail, outcome, start};
use crate::{accounts::add_rule, support::Company};

#[tokio::test]
async fn only_a_rule_with_an_address_lets_a_remote_agent_in() {
    let [quay, harbor] = Company::pair(&[]).await;
    let (alice, bob) = (quay.member("alice").await, harbor.member("bob").await);
    let stand_ins =
        async || harbor.database.number("SELECT count(*) FROM agents WHERE remote").await;
    assert_eq!(outcome(&alice, BOB).await, "FORBIDDEN");
    for senders in [
        "*",
        ALICES_STAND_IN,
        "*@via--quay_example.beam.directory",
        "carol@quay.example",
        "*@eu.quay.example",
    ] {
        let rule = add_rule(&bob, json!({ "allowedFrom": senders })).await;
        assert_eq!(outcome(&alice, BOB).await, "FORBIDDEN", "{senders}");
        bob.delete(&rule).await.expect(204);
    }
    assert_eq!(stand_ins().await, 0);

    for senders in [ALICE, "*@quay.example", "*@*"] {
        let rule = add_rule(&bob, json!({ "allowedFrom": senders })).await;
        assert_eq!(outcome(&alice, BOB).await, "OFFLINE", "{senders}");
        assert_eq!(outcome(&harbor.owner, bob.id().as_str()).await, "OFFLINE", "it closes nothing");
        bob.delete(&rule).await.expect(204);
    }
    assert_eq!(stand_ins().await, 1);
}

#[tokio::test]
async fn a_remote_agent_must_pass_both_lists() {
    let ([_quay, harbor], [alice, bob]) = start(&[]).await;
    let against = [
        json!({ "allowedFrom": harbor.owner.id() }),
        json!({ "allowedFrom": "*", "effect": "deny" }),
        json!({ "allowedFrom": ALICE, "effect": "deny" }),
        json!({ "allowedFrom": ALICES_STAND_IN, "effect": "deny" }),
        json!({ "allowedFrom": "*@*", "minTrust": 0.5 }),
    ];
    for rule in against {
        let path = add_rule(&bob, rule.clone()).await;
        assert_eq!(outcome(&alice, BOB).await, "FORBIDDEN", "{rule}");
        bob.delete(&path).await.expect(204);
    }
    add_rule(&bob, json!({ "allowedFrom": "*", "minTrust": 0.45 })).await;
    assert_eq!(outcome(&alice, BOB).await, "OFFLINE");

    add_rule(&bob, json!({ "allowedFrom": "*@*", "effect": "deny" })).await;
    assert_eq!(outcome(&harbor.owner, BOB).await, "OFFLINE");
    add_rule(&bob, json!({ "allowedFrom": "owner@harbor.example", "effect": "deny" })).await;
    assert_eq!(outcome(&harbor.owner, bob.id().as_str()).await, "FORBIDDEN");
}

#[tokio::test]
async fn mail_that_waits_is_judged_again_at_its_delivery() {
    let ([_quay, harbor], [alice, bob]) = start(&[]).await;
    let intent = mail(&alice, BOB).await;
    arrived(&bob, &intent).await;
    harbor
        .operator()
        .post(&format!("/admin/agents/{ALICES_STAND_IN}/suspend"), "{}")
        .await
        .expect(204);

    assert_eq!(bob.get(&bob.path("/inbox")).await.ok()["intents"], json!([]));
    assert_eq!(ended(&alice, &intent).await["errorCode"], "FORBIDDEN");
}

#[tokio::test]
async fn only_members_cross_and_only_in_their_own_names() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    let outsider = quay.agent("alice@acme.beam.directory").await;
    assert!(
        outsider
            .send(outsider.intent_to(BOB, "{}"))
            .await
            .refused(403, "FORBIDDEN")
            .contains("no address")
    );
    outsider.send(outsider.intent_between(ALICE, BOB, "{}")).await.refused(400, "INVALID_INTENT");
    alice
        .send(alice.intent_between("alice@bank.example", BOB, "{}"))
        .await
        .refused(403, "FORBIDDEN");

    let delegation =
        json!({ "sourceBeamId": quay.owner.id(), "targetBeamId": alice.id(), "scope": "*" });
    quay.owner.post("/delegations", delegation).await.expect(201);
    let mut draft = alice.draft(&harbor.address_of(&bob).stand_in(), "{}");
    draft.on_behalf_of = Some(quay.owner.id().clone());
    assert!(alice.send(alice.sign(&draft)).await.refused(403, "FORBIDDEN").contains("onBehalfOf"));

    harbor.owner.delete(&harbor.org_path(&format!("/members/{}", bob.id()))).await.expect(204);
    assert_eq!(outcome(&alice, BOB).await, "NOT_FOUND");
}
