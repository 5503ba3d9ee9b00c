//! The one spelling of JSON that Beacon signs and hashes: Python's sorted, compact, ASCII output.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{MAX_ENVELOPE_BYTES, MAX_ENVELOPE_DEPTH, Reason, Rejection};
use crate::{
    Json,
    json::{Form, JsonError, Order, Spelling},
};

const CANONICAL: Form = Form(Order::PythonSorted, Spelling::PythonRebuilt);

/// The canonical spelling of any JSON text.
pub fn canonical_json(text: &str) -> Result<String, JsonError> {
    Ok(CANONICAL.render(&Json::parse(text)?))
}

/// An object for people to read: without the members called `omitted`, with no more escapes than
/// JSON demands, and with every digit of its numbers.
pub fn legible_json(object: &str, omitted: &[&str]) -> Result<String, JsonError> {
    Ok(write_without(Form(Order::AsSent, Spelling::Unicode), &Json::parse(object)?, omitted))
}

/// The canonical spelling of a value.
pub(super) fn of(value: &impl Serialize) -> Result<String, Rejection> {
    let text = serde_json::to_string(value).map_err(Rejection::malformed)?;
    Ok(canonical_json(&text)?)
}

/// The canonical spelling of an object, less the top-level members called `omitted`.
pub(super) fn without(object: &Json<'_>, omitted: &[&str]) -> String {
    write_without(CANONICAL, object, omitted)
}

fn write_without(form: Form, object: &Json<'_>, omitted: &[&str]) -> String {
    let members = object.members().unwrap_or_default().iter();
    let kept = members.filter(|(key, _)| !omitted.iter().any(|name| key.is(name)));
    let mut out = String::new();
    form.write_object(kept.collect(), &mut out);
    out
}

/// Like [`without`], for an object from outside that is to be kept, and so must be within limits.
pub(super) fn bounded(object: &Json<'_>, omitted: &[&str]) -> Result<String, Rejection> {
    if object.members().is_none() {
        return Err(Rejection::malformed("expected a JSON object"));
    }
    if object.depth() > MAX_ENVELOPE_DEPTH {
        let detail = format!("JSON may nest {MAX_ENVELOPE_DEPTH} levels deep at most");
        return Err(Rejection::malformed(detail));
    }
    let text = without(object, omitted);
    if text.len() > MAX_ENVELOPE_BYTES {
        let size = text.len();
        let detail = format!("{size} bytes of canonical JSON; the limit is {MAX_ENVELOPE_BYTES}");
        return Err(Reason::TooLarge.because(detail));
    }
    Ok(text)
}

pub(super) fn sha256_hex(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
