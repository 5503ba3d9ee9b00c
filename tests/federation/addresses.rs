//! How an org gets and loses its addresses, and what they and stand-ins name.

use beam_protocol::Identity;
use serde_json::{Value, json};

use super::{ALICE, ALICES_STAND_IN, BOB, BOBS_STAND_IN, arrived, mail, outcome, start};
use crate::{
    accounts::found_acme,
    support::{Agent, Company, Directory, Zone, eventually},
};

#[tokio::test]
async fn nothing_changes_while_federation_is_off() {
    let directory = Directory::start().await;
    let owner = found_acme(&directory).await;
    directory.verify_domain(&owner, "acme.example").await;
    let refusals = [
        owner.put("/orgs/acme/federation", "").await,
        owner.send(owner.intent_to(BOB, "{}")).await,
        owner.queue(owner.intent_to(BOB, "{}")).await,
        directory.get(&format!("/agents/{BOB}")).await,
        directory.post("/federation", "{}").await,
    ];
    for refusal in refusals {
        assert!(refusal.refused(403, "FORBIDDEN").contains("BEAM_FEDERATION"));
    }
    assert_eq!(outcome(&owner, BOBS_STAND_IN).await, "NOT_FOUND");
    directory.agent(BOBS_STAND_IN).await;
    assert_eq!(outcome(&owner, BOBS_STAND_IN).await, "OFFLINE");
}

#[tokio::test]
async fn an_org_is_told_what_is_wrong_with_its_record() {
    let quay = Company::at(Directory::start().await, "quay", &[]).await;
    let path = quay.org_path("/federation");
    let value = quay.publish_record().await["txtValue"].as_str().unwrap().to_owned();
    let zones = [
        (Zone::txt(&["v=spf1 -all", &format!("\"{}\"", value.replace("; ", ";"))]), Value::Null),
        (Zone::txt(&[]), json!("no_record")),
        (Zone::txt(&[&value.replace("http:", "https:")]), json!("wrong_value")),
        (Zone::ServFail, json!("dns_error")),
    ];
    for (zone, reason) in zones {
        quay.dns.set("_beam.quay.example", zone);
        let check = quay.owner.get(&path).await.ok();
        assert_eq!((&check["verified"], &check["reason"]), (&json!(reason.is_null()), &reason));
    }
    quay.member("alice").await.put(&path, "").await.refused(403, "FORBIDDEN");

    let (rival, too_long) = (found_acme(&quay).await, format!("{}.example", "x".repeat(51)));
    rival.put("/orgs/acme/federation", "").await.refused(403, "FORBIDDEN");
    for (domain, status, code) in
        [(&*too_long, 400, "INVALID_REQUEST"), ("quay.example", 409, "ID_TAKEN")]
    {
        quay.verify_domain(&rival, domain).await;
        rival.put("/orgs/acme/federation", "").await.refused(status, code);
    }
}

#[tokio::test]
async fn addresses_end_on_request_and_with_the_domain() {
    let ([quay, _harbor], [alice, bob]) = start(&[]).await;
    let assert_ended = async || {
        assert_eq!(alice.record().await["address"], Value::Null);
        assert_eq!(outcome(&alice, BOB).await, "FORBIDDEN");
        assert_eq!(outcome(&bob, ALICE).await, "NOT_FOUND");
        quay.owner.get(&quay.org_path("/federation")).await.refused(404, "NOT_FOUND");
    };
    quay.owner.delete(&quay.org_path("/federation")).await.expect(204);
    assert_ended().await;

    quay.publish_record().await;
    assert_eq!(alice.record().await["address"], ALICE);
    assert_eq!(outcome(&bob, ALICE).await, "OFFLINE");
    quay.verify_domain(&quay.owner, "pier.example").await;
    assert_ended().await;
}

