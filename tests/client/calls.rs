//! Giving work to another agent: as mail or live, and what happens in doubt.

use beam_client::{Client, Handlers, IntentState, LocalAgent, Message, SendOptions, SocketOptions};
use serde_json::{Value, json};

use super::{
    account, answering_as, client, code, local, next,
    tasks::{endless, stopped},
};
use crate::support::{DAY, Directory, MINUTE, Proxy, eventually, patiently};

#[tokio::test]
async fn a_call_waits_for_its_recipient_and_a_live_one_does_not() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (caller, empty) = (local(&alice).await, json!({}));
    let live = || SendOptions::new().live(true);
    assert_eq!(code(caller.call_with::<Value>(bob.id(), "ask", &empty, live()).await), "OFFLINE");

    let (answer, _bob) = tokio::join!(caller.call::<Value>(bob.id(), "ask", &empty), async {
        let has_mail = async || !account(&bob).waiting_mail(None).await.unwrap().items.is_empty();
        eventually("the mail waits", has_mail).await;
        client(&bob).connect(answering_as("bob")).await.unwrap()
    });
    assert_eq!(answer.unwrap()["by"], "bob");
    let answer: Value = caller.call_with(bob.id(), "ask", &empty, live()).await.unwrap();
    assert_eq!(answer["by"], "bob");
}

#[tokio::test]
async fn a_live_task_is_followed_and_cancelled_like_mail() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, SocketOptions::default()).await;
    let (alice, options) = (local(&alice).await, SendOptions::new().live(true).timeout(5 * MINUTE));
    let mut call = alice.send_with(bob.id(), "think", &json!({}), options).await.unwrap();
    let task = tasks.next().await;
    assert_eq!((task.intent().deadline().unwrap() - task.intent().sent_at()).num_minutes(), 5);

    task.write("so far");
    assert_eq!(next(&mut call).await.text, "so far");
    call.cancel().await.unwrap();
    stopped(&task).await;
    assert!(patiently("the stream ends", call.next()).await.unwrap().is_none());
    assert_eq!(code(call.result().await), "CANCELED");
}

#[tokio::test]
async fn a_deadline_past_the_limit_is_refused_over_http_and_on_a_socket() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let connection = client(&bob).connect(answering_as("bob")).await.unwrap();
    let draft = Client::draft(bob.id(), "ask", &json!({})).unwrap();

    for refused in [
        client(&bob).send_draft_within(&draft, Some(DAY)).await,
        connection.send_draft_within(&draft, Some(DAY)).await,
    ] {
        let error = refused.unwrap_err().to_string();
        assert!(error.contains("BEAM_MAX_INTENT_TIMEOUT"), "{error}");
    }
    assert!(connection.send_draft_within(&draft, Some(MINUTE)).await.unwrap().failure().is_none());
}

#[tokio::test]
async fn an_abandoned_call_cancels_its_task() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, SocketOptions::default()).await;
    let (caller, empty) = (local(&alice).await, json!({}));
    let task = tokio::select! {
        answer = caller.call::<Value>(bob.id(), "think", &empty) => panic!("{answer:?}"),
        task = tasks.next() => task,
    };
    assert_eq!((task.intent().deadline().unwrap() - task.intent().sent_at()).num_minutes(), 10);

    caller.close().await;
    let status = account(&alice).status(task.nonce(), Default::default()).await.unwrap();
    assert_eq!(
        (status.status, status.error_code.as_deref()),
        (IntentState::Failed, Some("CANCELED"))
    );
    stopped(&task).await;
}

#[tokio::test]
async fn mail_whose_receipt_was_lost_is_sent_again_and_stored_once() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let proxy = Proxy::before(directory.address).await;
    let far = beam_client::Directory::new(&proxy.address.to_string()).unwrap();
    let caller = LocalAgent::from_client(Client::new(&far, alice.identity.clone())).await.unwrap();

    // The lock holds the commit back until the way for its receipt is cut.
    let mut lock = directory.database.connect().await;
    sqlx::raw_sql("BEGIN; LOCK TABLE mail").execute(&mut lock).await.unwrap();
    let empty = json!({});
    let (call, ()) = tokio::join!(caller.send(bob.id(), "ask", &empty), async {
        let is_blocked = async || directory.database.waiting_for_locks().await > 0;
        eventually("the mail is being stored", is_blocked).await;
        proxy.cut();
        sqlx::raw_sql("COMMIT").execute(&mut lock).await.unwrap();
        let is_stored = async || !account(&bob).waiting_mail(None).await.unwrap().items.is_empty();
        eventually("the mail is stored", is_stored).await;
        proxy.restore();
    });
    let waiting = account(&bob).waiting_mail(None).await.unwrap().items;
    assert_eq!(waiting.iter().map(|mail| &mail.nonce).collect::<Vec<_>>(), [call.unwrap().nonce()]);
}

#[tokio::test]
async fn a_thread_goes_as_mail_under_one_id() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let quote = async |heard: Message, _| Ok(format!("{:?}", heard.thread_id).into());
    let thread = local(&alice).await.thread(bob.id());

    let (answer, _bob) = tokio::join!(thread.say("hello"), async {
        let has_mail = async || !account(&bob).waiting_mail(None).await.unwrap().items.is_empty();
        eventually("the mail waits", has_mail).await;
        client(&bob).connect(Handlers::new().on_talk(quote)).await.unwrap()
    });
    assert_eq!(answer.unwrap().text, format!("{:?}", Some(thread.id())));
}
