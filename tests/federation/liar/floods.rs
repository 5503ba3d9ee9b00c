//! The liar stalls and floods, which harms neither another peer nor the local agents.

use futures_util::{FutureExt, future::join_all};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{MALLORY, MockPeer, start, with};
use crate::{
    federation::{self, ALICE, BOB, SECOND, arrived, mail, outcome},
    support::{Intent, eventually},
};

/// Mail that has no signature, which makes a flood cheap.
fn mail_from(liar: &MockPeer, sender: &str) -> Value {
    let (nonce, now) = (Uuid::new_v4().to_string(), liar.agent.clock.now());
    let frame = json!({
        "v": "1", "intent": "flood", "from": sender, "to": BOB, "payload": {}, "nonce": nonce,
        "timestamp": now,
    });
    with(liar.mail(&Intent { nonce, text: frame.to_string() }), json!({ "from": sender }))
}

fn count(outcomes: &[String], wanted: &str) -> usize {
    outcomes.iter().filter(|outcome| *outcome == wanted).count()
}

#[tokio::test]
async fn a_peer_that_stalls_holds_up_only_what_is_for_it() {
    let ([_quay, harbor], [alice, bob]) = federation::start(&[]).await;
    let liar = MockPeer::at(&harbor, MALLORY).await;
    liar.stalls();
    let waiting = mail(&bob, MALLORY).await;
    let calls =
        [(); 20].map(|()| bob.post("/intents/send?timeout=600", bob.intent_to(MALLORY, "{}")));
    eventually("it is called", async || !liar.heard().is_empty()).await;

    let mut socket = alice.connect().await;
    let reply = bob.send(bob.intent_to(ALICE, "{}"));
    socket.answer_next(&alice, "{}").await;
    reply.await.ok();
    arrived(&alice, &mail(&bob, ALICE).await).await;
    arrived(&bob, &mail(&alice, BOB).await).await;
    bob.send(bob.echo("{}")).await.ok();

    // They end long before their deadline: as sent in vain, or as never sent.
    for reply in join_all(calls).await {
        let code = reply.json()["errorCode"].take();
        assert!(code == "DELIVERY_FAILED" || code == "UNAVAILABLE", "{code}");
    }
    assert_eq!(bob.get(&waiting.path("")).await.ok()["status"], "queued");
}

#[tokio::test]
async fn lookups_at_many_domains_that_stall_leave_connections_for_intents() {
    let (harbor, bob, liar) = start(&[]).await;
    let quay = MockPeer::at(&harbor, ALICE).await;
    quay.answers(json!({ "type": "refused", "errorCode": "OFFLINE", "error": "Away." }));
    liar.stalls();
    let (mut lookups, mut ended) = (Vec::new(), 0);
    for domain in (0..130).map(|n| format!("liar{n}.example")) {
        liar.publish(&domain, &liar.location);
        lookups.extend([(); 2].map(|()| harbor.get(&format!("/agents/mallory@{domain}"))));
    }
    eventually("each is stalled or refused", async || {
        lookups.retain_mut(|lookup| lookup.now_or_never().inspect(|_| ended += 1).is_none());
        liar.heard().len() + ended >= 260
    })
    .await;
    assert_eq!(outcome(&bob, ALICE).await, "OFFLINE");
}

#[tokio::test]
async fn a_flood_fills_only_the_peers_own_shares() {
    let (harbor, bob, liar) = start(&[]).await;
    let quay = MockPeer::at(&harbor, ALICE).await;
    let too_many = liar.request(&vec![json!({ "type": "later" }); 257]);
    liar.post(liar.sign(too_many)).await.refused(413, "TOO_LARGE");

    let sender = |n: usize| format!("bot{n}@liar.example");
    let flood = Vec::from_iter((0..2010).map(|n| mail_from(&liar, &sender(n % 10))));
    let (outcomes, echo) = tokio::join!(liar.say_all(&flood), bob.send(bob.echo("{}")));
    assert_eq!([count(&outcomes, "accepted"), count(&outcomes, "MAILBOX_FULL")], [2000, 10]);
    echo.ok();

    // A name under its domain is no way round that.
    let branch = MockPeer::at(&harbor, "mallory@eu.liar.example").await;
    assert_eq!(branch.say(branch.mail(&branch.intent())).await, "MAILBOX_FULL");

    let cancels = Vec::from_iter((0..2048).map(|n| liar.about("cancel", &format!("unknown-{n}"))));
    assert!(count(&liar.say_all(&cancels).await, "RATE_LIMITED") > 0);

    let live = |n| with(mail_from(&liar, &sender(n)), json!({ "queue": false }));
    let newcomers = Vec::from_iter((10..522).map(live));
    assert!(count(&liar.say_all(&newcomers).await, "RATE_LIMITED") > 0);

    let honest = [quay.mail(&quay.intent()), quay.about("cancel", "unknown-0")];
    assert_eq!(quay.say_all(&honest).await, ["accepted"; 2]);
    harbor.owner.mail(&bob, "{}").await;
}

#[tokio::test]
async fn news_that_a_peer_will_not_take_counts_towards_its_storage() {
    let (mut harbor, _bob, liar) = start(&[]).await;
    liar.answers(json!({ "type": "refused", "errorCode": "UNAVAILABLE", "error": "Later." }));
    let intents = Vec::from_iter((0..256).map(|_| liar.intent()));
    let mail = intents.iter().map(|intent| liar.mail(intent));
    let cancels = intents.iter().map(|intent| liar.about("cancel", &intent.nonce));
    assert_eq!(count(&liar.say_all(&Vec::from_iter(mail.chain(cancels))).await, "accepted"), 512);

    harbor.directory.restart_with(&["--max-peer-bytes=100KiB"]).await;
    eventually("its share is found to be full", async || {
        harbor.clock.advance(30 * SECOND);
        liar.say(liar.about("cancel", "unknown")).await == "STORAGE_FULL"
    })
    .await;
}
