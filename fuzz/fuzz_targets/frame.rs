//! The Beam frame parser, and the way of a frame from its sender to its recipient.

#![no_main]

use std::sync::LazyLock;

use beam_protocol::{
    Delivery, FrameError, Identity, IntentDraft, IntentFrame, Json, PayloadName, ReceivedIntent,
    ResultFrame, SecretKey, SignedBody, VerifiedIntent, json::JsonError, sign_sorted,
};
use libfuzzer_sys::fuzz_target;
use serde_json::value::RawValue;

static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::from_seed(&[7; 32]));

fuzz_target!(|text: &str| {
    let parsed = Json::parse(text);
    let by_serde = serde_json::from_str::<&RawValue>(text).map(RawValue::get).ok();
    let json = match parsed {
        Ok(json) => json,
        Err(JsonError::Syntax { .. }) => return assert_eq!(by_serde, None),
        // Depth and repeated keys are this parser's own limits.
        Err(_) => return,
    };
    assert_eq!(by_serde, Some(json.raw()));

    if let Ok(body) = SignedBody::read(&json) {
        assert!(body.verify(&KEY.public_key()).is_err(), "no seed is signed with this key");
    }
    // A fuzzer cannot guess a signature, so what it finds is signed here.
    if ResultFrame::read(&json).is_ok()
        && let Ok(signed) = sign_sorted(text, &KEY)
    {
        let json = Json::parse(&signed).expect("signing keeps it JSON");
        let result = ResultFrame::read(&json).expect("signing keeps it a result");
        assert_eq!(result.verify(&KEY.public_key()), Ok(()));
    }
    if IntentFrame::read(&json).is_ok()
        && let Ok(intent) = sign_sorted(text, &KEY).and_then(|signed| verify(&signed))
    {
        arrives_unchanged(&intent);
        arrives_unchanged(&in_the_ordered_form(&intent));
    }
});

fn verify(frame: &str) -> Result<VerifiedIntent, FrameError> {
    IntentFrame::read(&Json::parse(frame)?)?.verify(&KEY.public_key())
}

fn in_the_ordered_form(intent: &VerifiedIntent) -> VerifiedIntent {
    let header = intent.header();
    let mut draft = IntentDraft::new(header.to.clone(), &header.name, intent.payload());
    (draft.nonce, draft.timestamp) = (header.nonce.clone(), header.timestamp.clone());
    let frame = draft.sign(&Identity::new(header.from.clone(), KEY.clone()));
    frame.and_then(|frame| verify(&frame)).expect("what was read can be sent")
}

/// Through the mailbox, which stores the original frame, and through a delivery.
fn arrives_unchanged(intent: &VerifiedIntent) {
    let stored = verify(&intent.original_frame()).expect("the stored frame verifies");
    assert_eq!(stored.fingerprint(), intent.fingerprint());

    let header = intent.header();
    let delivery = Delivery::new(intent, &KEY, header.timestamp.instant());
    let message = delivery.to_json(PayloadName::Payload);
    let message = Json::parse_envelope(&message).expect("a delivery is JSON");
    let received = ReceivedIntent::verify(&message, &header.to, &KEY.public_key());
    assert_eq!(received.expect("a delivery verifies").intent.payload(), intent.payload());
}
