//! What the inbox takes, and how it refuses the rest.

use beam_protocol::{
    SecretKey,
    beacon::{Card, Draft, canonical_json},
};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::UdpSocket;

use super::{Peer, post, rows};
use crate::support::{Caller, DAY, Directory, HOUR, eventually};

/// Signs exactly these fields, where a draft would add what is missing.
fn signed_as_is(key: &SecretKey, mut fields: Value) -> String {
    let text = canonical_json(&fields.to_string()).unwrap();
    fields["sig"] = key.sign(text.as_bytes()).to_hex().into();
    fields.to_string()
}

#[tokio::test]
async fn the_directory_is_a_node_with_a_card_of_its_own() {
    let directory = Directory::start().await;
    let text = directory.get("/.well-known/beacon.json").await.text;
    let card = Card::verify(&text).unwrap();
    let health = json!({ "ok": true, "beacon_version": "1.0.0", "agent_id": card.id() });
    assert_eq!(directory.get("/beacon/health").await.ok(), health);
    directory.post("/beacon/cards", text).await.refused(403, "RESERVED");
}

#[tokio::test]
async fn a_first_envelope_registers_an_ordinary_agent() {
    let directory = Directory::start().await;
    let peer = Peer::new(&directory);
    let envelope = peer.sign("hello", json!({ "from": "Scout", "nonce": "n1" }));
    let receipt = json!({ "nonce": "n1", "kind": "hello", "verified": true, "accepted": true, "reason": "ok" });
    let reply = directory.post("/beacon/inbox", envelope).await.ok();
    assert_eq!(reply, json!({ "ok": true, "received": 1, "results": [receipt] }));

    let found = directory.get("/agents/search?q=scout").await.ok();
    assert_eq!(found["agents"][0]["beamId"], json!(peer.id().beam_id()));
    assert_eq!(found["agents"][0]["publicKey"], json!(peer.key.public_key()));
    let agent = peer.agent().await;
    agent.send(agent.echo("{}")).await.ok();
}

#[tokio::test]
async fn every_form_of_body_is_read() {
    let directory = Directory::start().await;
    let peer = Peer::new(&directory);
    let bare = || peer.sign("hello", json!({ "text": "Grüße {" }));
    let frames =
        || format!("Hi!\r\n[BEACON v2]\r\n{}\n[/BEACON] and [BEACON v2]\n{}", bare(), bare());
    for body in [
        format!("\u{feff}[{}, {}]", bare(), bare()),
        json!({ "text": frames() }).to_string(),
        frames(),
    ] {
        assert_eq!(directory.post("/beacon/inbox", &body).await.ok()["received"], 2, "{body}");
    }
    let latin_1 = [b"Gr\xfc\xdfe ", frames().as_bytes()].concat();
    let request = directory.request(Method::POST, "/beacon/inbox").body(latin_1);
    assert_eq!(Caller::dispatch(request).await.ok()["received"], 2);

    let mixed = directory.post("/beacon/inbox", format!("[7, {}]", bare())).await.ok();
    assert_eq!(mixed["results"][0]["reason"], "malformed");
    assert_eq!(mixed["results"][1]["reason"], "ok");
    let nothing = directory.post("/beacon/inbox", "good morning").await;
    assert_eq!(nothing.refused(400, "INVALID_REQUEST"), "No beacon envelopes found");
}

