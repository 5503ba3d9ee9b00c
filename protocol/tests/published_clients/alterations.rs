//! Small changes to a frame, each of which changes what it says.

use beam_protocol::Json;

/// One altered copy of `frame` for each value in it, however deep. Nearly all are still
/// well-formed frames, so that only the signature stands in their way.
pub fn alterations(frame: &str) -> Vec<String> {
    let json = Json::parse(frame).expect("a signed frame is JSON");
    let mut pending = children(&json);
    let mut altered = Vec::new();
    while let Some(value) = pending.pop() {
        pending.extend(children(value));
        // `raw` borrows from `frame`, so the two addresses give its position.
        let start = value.raw().as_ptr().addr() - frame.as_ptr().addr();
        let (before, after) = (&frame[..start], &frame[start + value.raw().len()..]);
        altered.push(format!("{before}{}{after}", something_else(value.raw())));
    }
    altered
}

fn children<'a>(json: &'a Json<'a>) -> Vec<&'a Json<'a>> {
    let members = json.members().unwrap_or_default().iter().map(|(_, value)| value);
    members.chain(json.items().unwrap_or_default()).collect()
}

fn something_else(value: &str) -> String {
    match value.split_at(1) {
        ("{", "}") => r#"{"added":0}"#.into(),
        ("{", members) => format!(r#"{{"renamed{}"#, &members[1..]),
        ("[", "]") => "[0]".into(),
        ("[", items) => format!("[0,{items}"),
        // Replacing the first character keeps IDs, nonces, times and base64 well formed.
        ("\"", text) if text.starts_with('3') => format!("\"2{}", &text[1..]),
        ("\"", text) if text.starts_with(|first: char| first.is_ascii_alphanumeric()) => {
            format!("\"3{}", &text[1..])
        }
        ("\"", text) => format!("\"3{text}"),
        ("t" | "n", _) => "false".into(),
        ("f", _) => "true".into(),
        ("-", magnitude) => magnitude.into(),
        _ => format!("-{value}"),
    }
}
