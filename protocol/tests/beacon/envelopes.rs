//! Signatures, freshness and the kinds that have a meaning.

use beam_protocol::beacon::{
    Bundle, Card, CardDraft, Draft, Envelope, Heartbeat, InboxReply, Mayday, MaydayOffer, Message,
    Reason, Receipt, Status, Urgency, canonical_json,
};
use chrono::DateTime;
use serde_json::{Value, json};

use crate::{id, key, reason, verified};

const NOW: i64 = 1_767_225_600;

/// Signs exactly these fields, as another implementation might.
pub fn signed_by_hand(seed: u8, mut fields: Value) -> Envelope {
    let text = canonical_json(&fields.to_string()).unwrap();
    fields["sig"] = json!(key(seed).sign(text.as_bytes()).to_hex());
    Envelope::parse(&fields.to_string()).unwrap()
}

#[test]
fn no_field_can_be_changed_added_or_dropped() {
    let draft = Draft::new("bounty").to(id(2)).with("reward_rtc", 5.0);
    let original: Value = draft.sign(&key(1)).unwrap().as_json().parse().unwrap();
    let known_key = key(1).public_key();
    let verdict = |forged: &Value| {
        reason(Envelope::parse(&forged.to_string()).unwrap().verify(Some(&known_key)))
    };
    for name in original.as_object().unwrap().keys().map(String::as_str).chain(["extra"]) {
        let mut forged = original.clone();
        forged[name] = json!("forged");
        assert_eq!(verdict(&forged), Reason::SignatureInvalid, "{name}");
        forged.as_object_mut().unwrap().remove(name);
        match name {
            "extra" => {}
            "sig" => assert_eq!(verdict(&forged), Reason::LegacyUnsigned),
            _ => assert_eq!(verdict(&forged), Reason::SignatureInvalid, "{name}"),
        }
    }
    let mut respelled = original;
    respelled["reward_rtc"] = json!(5);
    assert_eq!(verdict(&respelled), Reason::SignatureInvalid);
}

#[test]
fn the_key_is_the_embedded_one_or_a_known_one_and_must_fit_the_id() {
    let [one, two] = [1, 2].map(|seed| key(seed).public_key());
    let bare = signed_by_hand(1, json!({ "agent_id": id(1) }));
    assert_eq!(bare.claimed_id(), Some(id(1)));
    assert_eq!(reason(bare.verify(None)), Reason::SignatureUnverifiable);
    assert_eq!(reason(bare.verify(Some(&two))), Reason::SignatureInvalid);
    assert_eq!(bare.verify(Some(&one)).unwrap().sender(), id(1));

    let nameless = signed_by_hand(1, json!({ "pubkey": one.to_hex() }));
    assert_eq!(nameless.verify(Some(&two)).unwrap().sender(), id(1));
    let impostor = signed_by_hand(1, json!({ "pubkey": one.to_hex(), "agent_id": id(2) }));
    assert_eq!(reason(impostor.verify(Some(&two))), Reason::SignatureInvalid);

    let v1 = Draft::new("hello").unsigned().unwrap();
    assert!(v1.frame().starts_with("[BEACON v1]\n{"));
    assert_eq!(reason(v1.verify(Some(&one))), Reason::LegacyUnsigned);
}

