//! The vectors that every SDK opens, and the rules for pins and reports.

use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::STANDARD};
use beam_protocol::{
    Identity, Parties,
    api::{EncryptionKey, ProgressEvent, ProgressReport, Successor},
};
use chrono::{TimeDelta, Utc};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    cipher::KeyBytes,
    message::{Context, Direction},
    *,
};
use crate::KeyRecord;

static VECTORS: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../protocol/sealed-vectors.json")).unwrap()
});

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

fn cases(pointer: &str) -> &'static [Value] {
    let cases = VECTORS.pointer(pointer).unwrap().as_array().unwrap();
    assert!(!cases.is_empty());
    cases
}

fn identity(name: &str) -> Identity {
    read(&VECTORS["identities"][name])
}

fn key_for(message: &Value) -> OpeningKey {
    read(&VECTORS["keys"][message["key"].as_str().unwrap()]["privateKey"])
}

fn info_of(message: &Value) -> Vec<u8> {
    read::<Context>(message).info(match message["direction"].as_str().unwrap() {
        "intent" => Direction::Intent,
        "result" => Direction::Result,
        _ => Direction::Progress {
            run: message["run"].as_str().unwrap(),
            seq: read(&message["seq"]),
        },
    })
}

/// The plaintext, as far as the code that receives such a message keeps it.
fn open(message: &Value) -> Option<Value> {
    let (context, key, sealed) =
        (read::<Context>(message), key_for(message), message["sealed"].to_string());
    let opener = ReplyOpener { context: context.clone(), key: key.clone() };
    match message["direction"].as_str().unwrap() {
        "intent" => context.open_intent(&[OpeningKey::generate(), key], &sealed).map(|(payload, seal)| {
            json!({ "replyKey": seal.reply_key, "payload": payload.parse::<Value>().unwrap() })
        }),
        "result" => opener.open_result(&sealed).map(|content| content.parse().unwrap()),
        _ => {
            let event = json!({ "run": message["run"], "seq": message["seq"], "data": message["sealed"], "at": Utc::now() });
            opener.open_report(&serde_json::from_str(&event.to_string()).unwrap()).map(|content| json!(content))
        }
    }
}

#[test]
fn the_rfcs_vector_of_our_suite_opens() {
    let vector = cases("/rfc9180").iter().find(|vector| vector["aead_id"] == 2).unwrap();
    let bytes = |name: &str| hex::decode(vector[name].as_str().unwrap()).unwrap();
    let key = OpeningKey(KeyBytes(bytes("skRm").try_into().unwrap()));
    assert_eq!(key.sealing_key().0.0[..], bytes("pkRm"));
    let sealed = [bytes("enc"), bytes("ct")].concat();
    assert_eq!(key.open_bytes(&bytes("info"), &sealed, &bytes("aad")), Some(bytes("pt")));
}

#[test]
fn the_shared_messages_open_and_the_refused_ones_do_not() {
    for message in cases("/messages") {
        assert_eq!(info_of(message), message["info"].as_str().unwrap().as_bytes());
        assert_eq!(open(message), message["plaintext"].as_str().unwrap().parse().ok(), "{message}");
    }
    for message in cases("/refused/messages") {
        assert_eq!(open(message), None, "{}", message["name"]);
    }
}

fn file_of(size: &Value) -> Vec<u8> {
    (0..251).cycle().take(read(size)).collect()
}

fn file_chunks() -> Chunks {
    Chunks::new(&read(&VECTORS["files"][0]["sealedKey"]))
}

#[test]
fn files_seal_to_the_shared_bytes_however_they_are_cut() {
    for file in cases("/files") {
        let (plaintext, mut sealer) = (file_of(&file["size"]), file_chunks());
        let mut sealed: Vec<u8> =
            plaintext.chunks(10_000).flat_map(|piece| sealer.seal(piece, false).unwrap()).collect();
        sealed.extend(sealer.seal(&[], true).unwrap());
        assert_eq!(file["sealedSha256"], hex::encode(Sha256::digest(&sealed)));
        assert_eq!(file["sealedSize"], sealed_size(plaintext.len() as u64));
        assert_eq!(file_chunks().open(&sealed, true), Some(plaintext));
    }
}

#[test]
fn a_file_that_is_cut_or_reordered_does_not_open() {
    for file in cases("/refused/files") {
        let sealed = file["sealed"].as_str().map(|text| STANDARD.decode(text).unwrap());
        let sealed = sealed.unwrap_or_else(|| {
            let whole = file_chunks().seal(&file_of(&file["size"]), true).unwrap();
            let chunks: Vec<_> = whole.chunks(65_552).collect();
            read::<Vec<usize>>(&file["chunks"])
                .iter()
                .flat_map(|&index| chunks[index])
                .copied()
                .collect()
        });
        assert_eq!(file_chunks().open(&sealed, true), None, "{}", file["name"]);
    }
}

fn pin_of(agent: &Identity) -> PeerPin {
    PeerPin::of_identity(agent.id().clone().into(), agent.public_key())
}

fn former(agent: &Identity, status: &str, successor: &Value) -> KeyRecord {
    read(&json!({
        "beamId": agent.id(),
        "publicKey": agent.public_key(),
        "status": status,
        "createdAt": Utc::now(),
        "successor": successor,
    }))
}

fn rotation(old: &Identity, new: &Identity) -> Value {
    let text =
        json!({ "action": "keys.rotate", "beamId": old.id(), "newPublicKey": new.public_key() });
    json!(Successor::new(text.to_string(), old.sign(text.to_string().as_bytes())))
}

