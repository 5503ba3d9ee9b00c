//! The one profile of RFC 9421 in which requests and replies are signed.

use std::fmt::Write;

use base64::{Engine, engine::general_purpose::STANDARD};
use beam_protocol::{PublicKey, REPLAY_WINDOW, SecretKey, Signature};
use chrono::{DateTime, Utc};
use http::{HeaderMap, HeaderName, HeaderValue};
use sfv::{BareItem, Dictionary, FieldType, InnerList, ListEntry, Parser};
use sha2::{Digest, Sha256};

const CONTENT_DIGEST: HeaderName = HeaderName::from_static("content-digest");
const SIGNATURE_INPUT: HeaderName = HeaderName::from_static("signature-input");
const SIGNATURE: HeaderName = HeaderName::from_static("signature");

/// Why a request or a reply proves nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SignatureError {
    /// It has none.
    #[error("it is not signed")]
    Unsigned,
    /// The named part is missing, or is not as the profile has it.
    #[error("its `{0}` is not as the profile has it")]
    Profile(&'static str),
    /// The body has changed.
    #[error("its Content-Digest is not that of its body")]
    Digest,
    /// Something else has.
    #[error("its signature does not verify")]
    Forged,
    /// It is too old, or from the future.
    #[error("it was signed over five minutes from now: check both clocks")]
    Stale,
}

/// A POST, as far as its signature and that of its reply cover it.
#[derive(Debug, Clone)]
pub struct Post {
    target: String,
    digest: String,
}

/// Each covered component, as it is named and with its value.
type Components<'a> = [(&'static str, &'a str)];

impl Post {
    /// `target` is the whole URL.
    pub fn new(target: String, body: &[u8]) -> Self {
        Self { target, digest: digest_of(body) }
    }

    /// The headers that sign it.
    pub fn sign(&self, key: &SecretKey, now: DateTime<Utc>) -> HeaderMap {
        sign(&self.components(), &self.digest, key, now)
    }

    /// The key that has signed it. Whether that key may speak is for the caller to say.
    pub fn verify(
        &self,
        headers: &HeaderMap,
        now: DateTime<Utc>,
    ) -> Result<PublicKey, SignatureError> {
        let (key, created) = verify(&self.components(), &self.digest, headers)?;
        let is_fresh =
            created.abs_diff(now.timestamp()) <= REPLAY_WINDOW.num_seconds().unsigned_abs();
        is_fresh.then_some(key).ok_or(SignatureError::Stale)
    }

    /// The headers that sign a reply to it.
    pub fn sign_reply(
        &self,
        status: u16,
        body: &[u8],
        key: &SecretKey,
        now: DateTime<Utc>,
    ) -> HeaderMap {
        let (status, digest) = (status.to_string(), digest_of(body));
        sign(&self.reply_components(&status, &digest), &digest, key, now)
    }

