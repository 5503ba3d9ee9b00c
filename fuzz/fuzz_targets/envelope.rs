//! The Beacon decoder, and everything that reads what it finds.

#![no_main]

use std::sync::LazyLock;

use beam_protocol::{
    SecretKey,
    beacon::{
        Card, Draft, Envelope, MAX_ENVELOPE_BYTES, MAX_ENVELOPES_PER_BODY, Message, Reason,
        VerifiedEnvelope, canonical_json, decode_body,
    },
};
use chrono::DateTime;
use libfuzzer_sys::fuzz_target;

static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::from_seed(&[7; 32]));

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let decoded = decode_body(&text);
    assert!(decoded.len() <= MAX_ENVELOPES_PER_BODY + 1);
    for envelope in decoded.iter().flatten() {
        is_stable(envelope);
    }
    // Signing is slow, and one envelope reaches the same code as many.
    if let Some(envelope) = decoded.iter().flatten().next() {
        survives_signing(envelope);
    }
    if let Ok(card) = Card::verify(&text) {
        assert_eq!(Card::verify(card.as_json()), Ok(card));
    }
});

/// What a receiver stores or passes on must read back as the same envelope.
fn is_stable(envelope: &Envelope) {
    let json = envelope.as_json();
    assert!(json.len() <= MAX_ENVELOPE_BYTES);
    assert!(json.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    assert_eq!(canonical_json(json).as_deref(), Ok(json));
    assert_eq!(envelope.to_raw_value().get(), json);
    let post = format!("before {{\n{}\n}} after", envelope.frame());
    assert_eq!(decode_body(&post), [Ok(envelope.clone())]);
}

/// A fuzzer cannot guess a signature, so the fields are signed here to get past that check.
fn survives_signing(envelope: &Envelope) {
    let now = DateTime::UNIX_EPOCH;
    let draft = Draft::new("").nonce("n").at(now).with_fields(envelope.as_json());
    let Ok(signed) = draft.and_then(|draft| draft.sign(&KEY)) else { return };
    let verified = match signed.verify(None) {
        Ok(verified) => verified,
        Err(rejection) => return assert_eq!(rejection.reason, Reason::Malformed),
    };
    if let Ok(stamp) = verified.check_freshness(now) {
        assert!((-900..=120).contains(&stamp.ts.timestamp()) && !stamp.nonce.is_empty());
    }
    means_the_same_when_rewritten(&verified);
}

fn means_the_same_when_rewritten(verified: &VerifiedEnvelope) {
    let Ok(message) = verified.message() else { return };
    let draft = match message.clone() {
        Message::Heartbeat(beat) => Draft::from(beat),
        Message::Accord(step) => Draft::from(step),
        Message::MaydayOffer(offer) => Draft::from(offer),
        // A mayday's hash covers fields that its type does not keep.
        Message::Mayday(_) | Message::Other => return,
    };
    let Ok(rewritten) = draft.nonce("n").at(DateTime::UNIX_EPOCH).sign(&KEY) else { return };
    assert_eq!(rewritten.verify(None).and_then(|again| again.message()), Ok(message));
}
