//! Key files, which each implementation must read from the other.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;

use super::{
    Home,
    home::{failure, fed},
};
use crate::cli::terminal::{assert_has, succeed};

const PASSWORD: &str = "pässwörd with spaces";

#[tokio::test]
async fn beacon_skill_reads_our_plain_file_and_our_words() {
    let home = Home::empty();
    let made = home.we(&["identity", "new", "--mnemonic"]).await;
    let words = made["mnemonic"].as_str().unwrap();
    assert!(!fs::read_to_string(home.key_file()).unwrap().contains(words));
    assert_eq!(fs::metadata(home.key_file()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(home.they(&["identity", "show"]).await["public_key_hex"], made["publicKeyHex"]);

    let elsewhere = Home::empty();
    assert_eq!(elsewhere.they(&["identity", "restore", words]).await["agent_id"], made["agentId"]);
    assert_eq!(elsewhere.we(&["encode"]).await["envelope"]["agent_id"], made["agentId"]);

    let retyped = format!("\u{feff}{}\r\n", words.to_uppercase().replace(' ', "\r\n"));
    let restore = || home.ours(&["identity", "restore", "--key", "again.key"]);
    assert_has(&failure(&mut fed(restore(), "only three words")).await, "this has 3");
    assert_has(&succeed(&mut fed(restore(), &retyped)).await, &home.id());
}

#[tokio::test]
async fn beacon_skill_reads_our_encrypted_file() {
    let home = Home::empty();
    assert_has(&home.we_fail(&["identity", "new", "--encrypt"]).await, "BEACON_PASSWORD");
    assert!(!home.key_file().exists());

    home.write("password.txt", &format!("\u{feff}{PASSWORD}\r\n"));
    let made = home.we(&["identity", "new", "--password-file", "password.txt"]).await;
    assert!(!fs::read_to_string(home.key_file()).unwrap().contains("private_key_hex"));
    let shown = home.they(&["identity", "show", "--password", PASSWORD]).await;
    assert_eq!(shown["agent_id"], made["agentId"]);
}

#[tokio::test]
async fn we_sign_with_its_encrypted_file_or_not_at_all() {
    let home = Home::empty();
    let made = home.they(&["identity", "new", "--password", PASSWORD]).await;
    assert_eq!(home.we(&["identity", "show"]).await["agentId"], made["agent_id"]);

    let signed = succeed(home.ours(&["encode"]).env("BEACON_PASSWORD", PASSWORD)).await;
    assert_has(&signed, made["public_key_hex"].as_str().unwrap());
    let wrong = failure(home.ours(&["encode"]).env("BEACON_PASSWORD", "another")).await;
    assert_has(&wrong, "the password is wrong");
    assert!(!wrong.contains("[BEACON"));
    assert_has(&home.we_fail(&["encode"]).await, "a password is needed");
}

#[tokio::test]
async fn a_key_is_found_where_it_is_named_and_never_overwritten() {
    let home = Home::empty();
    assert_has(&home.we_fail(&["encode"]).await, "beacon identity new");
    home.we(&["identity", "new"]).await;
    let before = fs::read(home.key_file()).unwrap();
    assert_has(&home.we_fail(&["identity", "new"]).await, "never overwritten");
    assert_eq!(fs::read(home.key_file()).unwrap(), before);

    let other = home.we(&["identity", "new", "--key", "other.key"]).await;
    let mut show = home.ours(&["identity", "show", "--json"]);
    let shown: Value =
        succeed(show.env("BEACON_IDENTITY_PATH", "other.key")).await.parse().unwrap();
    assert_eq!(shown["agentId"], other["agentId"]);

    home.we(&["identity", "export", "--key", "other.key", "--identity", "other.json"]).await;
    let signed = home.we(&["encode", "--identity", "other.json"]).await;
    assert_eq!(signed["envelope"]["agent_id"], other["agentId"]);
}
