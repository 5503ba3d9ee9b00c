use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::*;

fn alice() -> Identity {
    Identity::new("alice@beam.directory".parse().unwrap(), SecretKey::from_seed(&[1; 32]))
}

fn bob() -> BeamId {
    "bob@acme.beam.directory".parse().unwrap()
}

fn directory() -> SecretKey {
    SecretKey::from_seed(&[2; 32])
}

fn verify(frame: &str) -> Result<VerifiedIntent, FrameError> {
    IntentFrame::read(&Json::parse(frame)?)?.verify(&alice().public_key())
}

fn deliver(intent: &VerifiedIntent, delay: TimeDelta) -> String {
    Delivery::new(intent, &directory(), Utc::now() + delay).to_json(PayloadName::Payload)
}

fn receive(message: &str) -> Result<ReceivedIntent, FrameError> {
    ReceivedIntent::verify(&Json::parse_envelope(message)?, &bob(), &directory().public_key())
}

fn signed(payload: &str) -> String {
    IntentDraft::new(bob(), "greet", payload).sign(&alice()).unwrap()
}

#[test]
fn a_frame_that_javascript_can_check_passes_unchanged() {
    let frame = signed(r#"{"b":"é","2":[1.5]}"#);
    let intent = verify(&frame).unwrap();
    let message = deliver(&intent, TimeDelta::zero());
    let key = alice().public_key();
    assert_eq!(
        message,
        format!(r#"{{"type":"intent","frame":{frame},"senderPublicKey":"{key}"}}"#)
    );
    assert_eq!(intent.frame_size(), frame.len());
    assert!(receive(&message).is_ok());
}

#[test]
fn numbers_that_javascript_would_respell_are_attested_and_kept() {
    let payload = r#"{"price":1.0,"id":12345678901234567890}"#;
    let message = deliver(&verify(&signed(payload)).unwrap(), TimeDelta::zero());
    assert!(message.contains(r#""attestedBy":"directory""#));
    let received = receive(&message).unwrap().intent;
    assert_eq!((received.payload(), *received.sender_key()), (payload, alice().public_key()));
}

#[test]
fn old_mail_gets_a_fresh_timestamp() {
    let delay = TimeDelta::days(2);
    let received = receive(&deliver(&verify(&signed("{}")).unwrap(), delay)).unwrap();
    assert!(received.delivered_timestamp.check_fresh(Utc::now() + delay).is_ok());
    assert!(received.intent.header().timestamp.check_fresh(Utc::now()).is_ok());
}

#[test]
fn an_attestation_covers_one_original_only() {
    let attest = |payload| -> Value {
        let message = deliver(&verify(&signed(payload)).unwrap(), TimeDelta::days(1));
        serde_json::from_str(&message).unwrap()
    };
    let mut message = attest(r#"{"pay":1}"#);
    message["original"] = attest(r#"{"pay":9}"#)["original"].take();
    assert!(receive(&message.to_string()).is_err());
}

#[test]
fn fields_outside_the_ordered_form_are_dropped() {
    for payload in ["{}", r#"{"attested":1.0}"#] {
        let frame = signed(payload).replacen('{', r#"{"onBehalfOf":"eve@beam.directory","#, 1);
        let intent = verify(&frame).unwrap();
        assert_eq!(intent.on_behalf_of(), None);
        assert!(!deliver(&intent, TimeDelta::zero()).contains("eve@"));
    }
}

#[test]
fn the_sorted_form_covers_a_delegation() {
    let mut draft = IntentDraft::new(bob(), "book", "{}");
    draft.on_behalf_of = Some("carol@beam.directory".parse().unwrap());
    let frame = draft.sign(&alice()).unwrap();
    assert_eq!(verify(&frame).unwrap().on_behalf_of(), draft.on_behalf_of.as_ref());
    assert_eq!(verify(&frame.replace("carol@", "eve@")).unwrap_err(), FrameError::BadSignature);
}

#[test]
fn a_stored_original_verifies_as_the_same_frame() {
    for payload in [r#"{"b":1,"1":"\u00e9"}"#, r#"{"n":1e3}"#] {
        let intent = verify(&signed(payload)).unwrap();
        assert_eq!(verify(&intent.original_frame()).unwrap().fingerprint(), intent.fingerprint());
    }
}

#[test]
fn a_malformed_frame_names_its_field() {
    let frame: Value = serde_json::from_str(&signed("{}")).unwrap();
    for (field, value, named) in [
        ("v", json!(1), "v"),
        ("intent", json!(""), "intent"),
        ("intent", json!("a\0b"), "intent"),
        ("to", json!("bob@example"), "to"),
        ("nonce", json!("a b"), "nonce"),
        ("timestamp", json!("yesterday"), "timestamp"),
        ("payload", json!([]), "payload"),
        ("params", json!({}), "payload"),
        ("signature", json!("AAAA"), "signature"),
    ] {
        let mut spoiled = frame.clone();
        spoiled[field] = value;
        let error = verify(&spoiled.to_string()).unwrap_err();
        assert!(matches!(error, FrameError::Field { name, .. } if name == named), "{error}");
    }
}

/// A delivery to `bob@harbor.beam.directory` of what `alice@quay.example` has signed.
fn remote_delivery(directory: &SecretKey) -> (VerifiedIntent, String) {
    let alice = Identity::generate("alice@quay.beam.directory".parse().unwrap());
    let bob: BeamId = "bob@harbor.beam.directory".parse().unwrap();
    let (from, to) = ("alice@quay.example".parse().unwrap(), "bob@harbor.example".parse().unwrap());
    let mut draft = IntentDraft::new(bob.clone(), "pay", r#"{"sum":1.0}"#);
    let parties = draft.parties.insert(Parties { from, to }).clone();

    let text = draft.sign(&alice).unwrap();
    let json = Json::parse(&text).unwrap();
    let intent = IntentFrame::read(&json).unwrap().verify(&alice.public_key()).unwrap();
    let intent = intent.between(parties.from.to_id(), bob, parties.from);
    let delivery = Delivery::new(&intent, directory, Utc::now());
    let message = delivery.to_json(PayloadName::Payload);
    (intent, message)
}

#[test]
fn a_remote_intent_is_the_same_after_storage_and_after_delivery() {
    let directory = SecretKey::generate();
    let (intent, message) = remote_delivery(&directory);
    let (stored, to) = (intent.to_stored(), &intent.header().to);
    let stored = Json::parse_envelope(&stored).unwrap();
    assert!(IntentFrame::read(&stored).is_err());

    let message = Json::parse_envelope(&message).unwrap();
    let received = ReceivedIntent::verify(&message, to, &directory.public_key()).unwrap();
    for same in
        [received.intent, VerifiedIntent::from_stored(&stored, intent.sender_key()).unwrap()]
    {
        assert_eq!((same.header(), same.remote()), (intent.header(), intent.remote()));
        assert_eq!((same.fingerprint(), same.is_signed()), (intent.fingerprint(), true));
    }
}

#[test]
fn a_delivery_whose_remote_names_another_sender_is_refused() {
    let directory = SecretKey::generate();
    let (intent, message) = remote_delivery(&directory);
    for other in ["alice@bank.example", "boss@quay.example", "alice@quay.beam.directory"] {
        let named = |address| format!(r#""address":"{address}""#);
        let forged = message.replace(&named("alice@quay.example"), &named(other));
        let forged = Json::parse_envelope(&forged).unwrap();
        let verdict = ReceivedIntent::verify(&forged, &intent.header().to, &directory.public_key());
        assert!(matches!(verdict, Err(FrameError::Field { name: "remote", .. })), "{other}");
    }
}
