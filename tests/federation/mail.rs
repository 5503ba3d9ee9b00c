//! Mail, its results and its cancels, across outages of either side.

use serde_json::json;

use super::{ALICE, BOB, arrived, ended, mail, start};
use crate::support::{DAY, HOUR, Zone, eventually};

#[tokio::test]
async fn mail_and_its_result_each_wait_for_a_directory_that_is_down() {
    let ([mut quay, mut harbor], [alice, bob]) = start(&[]).await;
    harbor.directory.stop().await;
    let intent = mail(&alice, BOB).await;
    eventually("it has been tried", async || {
        quay.peer("harbor.example").await["retryAt"].is_string()
    })
    .await;
    assert_eq!(quay.peer("harbor.example").await["waiting"], 1);
    let status = alice.get(&intent.path("")).await.ok();
    assert!(status["waitingFor"].as_str().unwrap().contains("failed"), "{status}");

    quay.directory.stop().await;
    harbor.directory.restart().await;
    quay.directory.restart().await;
    arrived(&bob, &intent).await;
    assert_eq!(bob.get(&bob.path("/mail")).await.ok()["mail"][0]["fromAddress"], ALICE);

    quay.directory.stop().await;
    let mut socket = bob.connect().await;
    assert!(socket.next_text().await.contains(r#"{"n":1.0}"#));
    bob.post(&intent.path("/result"), bob.result(&intent.nonce, r#"{"paid":true}"#)).await.ok();
    harbor.directory.restart().await;
    quay.directory.restart().await;
    assert_eq!(ended(&alice, &intent).await["result"]["payload"], json!({ "paid": true }));

    for company in [&quay, &harbor] {
        let is_tidy = async || company.database.number("SELECT count(*) FROM crossings").await == 0;
        eventually("nothing is left to tell", is_tidy).await;
    }
}

#[tokio::test]
async fn a_long_back_off_ends_when_the_peer_comes_back() {
    let ([quay, mut harbor], [alice, bob]) = start(&[]).await;
    arrived(&bob, &mail(&alice, BOB).await).await;
    harbor.directory.stop().await;

    let intent = mail(&alice, BOB).await;
    eventually("it waits for minutes", async || {
        let Some(next) = quay.peer("harbor.example").await["retryAt"].as_str().map(str::to_owned)
        else {
            return false;
        };
        let pause = (next.parse::<chrono::DateTime<chrono::Utc>>().unwrap() - quay.clock.now())
            .to_std()
            .unwrap_or_default();
        let is_long = pause.as_secs() > 120;
        quay.clock.advance(if is_long { Default::default() } else { pause });
        is_long
    })
    .await;
    harbor.directory.restart().await;
    arrived(&bob, &intent).await;
}

#[tokio::test]
async fn mail_waits_out_dns_and_is_old_when_it_arrives() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    quay.dns.set("_beam.harbor.example", Zone::ServFail);
    let intent = mail(&alice, BOB).await;
    eventually("it has been tried", async || {
        quay.peer("harbor.example").await["lastError"].is_string()
    })
    .await;

    quay.clock.advance(2 * DAY);
    harbor.publish_record().await;
    arrived(&bob, &intent).await;
}

#[tokio::test]
async fn a_lasting_refusal_ends_mail_with_the_reason() {
    let ([quay, mut harbor], [alice, bob]) = start(&[]).await;
    for to in ["nobody@harbor.example", "bob@nowhere.example"] {
        assert_eq!(ended(&alice, &mail(&alice, to).await).await["errorCode"], "NOT_FOUND");
    }
    let discarded = mail(&alice, BOB).await;
    arrived(&bob, &discarded).await;
    bob.delete(&discarded.path("")).await.expect(204);
    assert_eq!(ended(&alice, &discarded).await["errorCode"], "DISCARDED");

    harbor.directory.stop().await;
    let old = mail(&alice, BOB).await;
    quay.clock.advance(2 * HOUR);
    harbor.directory.restart_with(&["--mail-lifetime=1h"]).await;
    let status = ended(&alice, &old).await;
    assert_eq!(status["errorCode"], "EXPIRED");
    assert!(status["error"].as_str().unwrap().contains("older than mail may be"), "{status}");
}

#[tokio::test]
async fn the_senders_directory_decides_between_a_cancel_and_a_result() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    let [told, raced] = [mail(&alice, BOB).await, mail(&alice, BOB).await];
    arrived(&bob, &told).await;
    arrived(&bob, &raced).await;

    quay.link.cut();
    harbor.link.cut();
    bob.post(&raced.path("/result"), bob.result(&raced.nonce, "{}")).await.ok();
    for intent in [&told, &raced] {
        alice.post(&intent.path("/cancel"), "").await.ok();
    }
    quay.link.restore();
    harbor.link.restore();

    assert_eq!(ended(&bob, &told).await["errorCode"], "CANCELED");
    eventually("the result has been offered", async || {
        harbor.peer("quay.example").await["waiting"] == 0
    })
    .await;
    assert_eq!(ended(&alice, &raced).await["errorCode"], "CANCELED");
}

#[tokio::test]
async fn a_peer_past_its_storage_waits_and_local_mail_does_not() {
    let ([quay, harbor], [alice, bob]) = start(&["--max-peer-bytes=20KiB"]).await;
    let large = alice.intent_to(BOB, json!({ "text": "x".repeat(30_000) }));
    alice.queue(&large).await.expect(202);
    arrived(&bob, &mail(&alice, BOB).await).await;
    harbor.owner.mail(&bob, json!({ "text": "x".repeat(30_000) })).await;

    bob.get(&large.path("")).await.refused(404, "NOT_FOUND");
    assert_eq!(alice.get(&large.path("")).await.ok()["status"], "queued");
    eventually("only the large one waits", async || {
        quay.peer("harbor.example").await["waiting"] == 1
    })
    .await;
}

#[tokio::test]
async fn the_sender_hears_the_end_of_mail_that_has_a_shorter_life_at_the_other_directory() {
    let ([quay, mut harbor], [alice, bob]) = start(&[]).await;
    harbor.directory.restart_with(&["--mail-lifetime=1h"]).await;
    let [answered, ignored] = [mail(&alice, BOB).await, mail(&alice, BOB).await];
    arrived(&bob, &answered).await;
    arrived(&bob, &ignored).await;

    quay.link.cut();
    bob.post(&answered.path("/result"), bob.result(&answered.nonce, "{}")).await.ok();
    quay.clock.advance(2 * HOUR);
    quay.link.restore();
    assert_eq!(ended(&alice, &answered).await["status"], "answered");
    assert_eq!(ended(&alice, &ignored).await["errorCode"], "EXPIRED");
}
