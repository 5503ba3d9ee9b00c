//! Mail for a connected recipient goes to its socket straight from its commit.

use serde_json::json;

use super::{mail, reaches};
use crate::support::{Directory, HOUR};

const NEVER_REWRITTEN: &str =
    "SELECT count(*) FROM mail JOIN intents USING (nonce) WHERE mail.xmin = intents.xmin";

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
