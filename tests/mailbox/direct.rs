//! Mail for a connected recipient goes to its socket straight from its commit.

use serde_json::json;

use super::{mail, reaches};
use crate::support::{Agent, Directory, HOUR, Intent, MINUTE, eventually};

const NEVER_REWRITTEN: &str =
    "SELECT count(*) FROM mail JOIN intents USING (nonce) WHERE mail.xmin = intents.xmin";
const INSERT_WAITS: &str =
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
    AND wait_event_type = 'Lock' AND starts_with(query, 'INSERT INTO mail')";

#[tokio::test]
async fn it_is_written_once_shows_as_delivered_and_comes_again_if_unanswered() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let intent = mail(&alice, &bob).await;
    let first = socket.next_of("intent").await;
    assert_eq!(directory.database.number(NEVER_REWRITTEN).await, 1);
    reaches("delivered", &intent, &alice).await;
    socket.assert_quiet().await;

    let mut socket = bob.connect().await;
    assert_eq!(socket.next_of("intent").await, first, "it reads the same from storage");
    directory.clock.advance(HOUR);
    assert_eq!(socket.answer_next(&bob, json!({})).await["frame"]["nonce"], intent.nonce);
    reaches("answered", &intent, &alice).await;
}

#[tokio::test]
async fn its_time_runs_out_while_other_mail_keeps_being_answered() {
    let directory = Directory::with_flags(&["--intent-timeout=1"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let ignored = mail(&alice, &bob).await;
    socket.next_of("intent").await;
    for _ in 0..200 {
        mail(&alice, &bob).await;
        if socket.answer_next(&bob, "{}").await["frame"]["nonce"] == ignored.nonce {
            return;
        }
        directory.clock.advance(std::time::Duration::from_millis(50));
    }
    panic!("it never came again");
}

#[tokio::test]
async fn it_keeps_to_the_window_and_overtakes_nothing_that_waits() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut sender, mut socket) = (alice.connect().await, bob.connect().await);
    let intents: Vec<_> = (0..400).map(|_| alice.intent(&bob, "{}")).collect();
    let mut unsent =
        intents.iter().map(|it| format!(r#"{{"type":"intent","queue":true,"frame":{it}}}"#));
    for message in unsent.by_ref().take(100) {
        sender.send(message).await;
    }
    for intent in &intents[..64] {
        assert_eq!(socket.next_of("intent").await["frame"]["nonce"], intent.nonce);
    }
    socket.assert_quiet().await;

    // New mail keeps coming while the backlog shrinks, so it goes now one way and now the other.
    for intent in &intents[..64] {
        socket.send_result(bob.result(&intent.nonce, "{}")).await;
    }
    for intent in &intents[64..] {
        if let Some(message) = unsent.next() {
            sender.send(message).await;
        }
        assert_eq!(socket.answer_next(&bob, "{}").await["frame"]["nonce"], intent.nonce);
    }
}

#[tokio::test]
async fn nothing_is_handed_over_if_its_commit_fails() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, mut database) = (bob.connect().await, directory.database.connect().await);
    let fail_at_commit = "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'no'; END $$;
        CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON mail INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION fail()";
    sqlx::raw_sql(fail_at_commit).execute(&mut database).await.unwrap();
    let intent = alice.intent(&bob, "{}");
    // More often than the window has places, so none may stay taken.
    for _ in 0..70 {
        alice.queue(&intent).await.expect(500);
    }
    socket.assert_quiet().await;

    sqlx::raw_sql("DROP TRIGGER fail ON mail").execute(&mut database).await.unwrap();
    alice.queue(&intent).await.expect(202);
    assert_eq!(socket.next_of("intent").await["frame"]["nonce"], intent.nonce);
}

/// Queues mail for a connected recipient, whose commit waits until `meanwhile` is done.
async fn queue_slowly(
    directory: &Directory,
    sender: &Agent,
    intent: &Intent,
    meanwhile: impl Future,
) {
    let mut holder = directory.database.connect().await;
    sqlx::raw_sql("BEGIN; LOCK mail IN SHARE MODE").execute(&mut holder).await.unwrap();
    let release = async {
        let is_waiting = async || directory.database.number(INSERT_WAITS).await == 1;
        eventually("the mail waits for the lock", is_waiting).await;
        meanwhile.await;
        drop(holder);
    };
    tokio::join!(sender.queue(intent), release).0.expect(202);
}

#[tokio::test]
async fn a_rule_that_is_made_during_its_commit_holds() {
    let directory = Directory::with_flags(&["--database-connections=12"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, "{}"));
    let rule = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": alice.id(), "effect": "deny" });
    queue_slowly(&directory, &alice, &intent, async { bob.post("/acl", rule).await.expect(201) })
        .await;

    let state = reaches("failed", &intent, &alice).await;
    assert!(state["deliveredAt"].is_null(), "{state}");
    socket.assert_quiet().await;
}

#[tokio::test]
async fn it_is_not_delivered_if_it_expires_during_its_commit() {
    let flags = ["--database-connections=12", "--mail-lifetime=10"];
    let directory = Directory::with_flags(&flags).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, "{}"));
    queue_slowly(&directory, &alice, &intent, async { directory.clock.advance(MINUTE) }).await;

    reaches("expired", &intent, &alice).await;
    socket.assert_quiet().await;
}
