//! This crate against `vectors.json`, which the SDKs of the other languages are held to as well.

#![cfg(test)]

use std::sync::LazyLock;

use beam_protocol::{
    Delivery, FrameError, Identity, IntentDraft, IntentFrame, Json, PayloadName, ReceivedIntent,
    ResultFrame, SignedBody, Timestamp, VerifiedIntent, sign_sorted,
};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vectors {
    identities: Identities,
    intents: Vec<Signed>,
    results: Vec<Signed>,
    signed_bodies: Vec<Signed>,
    deliveries: Vec<Delivered>,
    refused: Refusals,
}

#[derive(Deserialize)]
struct Identities {
    sender: Identity,
    recipient: Identity,
    directory: Identity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Signed {
    name: String,
    form: String,
    spelling: String,
    text: String,
    signed_text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delivered {
    name: String,
    delivered_at: String,
    attested: bool,
    signed_by_sender: bool,
    text: String,
    payload: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Refusals {
    intents: Vec<Refused>,
    results: Vec<Refused>,
    signed_bodies: Vec<Refused>,
    deliveries: Vec<Refused>,
}

#[derive(Deserialize)]
struct Refused {
    name: String,
    because: String,
    text: String,
}

static VECTORS: LazyLock<Vectors> =
    LazyLock::new(|| serde_json::from_str(include_str!("../vectors.json")).unwrap());

fn verify_intent(text: &str) -> Result<VerifiedIntent, FrameError> {
    IntentFrame::read(&Json::parse(text)?)?.verify(&VECTORS.identities.sender.public_key())
}

fn verify_result(text: &str) -> Result<(), FrameError> {
    ResultFrame::read(&Json::parse(text)?)?.verify(&VECTORS.identities.recipient.public_key())
}

fn verify_body(text: &str) -> Result<(), FrameError> {
    let key = VECTORS.identities.sender.public_key();
    SignedBody::read(&Json::parse(text)?)?.verify(&key).map(drop)
}

fn verify_delivery(text: &str) -> Result<ReceivedIntent, FrameError> {
    let Identities { recipient, directory, .. } = &VECTORS.identities;
    ReceivedIntent::verify(&Json::parse_envelope(text)?, recipient.id(), &directory.public_key())
}

fn signature_of(text: &str) -> String {
    Json::parse(text).unwrap().get("signature").unwrap().as_str().unwrap().into_owned()
}

/// Each vector that has a signed text, with its signer.
fn signed() -> impl Iterator<Item = (&'static Signed, &'static Identity)> {
    let Vectors { identities, intents, results, signed_bodies, .. } = &*VECTORS;
    let by_sender = intents.iter().chain(signed_bodies).map(|vector| (vector, &identities.sender));
    by_sender.chain(results.iter().map(|vector| (vector, &identities.recipient)))
}

fn assert_accepted<T>(vectors: &[Signed], verify: fn(&str) -> Result<T, FrameError>) {
    assert!(!vectors.is_empty());
    for vector in vectors {
        assert_eq!(verify(&vector.text).err(), None, "{}", vector.name);
    }
}

fn assert_refused<T>(vectors: &[Refused], verify: fn(&str) -> Result<T, FrameError>) {
    assert!(!vectors.is_empty());
    for vector in vectors {
        let because = match verify(&vector.text) {
            Ok(_) => "accepted",
            Err(FrameError::BadSignature) => "signature",
            Err(FrameError::Unsigned) => "unsigned",
            Err(FrameError::Field { name: "to" | "original", .. }) => "mismatch",
            Err(_) => "malformed",
        };
        assert_eq!(because, vector.because, "{}", vector.name);
    }
}

#[test]
fn every_form_and_spelling_verifies() {
    assert_accepted(&VECTORS.intents, verify_intent);
    assert_accepted(&VECTORS.results, verify_result);
    assert_accepted(&VECTORS.signed_bodies, verify_body);
}

#[test]
fn each_refusal_has_its_stated_reason() {
    assert_refused(&VECTORS.refused.intents, verify_intent);
    assert_refused(&VECTORS.refused.results, verify_result);
    assert_refused(&VECTORS.refused.signed_bodies, verify_body);
    assert_refused(&VECTORS.refused.deliveries, verify_delivery);
}

#[test]
fn each_signature_covers_its_stated_text() {
    for (vector, signer) in signed() {
        let signature = signer.sign(vector.signed_text.as_bytes());
        assert_eq!(signature.to_string(), signature_of(&vector.text), "{}", vector.name);
    }
}

#[test]
fn this_crate_signs_in_the_spelling_of_javascript() {
    for (vector, signer) in signed().filter(|(vector, _)| vector.spelling == "javascript") {
        let signed_again = if vector.form == "sorted" {
            sign_sorted(&vector.text, signer.secret_key())
        } else {
            let intent = verify_intent(&vector.text).unwrap();
            let header = intent.header().clone();
            let mut draft = IntentDraft::new(header.to, header.name, intent.payload());
            (draft.nonce, draft.timestamp) = (header.nonce, header.timestamp);
            draft.sign(signer)
        };
        let signature = signature_of(&signed_again.unwrap());
        assert_eq!(signature, signature_of(&vector.text), "{}", vector.name);
    }
}

#[test]
fn deliveries_verify_and_are_what_a_directory_writes() {
    assert!(!VECTORS.deliveries.is_empty());
    for Delivered { name, delivered_at, attested, signed_by_sender, text, payload } in
        &VECTORS.deliveries
    {
        let received = verify_delivery(text).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(received.intent.payload(), payload, "{name}");
        assert_eq!(received.intent.is_signed(), *signed_by_sender, "{name}");

        let now = delivered_at.parse::<Timestamp>().unwrap().instant();
        let directory = VECTORS.identities.directory.secret_key();
        let mut delivery = Delivery::new(&received.intent, directory, now);
        if let Some(deadline) = received.deadline {
            delivery = delivery.with_deadline(deadline);
        }
        let written = delivery.to_json(PayloadName::Payload);
        assert_eq!(written, *text, "{name}");
        assert_eq!(written.contains(r#""attestedBy":"directory""#), *attested, "{name}");
    }
}
