//! The operator's say over peers, and how their keys and URLs may change.

use serde_json::{Value, json};

use super::{ALICE, BOB, arrived, ended, mail, outcome, start};
use crate::support::{Company, HOUR, MINUTE, Proxy, eventually};

#[tokio::test]
async fn with_peers_only_listed_domains_are_dealt_with() {
    let ([quay, harbor], [alice, _]) = start(&["--federation=peers"]).await;
    let set = async |at: &Company, domain: &str, effect: &str| {
        at.operator().put(&format!("/admin/peers/{domain}"), json!({ "effect": effect })).await.ok()
    };
    assert_eq!(outcome(&alice, BOB).await, "FORBIDDEN");
    set(&quay, "harbor.example", "allow").await;
    assert_eq!(ended(&alice, &mail(&alice, BOB).await).await["errorCode"], "FORBIDDEN");
    set(&harbor, "quay.example", "allow").await;
    assert_eq!(outcome(&alice, BOB).await, "OFFLINE");
    set(&harbor, "quay.example", "deny").await;
    assert_eq!(outcome(&alice, BOB).await, "FORBIDDEN");
}

#[tokio::test]
async fn a_denial_holds_for_the_names_under_a_domain() {
    let ([quay, _harbor], [alice, _]) = start(&[]).await;
    quay.operator().put("/admin/peers/spam.example", json!({ "effect": "deny" })).await.ok();
    assert_eq!(outcome(&alice, "bot@a.b.spam.example").await, "FORBIDDEN");
    quay.operator().delete("/admin/peers/spam.example").await.expect(204);
    assert_eq!(outcome(&alice, "bot@a.b.spam.example").await, "NOT_FOUND");
}

#[tokio::test]
async fn a_url_and_a_key_from_the_operator_need_no_dns() {
    let ([quay, harbor], [alice, _]) = start(&[]).await;
    for (at, other) in [(&quay, &harbor), (&harbor, &quay)] {
        at.dns.remove(&format!("_beam.{}", other.domain));
        let (own, path) = (
            other.operator().get("/admin/federation").await.ok(),
            format!("/admin/peers/{}", other.domain),
        );
        at.operator()
            .put(&path, json!({ "effect": "allow", "url": own["url"] }))
            .await
            .refused(400, "INVALID_REQUEST");
        let terms = json!({ "effect": "allow", "url": own["url"], "key": own["key"] });
        assert_eq!(at.operator().put(&path, terms).await.ok()["pinnedBy"], "operator");
    }
    assert_eq!(outcome(&alice, BOB).await, "OFFLINE");
}

#[tokio::test]
async fn peers_follow_a_rotation_before_dns_does() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    for (sender, to) in [(&alice, BOB), (&bob, ALICE), (&alice, BOB)] {
        let key = harbor.operator().post("/admin/federation/key", "").await.ok()["key"].take();
        assert_eq!(outcome(sender, to).await, "OFFLINE");
        let peer = quay.peer("harbor.example").await;
        assert_eq!((&peer["key"], &peer["proposed"]), (&key, &Value::Null));
    }
    assert_eq!(harbor.database.number("SELECT count(seed) FROM federation_keys").await, 1);
}

#[tokio::test]
async fn peers_follow_a_move_that_dns_and_the_pinned_key_both_vouch_for() {
    let ([quay, mut harbor], [alice, bob]) = start(&[]).await;
    assert_eq!(outcome(&alice, BOB).await, "OFFLINE");
    harbor.link = Proxy::before(harbor.address).await;
    let url = format!("http://{}", harbor.link.address);
    harbor.directory.restart_with(&["--public-url", &url]).await;
    harbor.publish_record().await;

    quay.clock.advance(11 * MINUTE);
    eventually("the pin has moved", async || {
        quay.peer("harbor.example").await["url"] == url.as_str()
    })
    .await;
    arrived(&bob, &mail(&alice, BOB).await).await;
}

#[tokio::test]
async fn a_directory_that_has_lost_its_key_is_accepted_after_72_hours() {
    let ([quay, harbor], [alice, _]) = start(&[]).await;
    assert_eq!(outcome(&alice, BOB).await, "OFFLINE");
    let successor = Company::at(harbor.neighbour().await, "harbor", &[]).await;
    assert_eq!(outcome(&successor.owner, ALICE).await, "UNAVAILABLE");
    assert_eq!(outcome(&alice, BOB).await, "OFFLINE");
    assert_eq!(
        quay.peer("harbor.example").await["proposed"]["url"],
        format!("http://{}", successor.link.address)
    );

    quay.clock.advance(71 * HOUR);
    assert_eq!(outcome(&successor.owner, ALICE).await, "UNAVAILABLE");
    quay.clock.advance(2 * HOUR);
    assert_eq!(outcome(&successor.owner, ALICE).await, "OFFLINE");
    assert_eq!(outcome(&harbor.owner, ALICE).await, "UNAVAILABLE");
}
