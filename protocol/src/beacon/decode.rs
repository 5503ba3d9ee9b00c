//! Finds envelopes in text and in the bodies that inboxes take, in time linear in the input.

use super::{Envelope, MAX_BODY_BYTES, MAX_ENVELOPES_PER_BODY, Reason, Rejection};
use crate::Json;

const HEADER_START: &str = "[BEACON v";

/// A frame that was cut short runs into the next header, and its parser fails within this many
/// bytes of that header's start.
const HEADER_BYTES: usize = "[BEACON v2]\r".len();

type Decoded = Result<Envelope, Rejection>;

/// The frames in any text: for each `[BEACON v…]` header, the first JSON object after it.
pub fn decode_text(text: &str) -> impl Iterator<Item = Decoded> + Send + '_ {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (_, after_header) = rest.split_once(HEADER_START)?;
        let Some(start) = object_start(after_header) else {
            rest = "";
            return Some(Err(Rejection::malformed("no JSON object follows the header")));
        };
        let object = &after_header[start..];
        let (json, read) = Json::parse_prefix(object);
        let resume = if json.is_ok() { read } else { read.saturating_sub(HEADER_BYTES) };
        rest = &object[object.floor_char_boundary(resume)..];
        Some(json.map_err(Rejection::from).and_then(|json| Envelope::read(&json)))
    })
}

/// `beacon-skill` skips the header's own line, so a brace there counts only if a key follows it.
fn object_start(after_header: &str) -> Option<usize> {
    for (index, mark) in after_header.match_indices(['{', '\n']) {
        let rest = &after_header[index + 1..];
        match mark {
            "\n" => return rest.find('{').map(|offset| index + 1 + offset),
            _ if rest.trim_start().starts_with('"') => return Some(index),
            _ => {}
        }
    }
    None
}

/// The envelopes of a request body or a datagram: one object with a `kind`, an array of such,
/// an object whose `text` holds frames, or plain text that holds frames.
///
/// Whatever follows the first [`MAX_ENVELOPES_PER_BODY`] is refused as one `too_large`.
pub fn decode_body(body: &str) -> Vec<Decoded> {
    if body.len() > MAX_BODY_BYTES {
        return vec![Err(body_too_large())];
    }
    let body = body.trim_start_matches('\u{feff}').trim_start();
    match Json::parse(body) {
        Ok(json) => decode_json(&json),
        Err(error) => {
            let frames = capped(decode_text(body));
            let meant_as_json = frames.is_empty() && body.starts_with(['{', '[']);
            if meant_as_json { vec![Err(error.into())] } else { frames }
        }
    }
}

pub(super) fn body_too_large() -> Rejection {
    Reason::TooLarge.because(format!("a body may have {MAX_BODY_BYTES} bytes at most"))
}

fn decode_json(json: &Json<'_>) -> Vec<Decoded> {
    if let Some(items) = json.items() {
        return capped(items.iter().map(Envelope::read));
    }
    if json.get("kind").is_some() {
        return vec![Envelope::read(json)];
    }
    let text = json.get("text").and_then(Json::as_str).unwrap_or_default();
    capped(decode_text(&text))
}

fn capped(mut envelopes: impl Iterator<Item = Decoded>) -> Vec<Decoded> {
    let mut kept: Vec<_> = envelopes.by_ref().take(MAX_ENVELOPES_PER_BODY).collect();
    if envelopes.next().is_some() {
        let detail =
            format!("only the first {MAX_ENVELOPES_PER_BODY} envelopes of a body are read");
        kept.push(Err(Reason::TooLarge.because(detail)));
    }
    kept
}