    /// The key that has signed a reply to it. Its time does not matter: no two requests have one
    /// digest, and a directory must be able to say that a clock is wrong.
    pub fn verify_reply(
        &self,
        status: u16,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<PublicKey, SignatureError> {
        let (status, digest) = (status.to_string(), digest_of(body));
        verify(&self.reply_components(&status, &digest), &digest, headers).map(|(key, _)| key)
    }

    fn components(&self) -> [(&'static str, &str); 3] {
        [
            (r#""@method""#, "POST"),
            (r#""@target-uri""#, &self.target),
            (r#""content-digest""#, &self.digest),
        ]
    }

    fn reply_components<'a>(
        &'a self,
        status: &'a str,
        digest: &'a str,
    ) -> [(&'static str, &'a str); 5] {
        [
            (r#""@status""#, status),
            (r#""content-digest""#, digest),
            (r#""@method";req"#, "POST"),
            (r#""@target-uri";req"#, &self.target),
            (r#""content-digest";req"#, &self.digest),
        ]
    }
}

fn digest_of(body: &[u8]) -> String {
    format!("sha-256=:{}:", STANDARD.encode(Sha256::digest(body)))
}

fn sign(
    components: &Components<'_>,
    digest: &str,
    key: &SecretKey,
    now: DateTime<Utc>,
) -> HeaderMap {
    let (names, created, id) = (names_of(components), now.timestamp(), key.public_key());
    let parameters = format!(r#"{names};created={created};keyid="{id}";alg="ed25519""#);
    let signature = key.sign(signature_base(components, &parameters).as_bytes());
    let headers = [
        (CONTENT_DIGEST, digest.to_owned()),
        (SIGNATURE_INPUT, format!("beam={parameters}")),
        (SIGNATURE, format!("beam=:{signature}:")),
    ];
    let value = |text| HeaderValue::try_from(text).expect("it is printable ASCII");
    headers.into_iter().map(|(name, text)| (name, value(text))).collect()
}

/// Checks the first signature, whatever its label. Returns its key and its `created`.
fn verify(
    components: &Components<'_>,
    digest: &str,
    headers: &HeaderMap,
) -> Result<(PublicKey, i64), SignatureError> {
    use SignatureError::{Forged, Profile, Unsigned};

    let (inputs, signatures) =
        (dictionary(headers, SIGNATURE_INPUT)?, dictionary(headers, SIGNATURE)?);
    let (label, entry) = inputs.first().ok_or(Unsigned)?;
    let ListEntry::InnerList(InnerList { items, params }) = entry else {
        return Err(Profile("Signature-Input"));
    };
    let serialized = |entry: ListEntry| vec![entry].serialize().unwrap_or_default();
    let parameters = serialized(entry.clone());
    if serialized(InnerList::new(items.clone()).into()) != names_of(components) {
        return Err(Profile("Signature-Input"));
    }

    let text = |name: &str| params.get(name).and_then(BareItem::as_string).map(|it| it.as_str());
    let key: PublicKey = text("keyid").and_then(|id| id.parse().ok()).ok_or(Profile("keyid"))?;
    let created = params.get("created").and_then(BareItem::as_integer).ok_or(Profile("created"))?;
    if params.contains_key("alg") && text("alg") != Some("ed25519") {
        return Err(Profile("alg"));
    }
    let signature = signatures.get(label).and_then(signature_in).ok_or(Profile("Signature"))?;

    if headers.get(CONTENT_DIGEST).is_none_or(|given| given != digest) {
        return Err(SignatureError::Digest);
    }
    let holds = key.verifies(signature_base(components, &parameters).as_bytes(), &signature);
    holds.then_some((key, created.into())).ok_or(Forged)
}

fn dictionary(headers: &HeaderMap, name: HeaderName) -> Result<Dictionary, SignatureError> {
    let value = headers.get(name).ok_or(SignatureError::Unsigned)?;
    Parser::new(value.as_bytes()).parse().map_err(|_| SignatureError::Profile("Signature"))
}

fn signature_in(entry: &ListEntry) -> Option<Signature> {
    let ListEntry::Item(item) = entry else { return None };
    Signature::from_hex(&hex::encode(item.bare_item.as_byte_sequence()?))
}

fn names_of(components: &Components<'_>) -> String {
    format!("({})", Vec::from_iter(components.iter().map(|(name, _)| *name)).join(" "))
}

fn signature_base(components: &Components<'_>, parameters: &str) -> String {
    let mut base = String::new();
    for (name, value) in components {
        let _ = writeln!(base, "{name}: {value}");
    }
    base + r#""@signature-params": "# + parameters
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    fn post(target: &str, body: &str) -> Post {
        Post::new(target.to_owned(), body.as_bytes())
    }

    #[test]
    fn a_request_is_good_for_one_target_one_body_and_five_minutes() {
        let (key, now) = (SecretKey::generate(), Utc::now());
        let request = post("https://a.example/federation", "{}");
        let headers = request.sign(&key, now);
        assert_eq!(request.verify(&headers, now), Ok(key.public_key()));

        let elsewhere = post("https://b.example/federation", "{}");
        assert_eq!(elsewhere.verify(&headers, now), Err(SignatureError::Forged));
        let altered = post("https://a.example/federation", "[]");
        assert_eq!(altered.verify(&headers, now), Err(SignatureError::Digest));
        for minutes in [-6, 6] {
            let then = now + TimeDelta::minutes(minutes);
            assert_eq!(request.verify(&headers, then), Err(SignatureError::Stale));
        }
    }

    #[test]
    fn a_reply_is_good_for_one_request_and_one_status() {
        let (key, now) = (SecretKey::generate(), Utc::now());
        let request = post("https://a.example/federation", "1");
        let headers = request.sign_reply(200, b"{}", &key, now);
        assert_eq!(request.verify_reply(200, &headers, b"{}"), Ok(key.public_key()));

        assert_eq!(request.verify_reply(403, &headers, b"{}"), Err(SignatureError::Forged));
        let another = post("https://a.example/federation", "2");
        assert_eq!(another.verify_reply(200, &headers, b"{}"), Err(SignatureError::Forged));
        let as_request = post("https://a.example/federation", "{}").verify(&headers, now);
        assert_eq!(as_request, Err(SignatureError::Profile("Signature-Input")));
    }
}
