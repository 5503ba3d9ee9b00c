//! The liar cancels early, or what is not its own.

use serde_json::json;

use super::{MALLORY, MockPeer, mailbox, start, with};
use crate::{
    federation::{ALICE, mail},
    support::DAY,
};

#[tokio::test]
async fn a_cancel_stops_its_own_mail_even_ahead_of_it_and_no_other() {
    let (harbor, bob, liar) = start(&[]).await;
    let quay = MockPeer::at(&harbor, ALICE).await;
    let [overtaken, beside, own] = [(); 3].map(|()| liar.intent());
    let [waiting, coming] = [(); 2].map(|()| quay.intent());
    let (local, outbound) = (harbor.owner.mail(&bob, "{}").await, mail(&bob, MALLORY).await);
    assert_eq!(quay.say(quay.mail(&waiting)).await, "accepted");
    assert_eq!(liar.say(liar.mail(&own)).await, "accepted");

    // The liar learns nothing: a cancel of another's task is taken as one that has come early.
    for intent in [&overtaken, &waiting, &coming, &local, &outbound] {
        let messages = ["cancel", "remind"].map(|kind| liar.about(kind, &intent.nonce));
        assert_eq!(liar.say_all(&messages).await, ["accepted", "NOT_FOUND"]);
    }
    let by_another = with(liar.about("cancel", &own.nonce), json!({ "from": "eve@liar.example" }));
    assert_eq!(liar.say(by_another).await, "accepted");
    let together = [liar.mail(&beside), liar.about("cancel", &beside.nonce)];
    assert_eq!(liar.say_all(&together).await, ["CANCELED", "accepted"]);

    harbor.clock.advance(6 * DAY);
    assert_eq!(liar.say(liar.mail(&overtaken)).await, "CANCELED");
    assert_eq!(quay.say(quay.mail(&coming)).await, "accepted");
    assert_eq!(mailbox(&bob).await, json!([coming.nonce, own.nonce, waiting.nonce, local.nonce]));
    assert_eq!(bob.get(&outbound.path("")).await.ok()["status"], "queued");
}