#[tokio::test]
async fn an_address_of_our_own_is_delivered_here() {
    let quay = Company::at(Directory::start().await, "quay", &[]).await;
    let (alice, stranger) = (quay.member("alice").await, quay.agent("sam@beam.directory").await);
    quay.link.cut();
    assert_eq!(quay.get(&format!("/agents/{ALICE}")).await.ok()["beamId"], alice.id().as_str());

    let mut socket = alice.connect().await;
    for (sender, name) in [(&quay.owner, "owner@quay.example"), (&stranger, "sam@beam.directory")] {
        sender.queue(sender.intent_to(ALICE, "{}")).await.expect(202);
        let delivery = socket.answer_next(&alice, "{}").await;
        assert_eq!(
            [&delivery["frame"]["from"], &delivery["remote"]["address"]],
            [sender.id().as_str(), name]
        );
        assert_eq!(delivery["remote"]["frame"]["to"], ALICE);
    }
}

#[tokio::test]
async fn a_remote_record_is_its_directorys_word_with_our_own_trust() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    bob.patch(&bob.path("/profile"), json!({ "description": "Pays invoices." })).await.ok();
    let record = quay.get(&format!("/agents/{BOB}")).await.ok();
    let shown = ["beamId", "address", "remote", "publicKey", "description", "trustScore"]
        .map(|it| &record[it]);
    assert_eq!(
        json!(shown),
        json!([BOBS_STAND_IN, BOB, true, bob.identity.public_key(), "Pays invoices.", 0.45])
    );
    assert_eq!(quay.database.number("SELECT count(*) FROM agents WHERE remote").await, 0);

    // What Alice has signed can be checked while her directory is down.
    arrived(&bob, &mail(&alice, BOB).await).await;
    eventually("her keys are kept", async || {
        harbor.database.number("SELECT count(keys) FROM stand_ins").await == 1
    })
    .await;
    quay.link.cut();
    let keys = harbor.get(&format!("/agents/{ALICES_STAND_IN}/keys")).await.ok();
    assert_eq!(keys["keys"][0]["publicKey"], json!(alice.identity.public_key()));
    harbor.get("/agents/owner@quay.example").await.refused(503, "UNAVAILABLE");
}

#[tokio::test]
async fn nobody_can_be_a_stand_in() {
    let ([_quay, harbor], [alice, bob]) = start(&[]).await;
    arrived(&bob, &mail(&alice, BOB).await).await;
    let identity =
        Identity::new(ALICES_STAND_IN.parse().unwrap(), alice.identity.secret_key().clone());
    let posing = Agent { identity, caller: harbor.without_key() };

    let session = posing.signed_body(json!({ "action": "sessions.create" }));
    posing.post(&posing.path("/sessions"), session).await.refused(403, "FORBIDDEN");
    posing.send(posing.intent(&bob, "{}")).await.refused(403, "FORBIDDEN");
    assert_eq!(
        posing.open_socket(&format!("/ws?beamId={ALICES_STAND_IN}")).await.err().unwrap().status,
        403
    );
    for identity in
        [posing.identity.clone(), Agent::identity("carol@via--bank_example.beam.directory")]
    {
        harbor
            .post("/agents/register", Agent::registration(&identity, json!({})))
            .await
            .refused(403, "RESERVED");
    }
    let found = harbor.operator().get("/agents/search?q=alice").await.ok();
    assert_eq!(found["agents"], json!([]));
}

#[tokio::test]
async fn a_lookalike_from_before_stays_and_keeps_its_domain_out_until_it_is_deleted() {
    let directory = Directory::start().await;
    let lookalike = directory.agent(BOBS_STAND_IN).await;
    let harbor = Company::at(directory.neighbour().await, "harbor", &[]).await;
    let quay = Company::at(directory, "quay", &[]).await;
    let (bob, owner) = (harbor.member("bob").await, &quay.owner);
    harbor.allow("*@*").await;

    owner.mail(&lookalike, "{}").await;
    for to in [BOB, "owner@harbor.example"] {
        assert!(
            owner
                .send(owner.intent_to(to, "{}"))
                .await
                .refused(403, "FORBIDDEN")
                .contains("via--harbor_example")
        );
    }
    quay.operator().delete(&format!("/admin/agents/{BOBS_STAND_IN}")).await.expect(204);
    let registration = Agent::registration(&lookalike.identity, json!({}));
    quay.post("/agents/register", registration).await.refused(403, "RESERVED");

    arrived(&bob, &mail(owner, BOB).await).await;
    lookalike.get(&lookalike.path("/mail")).await.refused(401, "UNAUTHORIZED");
}
