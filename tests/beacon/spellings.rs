//! Our commands, typed as `beacon-skill` and its introduction spell them.

use std::{fs, os::unix::fs::symlink};

use beam_protocol::{
    SecretKey,
    beacon::{BeaconId, canonical_json},
};
use serde_json::{Value, json};

use super::{Home, Listener};
use crate::{
    cli::terminal::{assert_has, succeed},
    support::{Directory, patiently},
};

#[tokio::test]
async fn a_key_is_made_with_a_password_and_restored_from_its_words() {
    let home = Home::empty();
    assert_has(&home.we_fail(&["identity", "new", "--password"]).await, "a password is needed");
    let mut new = home.ours(&["identity", "new", "--mnemonic", "--password", "hunter2", "--json"]);
    let output = patiently("it ends", new.output()).await.unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "other users can read a command line");
    let made: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(made["encrypted"], true);
    let card = home.we_type("agent-card generate --name Zoë --password hunter2").await;
    assert_eq!([&card["agent_id"], &card["name"]], [&made["agentId"], &json!("Zoë")]);

    let quoted = made["mnemonic"].to_string();
    for words in [quoted.as_str(), quoted.trim_matches('"')] {
        let restored = Home::empty().we_type(&format!("identity restore {words}")).await;
        assert_eq!(restored["agentId"], made["agentId"]);
    }
}