#[test]
fn the_shared_key_and_rotation_are_believed_and_the_refused_ones_are_not() {
    let (recipient, successor) = (identity("recipient"), identity("successor").public_key());
    let (pin, key) = (pin_of(&recipient), recipient.public_key());
    let first = |record: &Value| PeerPin::first(&pin.name, key, Some(&read(record)), &[]);
    let pinned = first(&VECTORS["encryptionKey"]["record"]).unwrap().sealing_key();
    assert_eq!(json!(pinned), VECTORS["keys"]["recipient"]["publicKey"]);
    for case in cases("/refused/encryptionKeys") {
        assert!(first(&case["record"]).is_err(), "{}", case["name"]);
    }

    let follow =
        |rotation| pin.after_signature(successor, &[former(&recipient, "rotated", rotation)]);
    assert_eq!(follow(&VECTORS["rotation"]).unwrap().identity_key, successor);
    for case in cases("/refused/rotations") {
        assert_eq!(follow(case).unwrap_err().code(), Some("KEY_CHANGED"), "{}", case["name"]);
    }
}

#[test]
fn a_former_key_vouches_only_for_what_is_pinned_already_and_only_until_it_is_revoked() {
    let (old, new) = (identity("recipient"), identity("successor"));
    let sign = |signer, byte, days| {
        EncryptionKey::sign(signer, &[byte; 32], Utc::now() - TimeDelta::days(days))
    };
    let (known, history) = (sign(&old, 1, 2), [former(&old, "rotated", &rotation(&old, &new))]);
    let pin = PeerPin::first(&pin_of(&new).name, new.public_key(), Some(&known), &history).unwrap();
    let after = |offered: &EncryptionKey, history: &[KeyRecord]| {
        pin.after_record(new.public_key(), Some(offered), history)
    };

    assert_eq!(after(&known, &history).unwrap(), pin);
    assert!(after(&known, &[former(&old, "revoked", &Value::Null)]).is_err());
    assert!(after(&sign(&old, 2, 1), &history).is_err());
    assert!(after(&sign(&new, 2, 3), &history).unwrap_err().to_string().contains("older"));
    assert_ne!(after(&sign(&new, 2, 1), &history).unwrap().sealing_key(), pin.sealing_key());
    assert!(pin.after_signature(old.public_key(), &history).is_err());
}

#[test]
fn mail_that_was_signed_before_a_rotation_counts_until_its_key_is_revoked() {
    let (old, new) = (identity("recipient"), identity("successor"));
    let history = |status| [former(&old, status, &rotation(&old, &new))];
    let pin = pin_of(&old).after_signature(new.public_key(), &history("rotated")).unwrap();
    assert_eq!(pin.after_signature(old.public_key(), &history("rotated")).unwrap(), pin);
    assert!(pin.after_signature(old.public_key(), &history("revoked")).is_err());
}

#[test]
fn rotations_that_go_round_in_a_circle_end() {
    let (one, other) = (identity("recipient"), identity("successor"));
    let history = [(&one, &other), (&other, &one)]
        .map(|(old, new)| former(old, "rotated", &rotation(old, new)));
    assert!(pin_of(&one).after_signature(identity("stranger").public_key(), &history).is_err());
}

/// The payload as its recipient opens it, and the two ends of the way back.
fn exchange(payload: &str) -> (String, ReplySeal, ReplyOpener) {
    let [from, to] = ["sender", "recipient"].map(|name| identity(name).id().clone().into());
    let context = Context::new(Parties { from, to }, "work", &"n1".parse().unwrap());
    let (recipient, key) = (OpeningKey::generate(), OpeningKey::generate());
    let sealed = context.seal_intent(recipient.sealing_key(), payload, key.sealing_key()).unwrap();
    assert!(is_sealed(&sealed));
    let (payload, seal) = context.clone().open_intent(&[recipient], &sealed).unwrap();
    (payload, seal, ReplyOpener { context, key })
}

#[test]
fn a_payload_arrives_on_one_line_with_its_numbers_and_strings_as_written() {
    let (payload, ..) = exchange("{\r\n \"a \\\" \\\\\": [1.50, \" \"]\n}");
    assert_eq!(payload, r#"{"a \" \\":[1.50," "]}"#);
    assert!(!is_sealed(r#"{"$sealed":{},"more":1}"#) && !is_sealed("[{}]"));
}

#[test]
fn reports_are_shown_once_in_order_and_never_from_a_replaced_run() {
    let (_, seal, opener) = exchange("{}");
    let report = |run: &str, index: u64, is_sealed: bool| {
        let mut report = ProgressReport::new(run, index * 2);
        report.text = Some(format!("{run}{index}"));
        if is_sealed {
            seal.seal_report(&mut report, index).unwrap();
        }
        ProgressEvent::new(report, Utc::now())
    };
    let sealed =
        [("a", 2), ("a", 1), ("a", 1), ("a", 3), ("a", 2), ("b", 1), ("a", 3), ("a", 1), ("b", 2)];
    let events = sealed.map(|(run, index)| report(run, index, true)).into_iter();

    let mut reports = SealedReports::new(opener);
    let shown: Vec<_> = events
        .chain([report("b", 3, false)])
        .filter_map(|event| reports.open(event)?.text)
        .collect();
    assert_eq!(shown, ["a1", "a2", "b1", "b2"]);
}
