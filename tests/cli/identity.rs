//! The identity file: made, read, registered and rotated.

use std::{fs, os::unix::fs::PermissionsExt};

use beam_client::{Identity, KeyStatus, OtherProofs};
use serde_json::json;

use super::{
    Terminal,
    terminal::{IDENTITY_FILE, assert_has},
};
use crate::{
    client::{account, client},
    support::{Agent, Directory},
};

const ECHO: [&str; 3] = ["send", "echo@beam.directory", "ping"];

#[tokio::test]
async fn the_file_is_private_and_never_overwritten() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    let new = ["identity", "new", " Me@Beam.Directory ", "--identity", "my keys/me.json"];
    assert_eq!(terminal.json(&new).await["beamId"], "me@beam.directory");

    let path = terminal.path("my keys/me.json");
    let saved = fs::read(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&terminal.fail(&new).await, "never overwritten");
    assert_eq!(fs::read(&path).unwrap(), saved);
}

#[tokio::test]
async fn a_file_saved_on_windows_works_and_a_broken_one_is_not_quoted() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    let text = format!("\u{feff}{:#}\n", json!(bob.identity)).replace('\n', "\r\n");
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        fs::write(terminal.path(IDENTITY_FILE), bytes).unwrap();
        assert_eq!(terminal.json(&["identity", "show"]).await["beamId"], bob.id().as_str());
    }

    let secret = bob.identity.secret_key().to_pkcs8_base64();
    fs::write(terminal.path(IDENTITY_FILE), json!(secret).to_string()).unwrap();
    let error = terminal.fail(&["register"]).await;
    assert!(error.contains("no identity file") && !error.contains(&secret), "{error}");
}

#[tokio::test]
async fn registering_again_changes_only_what_is_given_and_leaves_no_key() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    terminal.run(&["identity", "new", "me@beam.directory"]).await;
    let first =
        ["register", "--name", "Me", "--capability", "read, write,", "--description", "Old"];
    assert_has(&terminal.run(&first).await, "bk_");

    assert_eq!(terminal.json(&["register", "--description", "New"]).await["description"], "New");
    let record = terminal.json(&["register", "--description", ""]).await;
    assert_eq!(record["capabilities"], json!(["read", "write"]));
    assert_eq!([&record["displayName"], &record["description"]], [&json!("Me"), &json!(null)]);
    assert_eq!(terminal.json(&["key", "list"]).await.as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn rotating_keeps_the_old_key_in_a_file() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);

    let rotation = terminal.json(&["rotate"]).await;
    let retired = ["identity", "show", "--identity", rotation["retiredFile"].as_str().unwrap()];
    assert_eq!(terminal.json(&retired).await["publicKey"], json!(bob.identity.public_key()));
    assert_eq!(bob.record().await["publicKey"], rotation["publicKey"]);
    assert_eq!(terminal.run(&ECHO).await, "{}\n");
    account(&bob).api_keys().await.unwrap();
}

#[tokio::test]
async fn a_rotation_whose_answer_was_lost_finishes_with_the_same_key() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let (terminal, next) = (Terminal::of(&bob), Identity::generate(bob.id().clone()));
    fs::write(terminal.path(&format!("next.{IDENTITY_FILE}")), json!(next).to_string()).unwrap();
    client(&bob).rotate_key(&next.public_key(), OtherProofs::Keep).await.unwrap();

    assert_eq!(terminal.json(&["rotate"]).await["publicKey"], json!(next.public_key()));
    assert_eq!(terminal.run(&ECHO).await, "{}\n");
}

#[tokio::test]
async fn rotating_a_compromised_key_ends_what_it_could_have_made() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    terminal.run(&["rotate", "--compromised"]).await;

    assert_eq!(account(&bob).api_keys().await.unwrap_err().code(), Some("UNAUTHORIZED"));
    assert_eq!(terminal.json(&["key", "list"]).await, json!([]));
    let history = client(&bob).directory().key_history(bob.id()).await.unwrap();
    let old = history.iter().find(|key| key.public_key == bob.identity.public_key());
    assert_eq!(old.unwrap().status, KeyStatus::Revoked);
}

async fn key_statuses(agent: &Agent) -> Vec<KeyStatus> {
    let history = client(agent).directory().key_history(agent.id()).await.unwrap();
    history.iter().map(|key| key.status).collect()
}

#[tokio::test]
async fn a_leak_after_an_unfinished_rotation_ends_both_keys_and_the_api_keys() {
    let directory = Directory::start().await;
    for (name, took_effect) in [("late", true), ("early", false)] {
        let bob = directory.agent(name).await;
        let (terminal, next) = (Terminal::of(&bob), Identity::generate(bob.id().clone()));
        let next_file = terminal.path(&format!("next.{IDENTITY_FILE}"));
        fs::write(next_file, json!(next).to_string()).unwrap();
        if took_effect {
            client(&bob).rotate_key(&next.public_key(), OtherProofs::Keep).await.unwrap();
        }
        terminal.run(&["rotate", "--compromised"]).await;

        assert_eq!(account(&bob).api_keys().await.unwrap_err().code(), Some("UNAUTHORIZED"));
        let expected = [KeyStatus::Active, KeyStatus::Revoked, KeyStatus::Revoked];
        assert_eq!(key_statuses(&bob).await, expected);
        assert_eq!(terminal.run(&ECHO).await, "{}\n");
    }
}

#[tokio::test]
async fn a_former_key_is_revoked_later() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let (terminal, first) = (Terminal::of(&bob), bob.identity.public_key().to_string());
    assert_has(&terminal.fail(&["revoke-key", &first]).await, "rotate first");
    terminal.run(&["rotate"]).await;
    terminal.run(&["revoke-key", &first]).await;
    assert_eq!(key_statuses(&bob).await, [KeyStatus::Active, KeyStatus::Revoked]);
}

#[tokio::test]
async fn a_deleted_agent_registers_again_in_one_command() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    assert_has(&terminal.fail(&["delete", "other@beam.directory"]).await, "you act as bob@");
    let deleted = terminal.command(&["delete", bob.id().as_str()]).output().await.unwrap();
    assert!(deleted.status.success() && deleted.stderr.is_empty(), "{deleted:?}");
    directory.get(&bob.path("")).await.refused(404, "NOT_FOUND");

    let record = terminal.json(&["register", "--name", "Bob"]).await;
    assert_eq!([&record["displayName"], &record["visibility"]], ["Bob", "public"]);
    bob.with_key(record["apiKey"].as_str().unwrap()).get(&bob.path("/api-keys")).await.ok();
}
