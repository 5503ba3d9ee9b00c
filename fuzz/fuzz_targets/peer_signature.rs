//! The headers that sign a request or a reply, as lines of `name: value`.

#![no_main]

use std::sync::LazyLock;

use beam_federation::signature::Post;
use beam_protocol::{PublicKey, SecretKey};
use chrono::{DateTime, TimeDelta};
use http::{HeaderMap, HeaderName};
use libfuzzer_sys::fuzz_target;

/// In the seeds it has signed `{}` for [`TARGET`] at the epoch, and the reply `[]` to that.
static SIGNER: LazyLock<PublicKey> = LazyLock::new(|| SecretKey::from_seed(&[7; 32]).public_key());
const TARGET: &str = "https://beam.harbor.example/federation";

fuzz_target!(|text: &str| {
    let header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((name.parse::<HeaderName>().ok()?, value.parse().ok()?))
    };
    let headers: HeaderMap = text.lines().take(16).filter_map(header).collect();
    let (post, then) = (Post::new(TARGET.to_owned(), b"{}"), DateTime::UNIX_EPOCH);
    let (as_request, as_reply) =
        (post.verify(&headers, then), post.verify_reply(200, &headers, b"[]"));
    assert!(as_request.is_err() || as_reply.is_err());

    // Whatever is changed in the headers, they prove no other signer and nothing else.
    let Ok(signer) = as_request.or(as_reply) else { return };
    assert_eq!(signer, *SIGNER);
    assert!(post.verify(&headers, then + TimeDelta::minutes(6)).is_err());
    assert!(post.verify_reply(403, &headers, b"[]").is_err());
    let elsewhere = "https://beam.quay.example/federation";
    for other in [Post::new(elsewhere.to_owned(), b"{}"), Post::new(TARGET.to_owned(), b"[]")] {
        assert!(other.verify(&headers, then).is_err());
        assert!(other.verify_reply(200, &headers, b"[]").is_err());
    }
});
