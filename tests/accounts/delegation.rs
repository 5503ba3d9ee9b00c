//! Speaking in another agent's name.

use serde_json::{Value, json};

use super::{add_rule, collect_mail, delegate, each, is_admitted};
use crate::support::{Agent, DAY, Directory, HOUR, Intent, eventually};

fn on_behalf(speaker: &Agent, source: &Agent, recipient: &Agent, intent: &str) -> Intent {
    let mut draft = speaker.draft(recipient.id(), "{}");
    draft.name = intent.to_owned();
    draft.on_behalf_of = Some(source.id().clone());
    speaker.sign(&draft)
}

async fn may_book(speaker: &Agent, source: &Agent, recipient: &Agent) -> bool {
    is_admitted(speaker, on_behalf(speaker, source, recipient, "book")).await
}

#[tokio::test]
async fn a_delegate_speaks_within_its_scope_until_the_delegation_ends() {
    let directory = Directory::start().await;
    let [boss, aide, shop] = directory.agents(["boss", "aide", "shop"]).await;
    assert!(!may_book(&aide, &boss, &shop).await);

    let delegation = delegate(&boss, &aide, "book").await;
    let mut socket = shop.connect().await;
    let reply = aide.send(on_behalf(&aide, &boss, &shop, "book"));
    assert_eq!(socket.answer_next(&shop, "{}").await["onBehalfOf"], json!(boss.id()));
    reply.await.ok();
    assert!(!is_admitted(&aide, on_behalf(&aide, &boss, &shop, "pay")).await);

    boss.delete(&delegation).await.expect(204);
    assert!(!may_book(&aide, &boss, &shop).await);
}

#[tokio::test]
async fn a_delegation_expires_by_the_clock() {
    let directory = Directory::start().await;
    let [boss, aide, shop] = directory.agents(["boss", "aide", "shop"]).await;
    delegate(&boss, &aide, "*").await;
    directory.clock.advance(DAY - HOUR);
    assert!(may_book(&aide, &boss, &shop).await);

    directory.clock.advance(HOUR);
    assert!(!may_book(&aide, &boss, &shop).await);
    assert_eq!(boss.get(&boss.path("/delegations")).await.ok()["delegations"], json!([]));
    eventually("the expired delegation is swept", async || {
        directory.clock.advance(HOUR);
        directory.database.number("SELECT count(*) FROM delegations").await == 0
    })
    .await;
}

#[tokio::test]
async fn the_rules_must_admit_the_source_and_not_deny_the_delegate() {
    let directory = Directory::start().await;
    let [boss, aide, shop] = directory.agents(["boss", "aide", "shop"]).await;
    delegate(&boss, &aide, "*").await;
    add_rule(&shop, json!({ "allowedFrom": "someone@beam.directory" })).await;
    let for_aide = add_rule(&shop, json!({ "allowedFrom": aide.id() })).await;
    assert!(!may_book(&aide, &boss, &shop).await);

    shop.delete(&for_aide).await.expect(204);
    add_rule(&shop, json!({ "allowedFrom": boss.id() })).await;
    assert!(may_book(&aide, &boss, &shop).await);

    add_rule(&shop, json!({ "allowedFrom": aide.id(), "effect": "deny" })).await;
    assert!(!may_book(&aide, &boss, &shop).await);
}

#[tokio::test]
async fn it_does_not_chain_and_needs_a_source_in_good_standing() {
    let directory = Directory::start().await;
    let [boss, aide, temp, shop] = directory.agents(["boss", "aide", "temp", "shop"]).await;
    delegate(&boss, &aide, "*").await;
    delegate(&aide, &temp, "*").await;
    assert!(!may_book(&temp, &boss, &shop).await);
    assert!(may_book(&temp, &aide, &shop).await && may_book(&aide, &boss, &shop).await);

    directory.operator().post(&format!("/admin{}", boss.path("/suspend")), "").await.expect(204);
    assert!(!may_book(&aide, &boss, &shop).await);
    aide.delete(&aide.path("")).await.expect(204);
    assert!(!may_book(&temp, &aide, &shop).await);
}

#[tokio::test]
async fn both_sides_see_a_delegation_and_its_terms_are_checked() {
    let directory = Directory::start().await;
    let [boss, aide] = directory.agents(["boss", "aide"]).await;
    let ask = |target: &str, hours: Option<i32>| {
        let body = json!({ "sourceBeamId": boss.id(), "targetBeamId": target, "scope": "*", "expiresIn": hours });
        boss.post("/delegations", body)
    };
    ask(boss.id().as_str(), None).await.refused(400, "INVALID_REQUEST");
    ask(aide.id().as_str(), Some(0)).await.refused(400, "INVALID_REQUEST");
    ask("nobody@beam.directory", None).await.refused(404, "NOT_FOUND");

    let created = ask(aide.id().as_str(), None).await.expect(201);
    assert_eq!(created["status"], "active");
    for agent in [&boss, &aide] {
        let list = agent.get(&agent.path("/delegations")).await.ok();
        assert_eq!(each(&list["delegations"], "id"), json!([created["id"]]));
    }
}

#[tokio::test]
async fn an_api_key_stands_in_for_the_delegates_signature() {
    let directory = Directory::start().await;
    let [boss, aide, shop] = directory.agents(["boss", "aide", "shop"]).await;
    let signed = on_behalf(&aide, &boss, &shop, "book");
    let mut unsigned: Value = serde_json::from_str(&signed.text).unwrap();
    unsigned.as_object_mut().unwrap().remove("signature");
    aide.queue(&unsigned).await.refused(403, "FORBIDDEN");

    delegate(&boss, &aide, "book").await;
    aide.queue(&unsigned).await.expect(202);
    let inbox = shop.get(&shop.path("/inbox")).await.ok();
    assert_eq!(each(&inbox["intents"], "onBehalfOf"), json!([boss.id()]));
}

#[tokio::test]
async fn mail_fails_if_its_delegation_expires_before_delivery() {
    let directory = Directory::start().await;
    let [boss, aide, shop] = directory.agents(["boss", "aide", "shop"]).await;
    delegate(&boss, &aide, "*").await;
    directory.clock.advance(DAY - HOUR);
    let intent = on_behalf(&aide, &boss, &shop, "book");
    aide.queue(&intent).await.expect(202);

    directory.clock.advance(HOUR);
    assert_eq!(collect_mail(&shop).await, json!([]));
    assert_eq!(aide.get(&intent.path("?wait=30")).await.ok()["errorCode"], "FORBIDDEN");
}
