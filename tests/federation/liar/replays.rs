//! The liar hands in again what has come before.

use serde_json::json;

use super::{mailbox, start, with};
use crate::support::{DAY, HOUR, MINUTE, eventually};

#[tokio::test]
async fn a_request_a_live_frame_and_mail_each_have_effect_once() {
    let (harbor, bob, liar) = start(&[]).await;
    let (mut socket, called, queued) = (bob.connect().await, liar.intent(), liar.intent());
    let live = |intent| with(liar.mail(intent), json!({ "queue": false, "timeout": 60 }));
    let request = liar.sign(liar.request(&[live(&called), liar.mail(&queued)]));
    let accepted = json!({ "answers": [{ "type": "accepted" }, { "type": "accepted" }] });
    assert_eq!(liar.post(request.clone()).await.ok(), accepted);
    for _ in [&called, &queued] {
        socket.next_of("intent").await;
    }

    // While Bob is at work, and after he has answered.
    assert_eq!(liar.post(request.clone()).await.ok(), accepted);
    for intent in [&called, &queued] {
        bob.post(&intent.path("/result"), bob.result(&intent.nonce, "{}")).await.ok();
    }
    assert_eq!(liar.post(request.clone()).await.ok(), accepted);
    assert_eq!(liar.say(live(&queued)).await, "accepted");
    assert_eq!(liar.say(liar.mail(&called)).await, "ALREADY_SENT");

    harbor.clock.advance(6 * MINUTE);
    assert!(liar.post(request).await.refused(401, "UNAUTHORIZED").contains("five minutes"));
    assert_eq!(liar.say(live(&called)).await, "INVALID_INTENT");
    assert_eq!(liar.say(liar.mail(&queued)).await, "accepted");

    // Mail that is dated ahead would outlast the log's memory of it.
    let mut ahead = liar.agent.draft(bob.id(), "{}");
    ahead.timestamp = (harbor.clock.now() + DAY).into();
    assert_eq!(liar.say(liar.mail(&liar.agent.sign(&ahead))).await, "INVALID_INTENT");
    socket.assert_quiet().await;

    harbor.clock.advance(31 * DAY);
    let is_forgotten = async || harbor.database.number("SELECT count(*) FROM intents").await == 0;
    eventually("the log has forgotten both", is_forgotten).await;
    assert_eq!(liar.say_all(&[liar.mail(&called), liar.mail(&queued)]).await, ["EXPIRED"; 2]);
    socket.assert_quiet().await;
}

#[tokio::test]
async fn mail_that_a_full_log_has_forgotten_is_refused_and_mail_that_waits_is_not() {
    let (harbor, bob, liar) = start(&["--max-log-bytes=10KB"]).await;
    let (waiting, ended) = (liar.intent(), [(); 60].map(|()| liar.intent()));
    let mail = ended.each_ref().map(|intent| liar.mail(intent));
    let cancels = ended.each_ref().map(|intent| liar.about("cancel", &intent.nonce));
    for messages in [&[liar.mail(&waiting)][..], &mail, &cancels] {
        assert!(liar.say_all(messages).await.iter().all(|outcome| outcome == "accepted"));
    }
    eventually("the log is trimmed", async || {
        harbor.clock.advance(HOUR / 4);
        harbor.database.number("SELECT count(*) FROM intents").await < 60
    })
    .await;

    assert!(liar.say_all(&mail).await.contains(&"EXPIRED".to_owned()));
    assert_eq!(liar.say(liar.mail(&waiting)).await, "accepted");
    assert_eq!(mailbox(&bob).await, json!([waiting.nonce]));
}
