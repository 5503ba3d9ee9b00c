//! `seal`, and the other commands with sealed tasks.

use std::fs;

use serde_json::json;

use super::{Terminal, listen::listen, terminal::assert_has};
use crate::{
    client::sealed::{SECRET, rows_with},
    support::Directory,
};

#[tokio::test]
async fn a_sealed_listener_streams_its_answer_about_a_file() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, worker, id) = (Terminal::of(&alice), Terminal::of(&bob), bob.id().as_str());
    assert_has(&sender.fail(&["send", id, "read", "--sealed"]).await, "SEALING_REQUIRED");
    let _listener =
        listen(&worker, &["--sealed", "--stream", "--files", "--exec", r#"cat "$@""#]).await;
    assert_has(&sender.fail(&["send", id, "read", "--plain"]).await, "takes only sealed intents");

    fs::write(sender.path("a.txt"), SECRET).unwrap();
    let send = ["send", id, "read", "--attach=a.txt", "--follow", "--nonce=n1"];
    assert_eq!(sender.run(&send).await.trim(), SECRET);
    assert!(sender.run(&["status", "n1", "--follow"]).await.starts_with(SECRET));
    assert_has(&worker.run(&["status", "n1", "--follow"]).await, "only the sender's key");
    assert_eq!(rows_with(&directory, SECRET).await, 0);
}

#[tokio::test]
async fn sealed_mail_is_read_and_answered_by_hand() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, recipient) = (Terminal::of(&alice), Terminal::of(&bob).with_key_of(&bob));
    assert_has(&recipient.run(&["seal"]).await, "seal enable");
    let key = &recipient.json(&["seal", "enable"]).await["encryptionKey"]["publicKey"];
    assert_has(&sender.run(&["lookup", bob.id().as_str()]).await, key.as_str().unwrap());

    let payload = json!({ "ask": SECRET });
    sender
        .run(&["send", bob.id().as_str(), "order", &payload.to_string(), "--queue", "--nonce=n1"])
        .await;
    assert_has(&recipient.fail(&["answer", "n1"]).await, "take it from the inbox first");
    let mail = &recipient.json(&["inbox"]).await[0];
    assert_eq!([&mail["payload"], &mail["sealed"]], [&payload, &json!(true)]);
    recipient.run(&["answer", "n1", "--fail", SECRET]).await;

    assert_eq!(sender.json(&["status", "n1"]).await["result"]["error"], SECRET);
    assert_has(&sender.run(&["status", "n1", "--sealing-dir=other"]).await, "is not in");
    assert_eq!(rows_with(&directory, SECRET).await, 0);
}

#[tokio::test]
async fn new_keys_are_followed_and_the_end_of_sealing_must_be_accepted() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, recipient, id) = (Terminal::of(&alice), Terminal::of(&bob), bob.id().as_str());
    let (send, mut keys) = (["send", id, "order", "--queue"], Vec::new());
    for change in
        [&["seal", "enable"][..], &["seal", "new-key"], &["rotate"], &["rotate", "--compromised"]]
    {
        recipient.run(change).await;
        sender.run(&send).await;
        let (own, pin) =
            (recipient.json(&["seal"]).await, sender.json(&["seal", "show", id]).await);
        assert_eq!(own["identityKey"], pin["identityKey"]);
        assert_eq!(own["encryptionKey"]["publicKey"], pin["encryptionKey"]["publicKey"]);
        keys.push(pin["encryptionKey"].clone());
    }
    keys.dedup();
    assert_eq!(keys.len(), 3, "only a routine rotation keeps the encryption key");

    recipient.run(&["seal", "disable"]).await;
    assert_has(&sender.fail(&send).await, &format!("beam-directory seal accept {id}"));
    assert_has(&sender.run(&["seal", "accept", id]).await, "none");
    sender.run(&send).await;
    assert_eq!(recipient.json(&["inbox"]).await.as_array().unwrap().len(), 5);
}