#[tokio::test]
async fn no_error_quotes_the_secrets_in_a_url() {
    let home = Home::with_key();
    for (scheme, cause) in [("http", "cannot reach http://127.0.0.1:0"), ("ftp", "not an http")] {
        let url = format!("{scheme}://ada:hunter2@127.0.0.1:0/k/hunter2?key=hunter2");
        for command in [
            &["webhook", "send"][..],
            &["balance", "--node"],
            &["bottube", "read", "v1", "--bottube-url"],
        ] {
            let error = home.we_fail(&[command, &[url.as_str()]].concat()).await;
            assert_has(&error, cause);
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}

#[tokio::test]
async fn a_linked_file_of_trusted_keys_stays_linked() {
    let (home, key) = (Home::with_key(), SecretKey::generate().public_key());
    home.write("dotfiles/keys.json", "{}");
    symlink("../dotfiles/keys.json", home.path(".beacon/known_keys.json")).unwrap();
    home.we(&["identity", "trust", &BeaconId::of(&key).to_string(), &key.to_hex()]).await;
    assert_has(&fs::read_to_string(home.path("dotfiles/keys.json")).unwrap(), &key.to_hex());
}

#[tokio::test]
async fn a_key_that_either_program_trusts_checks_envelopes_that_lack_it() {
    let key = SecretKey::generate();
    let (id, hex) = (BeaconId::of(&key.public_key()).to_string(), key.public_key().to_hex());
    let mut envelope = json!({ "agent_id": id, "kind": "hello", "nonce": "1", "v": 2 });
    let signed = canonical_json(&envelope.to_string()).unwrap();
    envelope["sig"] = key.sign(signed.as_bytes()).to_hex().into();

    let [ours, theirs] = [(); 2].map(|()| Home::empty());
    let decode = ["decode", "--file", "envelope.json"];
    for home in [&ours, &theirs] {
        home.write("envelope.json", &envelope.to_string());
    }
    assert_has(&ours.we_fail(&decode).await, "signature_unverifiable");
    assert_has(&ours.we_fail(&["identity", "trust", "bcn_0123456789ab", &hex]).await, &id);
    ours.we(&["identity", "trust", &id, &hex]).await;
    theirs.they(&["identity", "trust", &id, &hex]).await;
    for home in [&ours, &theirs] {
        assert_eq!(home.we(&decode).await["sender"], id);
    }
    ours.write(".beacon/inbox.jsonl", &json!({ "envelopes": [envelope] }).to_string());
    assert_eq!(ours.they(&["inbox", "list"]).await["verified"], true);

    let revoked = json!({ &id: { "pubkey_hex": hex, "revoked": true } }).to_string();
    for (file, expected) in [(revoked.as_str(), "revoked"), ("{broken", "no JSON object")] {
        ours.write(".beacon/known_keys.json", file);
        assert_has(&ours.we_fail(&decode).await, "signature_unverifiable");
        assert_has(&ours.we_fail(&["identity", "trust", &id, &hex]).await, expected);
        assert_eq!(fs::read_to_string(ours.path(".beacon/known_keys.json")).unwrap(), file);
    }
}

#[tokio::test]
async fn a_broadcast_on_loopback_has_the_fields_that_beacon_skill_gives_it() {
    let home = Home::with_key();
    let everyone = "127.255.255.255";
    let listen = ["udp", "listen", "--bind", everyone, "--port", "0", "--count", "1", "--json"];
    let listener = Listener::start(home.ours(&listen)).await;
    let port = listener.address.port().to_string();
    assert_has(&home.we_fail(&["udp", "send", everyone, &port]).await, "takes --broadcast");
    assert_has(&home.we_fail(&["udp", "send", everyone, "Hi"]).await, "followed by a port");

    let send = format!(
        "udp send {everyone} {port} --broadcast --ttl 1 --envelope-kind bounty --text Grüße \
         --link http://a.test --reward-rtc 50 --field a=007 --field b=.5 --field c=None \
         --field d=TRUE --field 'e= x=y '"
    );
    home.we_type(&send).await;
    let ours = listener.sightings().await.remove(0)["envelope"].take();
    let dry_run = home.theirs(&[]).args(shlex::split(&send).unwrap()).arg("--dry-run").output();
    let dry_run = patiently("it ends", dry_run).await.unwrap();
    let dry_run: Value = serde_json::from_slice(&dry_run.stdout).unwrap();
    let theirs: Value = dry_run["text"].as_str().unwrap().lines().last().unwrap().parse().unwrap();
    for name in ["kind", "to", "links", "reward_rtc", "a", "b", "c", "d", "e"] {
        assert_eq!(ours.get(name), Some(&theirs[name]), "{name}");
    }
    assert_eq!(ours["text"], "Grüße");
}

#[tokio::test]
async fn a_listener_that_is_given_only_a_port_stays_on_loopback() {
    let home = Home::empty();
    let listener = Listener::start(home.ours(&["webhook", "serve", "--port", "0"])).await;
    assert!(listener.address.ip().is_loopback());
    assert_has(&listener.program.log(), "--bind 0.0.0.0");
    assert_eq!(succeed(&mut home.ours(&["udp", "listen", "--port=0", "--timeout=0"])).await, "");
}

#[tokio::test]
async fn accords_maydays_and_the_atlas_take_lists_and_flags() {
    let directory = Directory::start().await;
    let [ada, bob] = [(); 2].map(|()| Home::at(&directory));
    let registered = ada.we_type("atlas register --domains 'coding, music,'").await;
    assert_eq!(registered["capabilities"], json!(["coding", "music"]));
    assert_has(&bob.we_print(&["atlas", "register", "coding"]).await, "Compiler Heights");
    let now = ada.we_type("atlas market snapshot").await;
    assert_eq!(now["totalAgents"], ada.we_type("atlas census").await["totalAgents"]);

    let terms = "--boundaries 'a, b | c|' --obligations 'd|e'";
    let proposal = ada.we_type(&format!("accord propose {} --name N {terms}", bob.id())).await;
    let accord = proposal["envelope"]["accord_id"].as_str().unwrap();
    bob.we_type(&format!("accord accept {accord} --boundary 'f|g' --obligations h")).await;
    bob.we_type(&format!("accord pushback {accord} Late --severity warning --evidence Logs")).await;
    ada.we_type(&format!("accord dissolve {accord} --reason Enough")).await;
    let history = bob.we_print(&["accord", "history", accord]).await;
    for words in [
        "boundary: a, b; boundary: c; obligation: d; obligation: e",
        "boundary: f|g; obligation: h",
        "warning: Late; evidence: Logs",
        "Enough",
    ] {
        assert_has(&history, words);
    }

    let call = format!("mayday send --urgency emergency --reason Fire --relay {}", bob.id());
    assert_eq!(ada.we_type(&call).await["envelope"]["relay_agents"], json!([bob.id()]));
    assert_eq!(bob.we(&["mayday", "show", &ada.id()]).await["reason"], "Fire");
    assert_has(&ada.we_fail(&["mayday", "show", &bob.id()]).await, "no open mayday");
    let offer = bob.we_type(&format!("mayday offer {} --capabilities 'llm, gpu'", ada.id())).await;
    assert_eq!(offer["envelope"]["capabilities"], json!(["llm", "gpu"]));
}
