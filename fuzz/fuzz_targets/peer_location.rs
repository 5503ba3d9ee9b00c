//! What says where a peer is: its TXT record, and its introduction.

#![no_main]

use std::sync::LazyLock;

use beam_federation::{Introduction, Location};
use beam_protocol::{PublicKey, SecretKey};
use libfuzzer_sys::fuzz_target;

/// The pinned key. In the seeds it has signed for the next, and that one for [`URL`].
static PINNED: LazyLock<PublicKey> = LazyLock::new(|| SecretKey::from_seed(&[7; 32]).public_key());
static NEXT: LazyLock<PublicKey> = LazyLock::new(|| SecretKey::from_seed(&[8; 32]).public_key());
const URL: &str = "https://beam.quay.example";

fuzz_target!(|text: &str| {
    if let Ok(location) = text.parse::<Location>() {
        means_one_thing(&location);
    }
    if let Ok(introduction) = serde_json::from_str::<Introduction>(text)
        && let Some(location) = introduction.location_vouched_by(&PINNED)
    {
        assert_eq!((location.url.as_str(), location.key), (URL, *NEXT));
    }
});

/// As a record, as a pin in the database, and as the target of a request.
fn means_one_thing(location: &Location) {
    let record = location.to_string();
    assert!(record.len() <= 255 && record.is_ascii(), "{record}");
    assert_eq!(record.parse().as_ref(), Ok(location));

    let pin = serde_json::to_string(location).expect("it can be written");
    assert_eq!(serde_json::from_str(&pin).ok().as_ref(), Some(location));

    // The signature covers this text, and the HTTP client sends what it parses to.
    let endpoint = location.url.endpoint();
    let url = url::Url::parse(&endpoint).expect("an endpoint is a URL");
    assert_eq!(url.as_str(), endpoint);
    assert!(url.path().ends_with("/federation") && url.username().is_empty());
}
