//! Finding envelopes.

use beam_protocol::beacon::{
    Draft, Envelope, MAX_BODY_BYTES, MAX_ENVELOPE_BYTES, MAX_ENVELOPE_DEPTH,
    MAX_ENVELOPES_PER_BODY, Reason, Rejection, decode_body, decode_text,
};
use serde_json::{Value, json};

use crate::{key, reason};

fn hello(text: &str) -> Envelope {
    Draft::new("hello").with("text", text).sign(&key(1)).unwrap()
}

fn outcomes(
    decoded: impl IntoIterator<Item = Result<Envelope, Rejection>>,
) -> Vec<Result<Envelope, Reason>> {
    decoded.into_iter().map(|outcome| outcome.map_err(|rejection| rejection.reason)).collect()
}

#[test]
fn every_form_of_body_gives_the_same_envelope() {
    let envelope = hello("braces } { and a frame: [BEACON v2]\n{\"kind\":\"inner\"} é");
    let (frame, bare) = (envelope.frame(), envelope.as_json());
    let mut marked: Value = bare.parse().unwrap();
    marked["_beacon_version"] = json!(2);
    for body in [
        bare.to_owned(),
        format!("\u{feff} {marked:#}\r\n"),
        format!("[{bare}]"),
        json!({ "text": format!("see {frame}") }).to_string(),
        frame.clone(),
        format!("Grüße {{\n\n{frame}\n[/BEACON] bye }}").replace('\n', "\r\n"),
        format!("[BEACON v2]\n```json\n{marked:#}\n```"),
        format!("[BEACON vNext] {bare}"),
        format!("[BEACON v2] from {{name}}\n{bare}"),
    ] {
        assert_eq!(outcomes(decode_body(&body)), [Ok(envelope.clone())], "{body}");
    }
}

#[test]
fn a_frame_cut_anywhere_is_named_and_does_not_hide_the_next() {
    let (first, second) = (Draft::new("é").with("list", json!([[1]])), hello("second"));
    let first = first.sign(&key(1)).unwrap().frame();
    for end in first.find('{').unwrap() + 1..first.len() {
        for gap in ["", "\n", "\r\n"] {
            let text = format!("{}{gap}{}", &first[..end], second.frame().replace('\n', "\r\n"));
            let expected = [Err(Reason::Malformed), Ok(second.clone())];
            assert_eq!(outcomes(decode_text(&text)), expected, "{text}");
        }
    }
}

#[test]
fn what_is_meant_as_an_envelope_and_is_none_is_malformed() {
    for body in [
        "[BEACON v2]",
        "[BEACON v2]\n{'kind': 'hello'}",
        r#"{"kind":"hello""#,
        r#"{"kind":"a","kind":"b"}"#,
        r#"{"kind":7}"#,
        r#"{"kind":"a\u0000"}"#,
        r#"{"kind":"a","reward":NaN}"#,
        "[7]",
    ] {
        assert_eq!(outcomes(decode_body(body)), [Err(Reason::Malformed)], "{body}");
    }
    for body in ["", "just words", "{}", "[]", "7", r#"{"text":7}"#] {
        assert_eq!(decode_body(body), [], "{body}");
    }
}

#[test]
fn limits_hold_to_the_byte_and_the_level() {
    let of_size = |size: usize| {
        let padding = "x".repeat(size - r#"{"kind":""}"#.len());
        Envelope::parse(&json!({ "kind": padding }).to_string())
    };
    assert_eq!(of_size(MAX_ENVELOPE_BYTES).unwrap().as_json().len(), MAX_ENVELOPE_BYTES);
    assert_eq!(reason(of_size(MAX_ENVELOPE_BYTES + 1)), Reason::TooLarge);
    let grows_when_escaped = json!({ "kind": "é".repeat(MAX_ENVELOPE_BYTES / 4) }).to_string();
    assert_eq!(reason(Envelope::parse(&grows_when_escaped)), Reason::TooLarge);

    let nested =
        |depth| Envelope::parse(&format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth)));
    nested(MAX_ENVELOPE_DEPTH).unwrap();
    assert_eq!(reason(nested(MAX_ENVELOPE_DEPTH + 1)), Reason::Malformed);

    assert_eq!(decode_body(&" ".repeat(MAX_BODY_BYTES)), []);
    assert_eq!(outcomes(decode_body(&" ".repeat(MAX_BODY_BYTES + 1))), [Err(Reason::TooLarge)]);

    let many = outcomes(decode_body(&hello("again").frame().repeat(MAX_ENVELOPES_PER_BODY + 5)));
    assert!(many[..MAX_ENVELOPES_PER_BODY].iter().all(Result::is_ok));
    assert_eq!(many[MAX_ENVELOPES_PER_BODY..], [Err(Reason::TooLarge)]);
}

/// A decoder that scans to the end for each header would take minutes over these.
#[test]
fn megabytes_of_unfinished_frames_are_read_in_one_pass() {
    for piece in
        ["[BEACON v", "[BEACON v2]\n{", "[BEACON v2]\n{\"a\":[", "[BEACON v{\"", "[BEACON v{\":\""]
    {
        let count = 2 * MAX_BODY_BYTES / piece.len();
        let found = outcomes(decode_text(&piece.repeat(count)));
        assert!((1..=count).contains(&found.len()), "{piece}");
        assert!(found.iter().all(|outcome| *outcome == Err(Reason::Malformed)), "{piece}");
    }
}
