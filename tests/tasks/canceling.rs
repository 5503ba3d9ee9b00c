//! A sender calls its task off.

use serde_json::json;

use super::{answer, fetched, mail, report, start};
use crate::support::{Directory, eventually};

#[tokio::test]
async fn a_cancel_ends_the_task_and_reaches_every_socket_of_its_recipient() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let mut first = bob.connect_with("&shared=1").await;
    first.next_of("intent").await;
    report(&bob, &task, 1, json!({})).await.ok();
    let (mut second, mut follower) =
        (bob.connect_with("&shared=1").await, alice.follow(&task.nonce).await);
    bob.post(&task.path("/cancel"), "").await.refused(403, "FORBIDDEN");

    let status = alice.post(&task.path("/cancel"), "").await.ok();
    assert_eq!([&status["status"], &status["errorCode"]], ["failed", "CANCELED"]);
    assert_eq!(alice.post(&task.path("/cancel"), "").await.ok(), status);
    assert_eq!(follower.next_of("end").await, status);
    for socket in [&mut first, &mut second] {
        assert_eq!(socket.next().await, json!({ "type": "cancel", "nonce": task.nonce }));
        socket.assert_quiet().await;
    }
    report(&bob, &task, 2, json!({})).await.refused(409, "CANCELED");
    bob.post(&task.path("/result"), bob.result(&task.nonce, "{}"))
        .await
        .refused(409, "ALREADY_FINISHED");
}

#[tokio::test]
async fn cancelled_mail_is_never_delivered_and_an_answer_cannot_be_cancelled() {
    let (_directory, [alice, bob], cancelled) = start(&[]).await;
    let answered = mail(&alice, &bob).await;
    alice.post(&cancelled.path("/cancel"), "").await.ok();
    assert_eq!(fetched(&bob).await, [json!(answered.nonce)]);
    answer(&bob, &answered).await;
    alice.post(&answered.path("/cancel"), "").await.refused(409, "ALREADY_FINISHED");
}

#[tokio::test]
async fn a_live_call_ends_at_once_and_a_poll_no_longer_gets_it() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    assert!(fetched(&bob).await.is_empty());
    let task = alice.intent(&bob, "{}");
    let reply = alice.send(&task);
    eventually("it is under way", async || alice.get(&task.path("")).await.status == 200).await;
    alice.post(&task.path("/cancel"), "").await.ok();
    reply.await.refused(409, "CANCELED");
    alice.send(&task).await.refused(409, "CANCELED");
    assert!(fetched(&bob).await.is_empty());
}
