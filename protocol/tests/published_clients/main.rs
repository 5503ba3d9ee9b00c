//! This crate against the published Python and TypeScript clients, over random payloads.

#![cfg(test)]

mod alterations;
mod cases;
mod peer;

use beam_protocol::{
    DEFAULT_MAX_FRAME_BYTES, Delivery, FrameError, Identity, IntentDraft, IntentFrame, Json, Nonce,
    PayloadName, PublicKey, ReceivedIntent, ResultDraft, ResultFrame, SecretKey, VerifiedIntent,
};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::{
    alterations::alterations,
    cases::{Case, cases},
    peer::Peer,
};

const RECIPIENT: &str = "recipient@beam.directory";

fn verify_intent(frame: &str, key: &PublicKey) -> Result<VerifiedIntent, FrameError> {
    IntentFrame::read(&Json::parse(frame)?)?.verify(key)
}

fn verify_result(frame: &str, key: &PublicKey) -> Result<(), FrameError> {
    ResultFrame::read(&Json::parse(frame)?)?.verify(key)
}

fn assert_verifies(frame: &str, key: &PublicKey) -> VerifiedIntent {
    verify_intent(frame, key).unwrap_or_else(|error| panic!("{error}: {frame}"))
}

/// `json` after JavaScript has parsed it and written it again.
fn respelled(node: &mut Peer, json: &str) -> String {
    node.ask(&json!({ "operation": "respell", "json": json }))
}

fn assert_frames_verify_under_their_key_only(mut client: Peer) {
    let stranger = SecretKey::generate().public_key();
    for case in cases() {
        let signed = client.sign(&case);

        let intent = assert_verifies(&signed.intent, &signed.public_key);
        assert_eq!(intent.header().name, case.name);
        let stored = assert_verifies(&intent.original_frame(), &signed.public_key);
        assert_eq!(stored.fingerprint(), intent.fingerprint(), "{}", signed.intent);
        assert_eq!(verify_result(&signed.result, &signed.public_key), Ok(()), "{}", signed.result);

        assert_eq!(verify_intent(&signed.intent, &stranger).err(), Some(FrameError::BadSignature));
        assert_eq!(verify_result(&signed.result, &stranger), Err(FrameError::BadSignature));
    }
}

fn assert_altered_frames_never_verify(mut client: Peer) {
    // Each case yields dozens of frames, and each of those is tried in every signing form.
    for case in cases().step_by(5) {
        let signed = client.sign(&case);
        for intent in alterations(&signed.intent) {
            assert!(verify_intent(&intent, &signed.public_key).is_err(), "{intent}");
        }
        for result in alterations(&signed.result) {
            assert!(verify_result(&result, &signed.public_key).is_err(), "{result}");
        }
    }
}

/// Delivers each intent to the TypeScript client and to this crate's own check.
fn assert_deliveries_verify(mut send: impl FnMut(&Case) -> VerifiedIntent) {
    let mut node = Peer::node();
    let directory = SecretKey::generate();
    let deliverable = cases()
        .map(|case| send(&case))
        .filter(|intent| intent.frame_size() <= DEFAULT_MAX_FRAME_BYTES);
    let mut delivered = 0;
    for intent in deliverable {
        let message = Delivery::new(&intent, &directory, Utc::now()).to_json(PayloadName::Payload);

        let seen: Value = node.ask(&json!({ "operation": "receive", "message": message }));
        let payload = respelled(&mut node, intent.payload());
        assert_eq!(seen, json!({ "valid": true, "payload": payload }), "{message}");

        let json = Json::parse_envelope(&message).unwrap();
        let received = ReceivedIntent::verify(&json, &intent.header().to, &directory.public_key())
            .unwrap_or_else(|error| panic!("{error}: {message}"));
        assert_eq!(received.intent.payload(), intent.payload());
        assert_eq!(received.intent.sender_key(), intent.sender_key());
        delivered += 1;
    }
    assert!(delivered > cases().count() / 2, "most cases are too large to deliver");
}

fn sent_by(mut client: Peer) -> impl FnMut(&Case) -> VerifiedIntent {
    move |case| {
        let signed = client.sign(case);
        assert_verifies(&signed.intent, &signed.public_key)
    }
}

/// Unlike the published clients, this crate sends numbers and keys as they were written.
fn sent_by_rust(age: TimeDelta) -> impl FnMut(&Case) -> VerifiedIntent {
    let sender = Identity::generate("rust@acme.beam.directory".parse().unwrap());
    move |case| {
        let mut draft = IntentDraft::new(RECIPIENT.parse().unwrap(), &case.name, &case.payload);
        draft.timestamp = (Utc::now() - age).into();
        assert_verifies(&draft.sign(&sender).unwrap(), &sender.public_key())
    }
}

#[test]
fn frames_signed_by_python_verify() {
    assert_frames_verify_under_their_key_only(Peer::python());
}

#[test]
fn frames_signed_by_node_verify() {
    assert_frames_verify_under_their_key_only(Peer::node());
}

#[test]
fn altered_frames_from_python_never_verify() {
    assert_altered_frames_never_verify(Peer::python());
}

#[test]
fn altered_frames_from_node_never_verify() {
    assert_altered_frames_never_verify(Peer::node());
}

#[test]
fn node_accepts_deliveries_from_python() {
    assert_deliveries_verify(sent_by(Peer::python()));
}

#[test]
fn node_accepts_deliveries_from_node() {
    assert_deliveries_verify(sent_by(Peer::node()));
}

#[test]
fn node_accepts_deliveries_from_rust() {
    assert_deliveries_verify(sent_by_rust(TimeDelta::zero()));
}

#[test]
fn node_accepts_deliveries_that_waited_a_day() {
    assert_deliveries_verify(sent_by_rust(TimeDelta::days(1)));
}

#[test]
fn node_accepts_results_from_rust_whose_numbers_it_would_not_respell() {
    let mut node = Peer::node();
    let key = SecretKey::generate();
    for case in cases() {
        let payload = respelled(&mut node, &case.payload);
        let frame = ResultDraft::success(Nonce::random(), payload).sign(&key).unwrap();

        let request =
            json!({ "operation": "checkResult", "frame": frame, "publicKey": key.public_key() });
        assert_eq!(node.ask::<Value>(&request), json!({ "valid": true }), "{frame}");
    }
}

/// The TypeScript client loses this key while it sorts a result, and so sends it unsigned.
#[test]
fn a_proto_key_verifies_only_where_node_signed_it() {
    let case = Case { payload: r#"{"__proto__":{"a":1}}"#.into(), ..cases().next().unwrap() };
    let signed = Peer::node().sign(&case);

    assert_eq!(assert_verifies(&signed.intent, &signed.public_key).payload(), case.payload);
    assert_eq!(verify_result(&signed.result, &signed.public_key), Err(FrameError::BadSignature));
}
