//! `beacon inbox`.

use std::fs;

use serde_json::{Value, json};

use super::{Home, Listener};
use crate::{
    cli::terminal::assert_has,
    support::{Directory, MINUTE},
};

const FILE: &str = ".beacon/received.jsonl";

async fn texts(home: &Home, flags: &str) -> Value {
    let entries = home.we_type(&format!("inbox list {flags}")).await;
    entries.as_array().unwrap().iter().map(|entry| entry["envelope"]["text"].clone()).collect()
}

async fn receive(home: &Home, flags: &str) {
    let listener = Listener::ours(home, "webhook", 1).await;
    let url = listener.url("/beacon/inbox");
    assert_has(&home.we_fail(&["webhook", "send", &url, "--field", "ts=1"]).await, "stale_ts");
    home.we_type(&format!("webhook send {url} {flags}")).await;
    listener.sightings().await;
}

#[tokio::test]
async fn what_a_listener_accepted_is_listed_shown_and_marked() {
    let home = Home::with_key();
    assert_eq!(home.we_print(&["inbox", "list"]).await, "No envelopes.\n");
    receive(&home, "--kind hello --text First").await;
    receive(&home, "--kind bounty --text Second --field nonce=two").await;
    assert_eq!(texts(&home, "").await, json!(["First", "Second"]));
    assert_eq!(texts(&home, "--limit 1").await, json!(["Second"]));
    assert_eq!(texts(&home, "--kind hello").await, json!(["First"]));
    assert_eq!(texts(&home, "--since 9999999999.5").await, json!([]));
    assert_eq!(texts(&home, "--since 2999-01-01").await, json!([]));
    assert_eq!(texts(&home, "--since 1h").await, json!(["First", "Second"]));

    home.write("shown.json", &home.we_print(&["inbox", "show", "two"]).await);
    assert_eq!(home.we(&["decode", "shown.json"]).await["sender"], home.id());
    home.we(&["inbox", "read", "two"]).await;
    assert_eq!(texts(&home, "--unread").await, json!(["First"]));
    assert_eq!(home.we(&["inbox", "count"]).await["count"], 2);
    assert_has(&home.we_fail(&["inbox", "read", "three"]).await, "no envelope has the nonce");
}

#[tokio::test]
async fn a_broken_line_spoils_no_other_and_the_oldest_file_gives_way() {
    let home = Home::with_key();
    let lengthen = |tail: &str| {
        home.write(FILE, &(fs::read_to_string(home.path(FILE)).unwrap() + tail));
    };
    receive(&home, "First").await;
    lengthen("\n{\"receivedAt\":");
    receive(&home, "Second").await;
    for (text, kept) in
        [("Third", json!(["First", "Second", "Third"])), ("Fourth", json!(["Third", "Fourth"]))]
    {
        lengthen(&format!("\n{}", "x".repeat(8 << 20)));
        receive(&home, text).await;
        assert_eq!(texts(&home, "").await, kept);
    }
}

#[tokio::test]
async fn a_listener_goes_on_where_it_cannot_write() {
    let home = Home::with_key();
    fs::create_dir(home.path(&format!("{FILE}.lock"))).unwrap();
    receive(&home, "Hi").await;
    assert_eq!(texts(&home, "").await, json!([]));
}

#[tokio::test]
async fn mail_is_listed_once_and_only_for_its_key() {
    let directory = Directory::start().await;
    let [ada, bob] = [(); 2].map(|()| Home::at(&directory));
    bob.we(&["heartbeat", "send"]).await;
    ada.we(&["send", &bob.id(), "--text", "Hi"]).await;
    assert_eq!(texts(&bob, "").await, json!(["Hi"]));
    assert_eq!(texts(&bob, "").await, json!(["Hi"]));
    directory.clock.advance(2 * MINUTE);
    assert_eq!(texts(&bob, "").await, json!(["Hi"]));

    bob.we(&["identity", "new", "--key", "other.key"]).await;
    assert_eq!(texts(&bob, "--key other.key").await, json!([]));
}
