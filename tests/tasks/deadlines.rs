//! A `timeout` beside the frame.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{SECOND, fetched};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Directory, MINUTE},
};

fn time(text: &Value) -> DateTime<Utc> {
    text.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_live_intent_waits_for_as_long_as_it_asked_and_its_recipient_is_told() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, "{}"));
    let reply = alice.post("/intents/send?timeout=600", &intent);
    let deadline = time(&socket.next_of("intent").await["deadline"]);
    let accepted_at = time(&alice.get(&intent.path("")).await.ok()["timeline"][0]["at"]);
    assert_eq!(deadline.timestamp_millis() - accepted_at.timestamp_millis(), 600_000);

    directory.clock.advance(4 * MINUTE);
    alice.send(&intent).await.refused(409, "IN_PROGRESS");
    socket.send_result(bob.result(&intent.nonce, json!({ "n": 1 }))).await;
    assert_eq!(reply.await.ok()["payload"]["n"], 1);
}

#[tokio::test]
async fn a_time_out_names_its_limit_and_the_cure() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut sender, mut recipient) = (alice.connect().await, bob.connect().await);
    sender
        .send(format!(r#"{{"type":"intent","frame":{},"timeout":30.5}}"#, alice.intent(&bob, "{}")))
        .await;
    recipient.next_of("intent").await;
    directory.clock.advance(31 * SECOND);
    let error = sender.next_of("error").await;
    assert_eq!(error["errorCode"], "TIMEOUT");
    let why = error["error"].as_str().unwrap();
    assert!(why.contains("30.5 seconds") && why.contains("`timeout`"), "{why}");
}

#[tokio::test]
async fn a_timeout_past_its_limit_is_refused_and_costs_no_nonce() {
    let directory = Directory::with_flags(&["--max-intent-timeout=5m"]).await;
    let alice = directory.agent("alice").await;
    let intent = alice.echo("{}");
    for (route, limit, setting) in [
        ("/intents/send", 300, "BEAM_MAX_INTENT_TIMEOUT"),
        ("/intents", 604_800, "BEAM_MAIL_LIFETIME"),
    ] {
        for timeout in [format!("{limit}.001"), "1e300".to_owned()] {
            let refusal = alice.post(&format!("{route}?timeout={timeout}"), &intent).await;
            let why = refusal.refused(400, "INVALID_REQUEST");
            assert!(why.contains(&format!("{limit} seconds")) && why.contains(setting), "{why}");
        }
        for timeout in ["0", "-1", "soon", "NaN"] {
            let refusal = alice.post(&format!("{route}?timeout={timeout}"), &intent).await;
            assert!(refusal.refused(400, "INVALID_REQUEST").contains("timeout"));
        }
    }
    let result = alice.post("/intents/send?timeout=+300+&other=ignored", &intent).await.ok();
    assert_eq!(alice.post("/intents/send?timeout=999999", &intent).await.ok(), result);
}

#[tokio::test]
async fn mail_expires_at_the_deadline_of_its_first_use() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = alice.intent(&bob, "{}");
    let receipt = alice.post("/intents?timeout=90", &intent).await.expect(202);
    assert_eq!(alice.post("/intents?timeout=9000", &intent).await.expect(202), receipt);
    let inbox = bob.get(&bob.path("/inbox")).await.ok();
    let [deadline, expiry] = [&inbox["intents"][0]["deadline"], &receipt["expiresAt"]].map(time);
    assert_eq!(deadline.timestamp_millis(), expiry.timestamp_millis());

    let mut follower = alice.follow(&intent.nonce).await;
    directory.clock.advance(90 * SECOND);
    assert_eq!(follower.next_of("end").await["status"], "expired");
    assert!(fetched(&bob).await.is_empty());
}

#[tokio::test]
async fn a_webhook_is_told_the_deadline_and_may_answer_long_after_its_post() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let ([alice, bob], mut receiver) =
        (directory.agents(["alice", "bob"]).await, Receiver::start().await);
    receiver.serve(&bob).await;
    let intent = alice.intent(&bob, "{}");
    let reply = alice.post("/intents/send?timeout=600", &intent);
    let deadline = time(&receiver.next().await.body.parse::<Value>().unwrap()["deadline"]);
    directory.clock.advance(4 * MINUTE);
    assert!(deadline > directory.clock.now());
    super::answer(&bob, &intent).await;
    assert_eq!(reply.await.ok()["success"], true);
}
