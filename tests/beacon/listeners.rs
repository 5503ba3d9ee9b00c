//! Two peers and no directory.

use std::fs;

use beam_directory::Clock;
use beam_protocol::{
    SecretKey,
    beacon::{Draft, MAX_BODY_BYTES},
};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};
use tokio::net::UdpSocket;

use super::{
    Home, Listener,
    home::{failure, fed},
};
use crate::{
    cli::terminal::{Background, assert_has, succeed},
    support::Caller,
};

const PEER: &str = "bcn_6a3803d5f059";
const ACCORD: &str = "acc_0123456789ab";

fn column<'a>(rows: &'a [Value], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str().unwrap()).collect()
}

/// One envelope for each way to be refused, then a good one, its replay, and another good one.
fn trials() -> (Vec<String>, [&'static str; 9]) {
    let key = SecretKey::generate();
    let frame = |draft: Draft| draft.sign(&key).unwrap().frame();
    let hello = || Draft::new("hello").with("text", "genuine");
    let good = frame(hello());
    let bodies = vec![
        good.replace("genuine", "forged"),
        hello().unsigned().unwrap().frame(),
        frame(hello().at(Utc::now() - TimeDelta::hours(1))),
        frame(hello().at(Utc::now() + TimeDelta::hours(1))),
        good[..40].to_owned(),
        json!({ "kind": "é".repeat(12_000) }).to_string(),
        good.clone(),
        good,
        frame(hello()),
    ];
    let reasons = [
        "signature_invalid",
        "legacy_unsigned",
        "stale_ts",
        "future_ts",
        "malformed",
        "too_large",
        "ok",
        "replay_nonce",
        "ok",
    ];
    (bodies, reasons)
}

#[tokio::test]
async fn what_beacon_skill_sends_verifies_in_our_listeners() {
    let (them, us) = (Home::with_key(), Home::with_key());
    let (udp, webhook) =
        (Listener::ours(&us, "udp", 4).await, Listener::ours(&us, "webhook", 1).await);
    them.point_their_udp_at(udp.address);

    let port = udp.address.port().to_string();
    let bounty = ["--envelope-kind", "bounty", "--reward-rtc", "50", "--field", "share=0.00001"];
    them.they(&[&["udp", "send", "127.0.0.1", &port], &bounty[..]].concat()).await;
    them.they(&["heartbeat", "send"]).await;
    them.they(&["accord", "propose", &us.id(), "--boundaries", "Nö|Never"]).await;
    them.they(&["mayday", "send", "--reason", "Closing"]).await;
    let inbox = webhook.url("/beacon/inbox");
    let reply = them.they(&["webhook", "send", &inbox, "--text", "Grüße 🚀"]).await;
    assert_eq!((&reply["ok"], &reply["results"][0]["verified"]), (&json!(true), &json!(true)));

    let seen = [udp.sightings().await, webhook.sightings().await].concat();
    assert_eq!(column(&seen, "kind"), ["bounty", "heartbeat", "accord", "mayday", "hello"]);
    assert_eq!(column(&seen, "reason"), ["ok"; 5]);
    assert_eq!(column(&seen, "sender"), [them.id().as_str(); 5]);
    assert_eq!(seen[4]["envelope"]["text"], "Grüße 🚀");
}

#[tokio::test]
async fn every_kind_of_ours_verifies_in_beacon_skills_inbox() {
    let (them, us) = (Home::with_key(), Home::with_key());
    let inbox = Listener::start(them.theirs(&["webhook", "serve", "--host", "127.0.0.1"])).await;
    let url = inbox.url("/.well-known/beacon.json");
    assert_eq!(us.we(&["card", "verify", &url]).await["agent_id"], them.id());

    let numbers =
        r#"{"n":[1E2,0.00001,-0,123456789012345678901234567890],"\ud83d\ude00":"\u007f"}"#;
    us.we(&["webhook", "send", &inbox.address.to_string(), "Grüße", "--fields", numbers]).await;
    let commands: [&[&str]; 9] = [
        &["send", PEER],
        &["heartbeat", "send", "--status", "DEGRADED"],
        &["accord", "propose", PEER, "--obligation", "Answer"],
        &["accord", "accept", ACCORD, "--peer", PEER],
        &["accord", "pushback", ACCORD, "Why?", "--peer", PEER],
        &["accord", "acknowledge", ACCORD, "Because", "--reject", "--peer", PEER],
        &["accord", "dissolve", ACCORD, "--peer", PEER],
        &["mayday", "send", "Closing"],
        &["mayday", "offer", PEER],
    ];
    for command in commands {
        us.we(&[command, &["--inbox", &url]].concat()).await;
    }
    // It keeps an envelope that has a signature only if that is right.
    let kept = fs::read_to_string(them.path(".beacon/inbox.jsonl")).unwrap();
    let is_signed = |line: &&str| line.parse::<Value>().unwrap()["envelopes"][0]["sig"].is_string();
    assert_eq!(kept.lines().filter(is_signed).count(), 1 + commands.len());

    let stale = us.we_fail(&["webhook", "send", &url, "--fields", r#"{"ts":1}"#]).await;
    assert_has(&stale, "stale_ts");
}

#[tokio::test]
async fn our_datagram_verifies_in_beacon_skills_listener() {
    let (them, us) = (Home::with_key(), Home::with_key());
    // It checks signatures only once it trusts some key.
    let key = us.we(&["identity", "show"]).await;
    them.they_print(&["identity", "trust", &us.id(), key["publicKeyHex"].as_str().unwrap()]).await;
    let listen = ["udp", "listen", "--bind", "127.0.0.1", "--port", "38400", "--count", "1"];
    let mut listener = Listener::start(them.theirs(&listen)).await;

    us.we(&["udp", "send", &listener.address.to_string(), "Grüße"]).await;
    listener.program.printed(r#""verified": true"#).await;
}

#[tokio::test]
async fn our_inbox_names_each_refusal() {
    let home = Home::with_key();
    let listener = Listener::ours(&home, "webhook", 2).await;
    let caller = Caller::new(listener.address, Clock::default());
    assert_eq!(caller.get("/beacon/health").await.ok()["agent_id"], home.id());
    caller.get("/beacon").await.expect(404);
    let empty = caller.post("/beacon/inbox", "just words").await.expect(400);
    assert_eq!(empty["error"], "No beacon envelopes found");
    let huge = caller.post("/beacon/inbox", " ".repeat(MAX_BODY_BYTES + 1)).await.expect(413);
    assert_eq!(huge["results"][0]["reason"], "too_large");

    let (bodies, reasons) = trials();
    for (body, reason) in bodies.iter().zip(reasons) {
        let reply = caller.post("/beacon/inbox", body).await;
        let reply = reply.expect(if reason == "ok" { 200 } else { 400 });
        assert_eq!(reply["results"][0]["reason"], reason);
    }
    assert_eq!(column(&listener.sightings().await, "reason"), reasons);
}

#[tokio::test]
async fn our_udp_listener_names_each_refusal_and_never_replies() {
    let home = Home::empty();
    let listener = Listener::ours(&home, "udp", 2).await;
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let (bodies, reasons) = trials();
    for body in bodies {
        socket.send_to(body.as_bytes(), listener.address).await.unwrap();
    }
    assert_eq!(column(&listener.sightings().await, "reason"), reasons);

    let socket = socket.into_std().unwrap();
    assert_eq!(socket.recv(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_steady_heartbeat_counts_and_says_goodbye() {
    let home = Home::with_key();
    let mut listener = Listener::start(home.ours(&["udp", "listen", "127.0.0.1:0"])).await;
    let address = listener.address.to_string();
    let mut beat = home.ours(&["heartbeat", "send", "--every", "1", "--udp", &address]);
    let mut beating = Background::start(&mut beat, "was sent to").await;
    listener.program.printed(r#""beat_count":2"#).await;

    beating.interrupt();
    assert!(beating.exited().await.success());
    listener.program.printed("shutting_down").await;
}

#[tokio::test]
async fn frames_are_found_in_prose_and_printed_harmlessly() {
    let home = Home::with_key();
    let frame = home.we_print(&["encode", "grüß\x1b[2J\u{9b}\u{202e}", "--kind", "a\nok"]).await;
    let post =
        format!("\u{feff}Dear all,\n{frame}[/BEACON]\nand again:\n{frame}").replace('\n', "\r\n");
    let shown = succeed(&mut fed(home.ours(&["decode"]), &post)).await;
    assert_eq!(shown.lines().count(), 2);
    assert_has(&shown, r"grüß\u001b[2J\u009b\u202e");
    assert_has(&shown, &home.id());

    let refused = failure(&mut fed(home.ours(&["decode"]), &post.replacen("gr", "Gr", 1))).await;
    assert_has(&refused, "signature_invalid");
    assert_has(&refused, "1 of 2 envelopes did not verify");
    assert_has(&home.we_fail(&["decode"]).await, "no envelope");
}
