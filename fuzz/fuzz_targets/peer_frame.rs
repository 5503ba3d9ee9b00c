//! A frame from another directory on its way to its recipient, and a delivery that has `remote`.
//! The `frame` target covers results, which are read the same wherever they come from.

#![no_main]

use std::sync::LazyLock;

use beam_protocol::{
    Address, AgentName, BeamId, Delivery, IntentFrame, Json, PayloadName, ReceivedIntent,
    SecretKey, VerifiedIntent, sign_sorted,
};
use libfuzzer_sys::fuzz_target;

const FRAME: &str = r#"{"v":"1","intent":"pay","from":"alice@quay.example","to":"bob@harbor.example","nonce":"n-1","timestamp":"2026-01-01T00:00:00.000Z","payload":{"sum":1}}"#;

static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::from_seed(&[7; 32]));
static SENDER: LazyLock<Address> = LazyLock::new(|| parsed("alice@quay.example"));
static RECIPIENT: LazyLock<BeamId> = LazyLock::new(|| parsed("bob@harbor.beam.directory"));
static GENUINE: LazyLock<VerifiedIntent> = LazyLock::new(|| admit(FRAME).expect("it is good"));
static DELIVERY: LazyLock<String> = LazyLock::new(|| deliver(&GENUINE));

fuzz_target!(|text: &str| {
    if let Some(intent) = admit(text) {
        arrives_unchanged(&intent);
        // A fuzzer cannot guess a signature, so what it finds is signed here.
        if let Some(signed) = sign_sorted(text, &KEY).ok().and_then(|frame| admit(&frame)) {
            arrives_unchanged(&signed);
        }
    } else if Json::parse(text).is_ok_and(|json| json.get("address").is_some()) {
        changes_nothing_attested(text);
    }
});

fn parsed<T: std::str::FromStr>(text: &str) -> T {
    text.parse().ok().expect("it is well-formed")
}

/// As a directory admits a frame that quay has handed in for Bob.
fn admit(frame: &str) -> Option<VerifiedIntent> {
    let json = Json::parse(frame).ok().filter(|json| json.get("onBehalfOf").is_none())?;
    let frame = IntentFrame::read(&json).ok()?;
    let parties = frame.parties();
    (parties.from.can_mean(&SENDER) && parties.to.can_mean(&parsed("bob@harbor.example")))
        .then_some(())?;
    let intent = frame.verify_if_signed(&KEY.public_key()).ok()?;
    Some(intent.between(SENDER.stand_in(), RECIPIENT.clone(), SENDER.clone().into()))
}

fn deliver(intent: &VerifiedIntent) -> String {
    Delivery::new(intent, &KEY, intent.header().timestamp.instant()).to_json(PayloadName::Payload)
}

fn receive(delivery: &str) -> Option<VerifiedIntent> {
    let message = Json::parse_envelope(delivery).ok()?;
    Some(ReceivedIntent::verify(&message, &RECIPIENT, &KEY.public_key()).ok()?.intent)
}

/// Through the mailbox, and through a delivery.
fn arrives_unchanged(intent: &VerifiedIntent) {
    let stored = intent.to_stored();
    let stored = Json::parse_envelope(&stored).expect("what is stored is JSON");
    let stored = VerifiedIntent::from_stored(&stored, &KEY.public_key()).expect("it verifies");
    let received = receive(&deliver(&stored)).expect("a delivery verifies");
    assert_eq!(received.fingerprint(), intent.fingerprint());
    assert_eq!(received.is_signed(), intent.is_signed());
    assert_is_from_the_sender(&received, intent);
}

/// No directory's signature covers `remote`, so whatever stands there must agree with what one does.
fn changes_nothing_attested(remote: &str) {
    let (attested, _) = DELIVERY.split_once(r#","remote":"#).expect("it has `remote`");
    if let Some(received) = receive(&format!(r#"{attested},"remote":{remote}}}"#)) {
        assert_is_from_the_sender(&received, &GENUINE);
    }
}

fn assert_is_from_the_sender(received: &VerifiedIntent, sent: &VerifiedIntent) {
    let (got, wanted) = (received.header(), sent.header());
    assert_eq!(
        (&got.from, &got.name, &got.nonce),
        (&SENDER.stand_in(), &wanted.name, &wanted.nonce)
    );
    assert_eq!((received.payload(), received.on_behalf_of()), (sent.payload(), None));
    let name = received.remote().map(|remote| &remote.address);
    assert_eq!(name, Some(&AgentName::Address(SENDER.clone())));
}