#[tokio::test]
async fn a_bad_envelope_gets_its_reason_and_changes_nothing() {
    let directory = Directory::start().await;
    let [known] = Peer::known(&directory).await;
    let (peer, now) = (Peer::new(&directory), directory.clock.now().timestamp());
    let beat = |fields| peer.sign("heartbeat", fields);
    let as_is = |fields| signed_as_is(&peer.key, fields);
    let (id, pubkey) = (peer.id(), peer.key.public_key().to_hex());
    let replayed = known.sign("heartbeat", json!({ "to": known.id() }));
    assert_eq!(post(&directory, &replayed).await["reason"], "ok");
    let unsigned = Draft::new("heartbeat").with("agent_id", known.id().to_string()).unsigned();

    let before = rows(&directory).await;
    for (reason, verified, envelope) in [
        ("legacy_unsigned", None, unsigned.unwrap().as_json().to_owned()),
        (
            "signature_invalid",
            Some(false),
            beat(json!({ "name": "a" })).replace(":\"a\"", ":\"b\""),
        ),
        ("signature_invalid", Some(false), beat(json!({})).replace(&pubkey, "not hex")),
        ("signature_invalid", Some(false), as_is(json!({ "kind": "a", "agent_id": known.id() }))),
        ("signature_unverifiable", None, as_is(json!({ "kind": "a", "agent_id": id }))),
        ("missing_nonce", Some(true), beat(json!({ "nonce": " " }))),
        ("missing_ts", Some(true), as_is(json!({ "kind": "a", "pubkey": pubkey, "nonce": "n" }))),
        ("stale_ts", Some(true), beat(json!({ "ts": now - 901 }))),
        ("future_ts", Some(true), beat(json!({ "ts": now + 600 }))),
        ("replay_nonce", Some(true), replayed),
        ("malformed", Some(true), beat(json!({ "status": "dancing" }))),
        ("malformed", Some(true), beat(json!({ "health": { "log": "x".repeat(5000) } }))),
        ("malformed", Some(true), peer.sign(&"k".repeat(194), json!({ "to": known.id() }))),
        ("malformed", Some(true), peer.sign("accord", json!({ "action": "propose" }))),
        ("malformed", Some(true), peer.sign("mayday", json!({ "content_hash": "00" }))),
        ("malformed", Some(true), peer.sign("mayday_offer", json!({}))),
        ("malformed", None, "{\"kind\":\"hello\",".to_owned()),
        ("too_large", None, as_is(json!({ "kind": "hello", "text": "x".repeat(70_000) }))),
    ] {
        let reply = directory.post("/beacon/inbox", &envelope).await.expect(400);
        let receipt = &reply["results"][0];
        assert_eq!((&receipt["reason"], &receipt["verified"]), (&json!(reason), &json!(verified)));
        assert_eq!(
            (&receipt["accepted"], &reply["error"]),
            (&json!(false), &json!("no_valid_envelopes"))
        );
        assert!(receipt["detail"].is_string(), "{receipt}");
    }
    let padded = format!("{}{}", beat(json!({})), " ".repeat(1 << 20));
    let reply = directory.post("/beacon/inbox", padded).await;
    assert_eq!(reply.json()["results"][0]["reason"], "too_large");
    assert_eq!(reply.refused(413, "TOO_LARGE"), "Payload too large");
    assert_eq!(rows(&directory).await, before);
}

#[tokio::test]
async fn a_nonce_belongs_to_its_key_outlives_a_restart_and_is_forgotten_once_stale() {
    let mut directory = Directory::start().await;
    let [alice, bob] = [(); 2].map(|()| Peer::new(&directory));
    let nonce = || json!({ "nonce": "the same" });
    assert_eq!(alice.send("hello", nonce()).await, "ok");
    assert_eq!(bob.send("hello", nonce()).await, "ok");
    directory.restart().await;
    assert_eq!(alice.send("want", nonce()).await, "replay_nonce");

    directory.clock.advance(HOUR);
    let left = async || directory.database.number("SELECT count(*) FROM beacon_nonces").await;
    eventually("the nonces are forgotten", async || left().await == 0).await;
}

#[tokio::test]
async fn a_pinned_key_need_not_be_sent_again() {
    let directory = Directory::start().await;
    let [peer] = Peer::known(&directory).await;
    directory.clock.advance(DAY);
    let ts = directory.clock.now().timestamp();
    let fields = json!({ "kind": "hello", "agent_id": peer.id(), "nonce": "n", "ts": ts });
    assert_eq!(post(&directory, &signed_as_is(&peer.key, fields)).await["reason"], "ok");
}

#[tokio::test]
async fn udp_is_off_unless_asked_for_and_never_replies() {
    assert_eq!(Directory::start().await.beacon_udp_address(), None);
    let directory = Directory::with_flags(&["--beacon-udp=127.0.0.1:0"]).await;
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    socket.connect(directory.beacon_udp_address().unwrap()).await.unwrap();
    let [peer, last] = [(); 2].map(|()| Peer::new(&directory));
    let frame = format!("any text\n\n[BEACON v2]\n{}", peer.sign("heartbeat", json!({})));
    let forged = frame.replace("heartbeat", "mayday");
    let bare = last.sign("hello", json!({}));
    let not_text: &[u8] = b"\xff\xfe[BEACON v2]\n{";
    for datagram in
        [frame.as_bytes(), frame.as_bytes(), forged.as_bytes(), not_text, b"", bare.as_bytes()]
    {
        socket.send(datagram).await.unwrap();
    }

    // Datagrams are taken in order, so any reply to the earlier ones is here by then.
    let pulse = async |peer: &Peer| directory.get(&format!("/beacon/peers/{}", peer.id())).await;
    eventually("the last has arrived", async || pulse(&last).await.status == 200).await;
    assert_eq!(pulse(&peer).await.ok()["beats"], 1);
    assert_eq!(directory.get("/beacon/maydays").await.ok()["maydays"], json!([]));
    let reply = socket.into_std().unwrap().recv(&mut [0; 1]);
    assert_eq!(reply.unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}