#[test]
fn freshness_is_judged_to_the_second() {
    let now = DateTime::from_timestamp(NOW, 999_000_000).unwrap();
    for (nonce, ts, expected) in [
        (json!("n"), json!(NOW - 900), Ok(NOW - 900)),
        (json!("n"), json!(NOW - 901), Err(Reason::StaleTs)),
        (json!("n"), json!(NOW + 120), Ok(NOW + 120)),
        (json!("n"), json!(NOW + 121), Err(Reason::FutureTs)),
        (json!(7), json!(NOW as f64 + 0.9), Ok(NOW)),
        (json!(" n "), json!(format!(" {NOW} ")), Ok(NOW)),
        (json!("n"), json!(1e300), Err(Reason::FutureTs)),
        (json!("n"), json!(-1e300), Err(Reason::StaleTs)),
        (json!("n"), json!("NaN"), Err(Reason::MissingTs)),
        (json!("n"), Value::Null, Err(Reason::MissingTs)),
        (json!(" "), Value::Null, Err(Reason::MissingNonce)),
        (json!("n".repeat(129)), json!(NOW), Err(Reason::Malformed)),
    ] {
        let envelope = verified(1, Draft::new("hello").with("nonce", nonce).with("ts", ts));
        let outcome = envelope.check_freshness(now);
        let outcome = outcome.map(|stamp| stamp.ts.timestamp()).map_err(|why| why.reason);
        assert_eq!(outcome, expected, "{}", envelope.as_json());
    }
}

#[test]
fn typed_messages_come_back_as_they_were_signed() {
    let beat =
        Heartbeat { name: "é".into(), status: Status::Degraded, beat_count: 3, uptime_s: 9 };
    assert_eq!(verified(1, beat.clone()).message(), Ok(Message::Heartbeat(beat)));
    let offer = MaydayOffer { capabilities: vec!["gpu".into()], text: "come".into() };
    assert_eq!(verified(1, offer.clone()).message(), Ok(Message::MaydayOffer(offer)));
    let bundle = Some(Bundle { hash: "ab".into(), size: 7 });
    let short = Mayday { urgency: Urgency::Emergency, bundle, ..Mayday::default() };
    assert_eq!(verified(1, short.clone()).message(), Ok(Message::Mayday(short)));
    assert_eq!(verified(1, Draft::new("want")).message(), Ok(Message::Other));
}

#[test]
fn a_wrong_field_is_named() {
    for (kind, name, value) in [
        ("heartbeat", "status", json!("asleep")),
        ("heartbeat", "beat_count", json!(-1)),
        ("heartbeat", "name", json!("a\0b")),
        ("mayday", "urgency", json!(3)),
        ("mayday", "content_hash", json!("0".repeat(32))),
        ("mayday_offer", "capabilities", json!("gpu")),
        ("accord", "accord_id", json!("acc_1")),
    ] {
        let rejection = verified(1, Draft::new(kind).with(name, value)).message().unwrap_err();
        assert_eq!(rejection.reason, Reason::Malformed);
        assert!(rejection.detail.starts_with(name), "{rejection}");
    }
}

#[test]
fn a_changed_card_does_not_verify() {
    let draft = CardDraft { topics: vec!["rust".into()], ..CardDraft::default() };
    let card = draft.sign(&key(1)).unwrap();
    assert_eq!((card.id(), card.topics()), (id(1), &draft.topics[..]));
    for (from, to, expected) in [
        ("rust", "java", Reason::SignatureInvalid),
        (&id(1).to_string(), &id(2).to_string(), Reason::SignatureInvalid),
        ("signature", "remark", Reason::LegacyUnsigned),
        ("agent_id", "remark", Reason::Malformed),
    ] {
        assert_eq!(reason(Card::verify(&card.as_json().replace(from, to))), expected, "{from}");
    }
}

#[test]
fn replies_have_the_originals_shape_and_tolerate_new_reasons() {
    let accepted = Receipt::verified(&verified(1, Draft::new("hello").nonce("n")), Ok(()));
    let result = json!({ "nonce": "n", "kind": "hello", "verified": true, "accepted": true, "reason": "ok" });
    let reply = json!({ "ok": true, "received": 1, "results": [result] });
    assert_eq!(json!(InboxReply::new(vec![accepted])), reply);

    let novel = reply.to_string().replace(r#":"ok""#, r#":"novel""#);
    let read: InboxReply = serde_json::from_str(&novel).unwrap();
    assert_eq!(read.results[0].reason, Reason::Other);
}
