//! The liar speaks in the name of others.

use serde_json::json;

use super::{MALLORY, MockPeer, Signed, mailbox, start, with};
use crate::{
    federation::{ALICE, ALICES_STAND_IN, BOB},
    support::{Company, Directory, each},
};

#[tokio::test]
async fn a_request_counts_only_for_the_domain_whose_key_has_signed_it() {
    let (harbor, bob, mut liar) = start(&[]).await;
    let quay = MockPeer::at(&harbor, ALICE).await;
    let in_name_of = |domain: &str| {
        let sender = format!("alice@{domain}");
        let mail = liar.mail(&liar.agent.intent_between(&sender, BOB, "{}"));
        let request = liar.request(&[with(mail, json!({ "from": sender }))]);
        liar.post(liar.sign(with(request, json!({ "from": domain }))))
    };
    // Quay's key is pinned by the first of these, and is known at the second.
    for domain in ["quay.example", "quay.example", "eu.liar.example"] {
        in_name_of(domain).await.refused(401, "UNAUTHORIZED");
    }
    liar.publish("harbor.example", &liar.location);
    in_name_of("harbor.example").await.refused(403, "FORBIDDEN");

    let genuine = quay.sign(quay.request(&[]));
    let body = quay.request(&[quay.mail(&quay.intent())]).to_string();
    for headers in [genuine.headers.clone(), Default::default()] {
        let forged = Signed { headers, body: body.clone(), ..genuine.clone() };
        liar.post(forged).await.refused(401, "UNAUTHORIZED");
    }

    let for_another = with(liar.request(&[]), json!({ "to": "quay.example" }));
    liar.post(liar.sign(for_another)).await.refused(404, "NOT_FOUND");
    liar.target = quay.location.url.endpoint();
    liar.post(liar.sign(liar.request(&[]))).await.refused(401, "UNAUTHORIZED");
    assert_eq!(mailbox(&bob).await, json!([]));
}

#[tokio::test]
async fn a_message_and_its_frame_must_be_from_the_domain_that_speaks() {
    let (harbor, bob, liar) = start(&[]).await;
    let (owner, mallory) = (&harbor.owner, &liar.agent);
    let mut lies = Vec::new();
    for sender in [ALICE, "owner@harbor.example", "mallory@eu.liar.example"] {
        let mail = liar.mail(&mallory.intent_between(sender, BOB, "{}"));
        let others = ["update", "cancel", "remind"].map(|kind| liar.about(kind, "a-nonce"));
        lies.extend(others.into_iter().chain([mail]).map(|it| with(it, json!({ "from": sender }))));
    }
    let frames = [
        (owner.id().as_str(), BOB),
        ("owner@harbor.example", BOB),
        ("echo@beam.directory", BOB),
        (ALICES_STAND_IN, BOB),
        ("mallory@quay.example", BOB),
        ("mallory@via--quay_example.beam.directory", BOB),
        (MALLORY, "owner@harbor.example"),
        (MALLORY, "bob@quay.example"),
    ];
    lies.extend(frames.map(|(from, to)| liar.mail(&mallory.intent_between(from, to, "{}"))));
    let mut delegated = mallory.draft(bob.id(), "{}");
    delegated.on_behalf_of = Some(owner.id().clone());
    lies.push(liar.mail(&mallory.sign(&delegated)));
    for lie in lies {
        assert_eq!(liar.say(lie.clone()).await, "FORBIDDEN", "{lie}");
    }

    let other_key = json!({ "key": owner.identity.public_key() });
    assert_eq!(
        liar.say(with(liar.mail(&liar.intent()), other_key.clone())).await,
        "INVALID_INTENT"
    );
    assert_eq!(harbor.database.number("SELECT count(*) FROM stand_ins").await, 0);

    // An ID names no domain, so a frame that a local agent has really signed passes: as the liar's.
    let captured = with(liar.mail(&owner.intent(&bob, "{}")), other_key);
    assert_eq!(liar.say(with(captured, json!({ "from": "owner@liar.example" }))).await, "accepted");
    let delivery = bob.connect().await.next_of("intent").await;
    assert_eq!(delivery["remote"]["address"], "owner@liar.example");
    for frame in [&delivery["frame"], &delivery["original"]["frame"]] {
        assert_eq!(frame["from"], "owner@via--liar_example.beam.directory");
    }
}

#[tokio::test]
async fn mail_that_a_lookalike_has_left_does_not_pass_for_the_remote_agents() {
    let directory = Directory::start().await;
    let lookalike = directory.agent(ALICES_STAND_IN).await;
    let harbor = Company::at(directory, "harbor", &[]).await;
    let (bob, quay) = (harbor.member("bob").await, MockPeer::at(&harbor, ALICE).await);
    harbor.allow("*@quay.example").await;
    for to in [bob.id().as_str(), BOB] {
        lookalike.queue(lookalike.intent_to(to, "{}")).await.expect(202);
    }
    harbor.operator().delete(&format!("/admin/agents/{ALICES_STAND_IN}")).await.expect(204);

    let genuine = quay.intent();
    assert_eq!(quay.say(quay.mail(&genuine)).await, "accepted");
    let inbox = bob.get(&bob.path("/inbox")).await.ok();
    assert_eq!(each(&each(&inbox["intents"], "frame"), "nonce"), json!([genuine.nonce]));
}
