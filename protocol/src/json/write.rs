//! Compact JSON, spelled the way Python or JavaScript would.

use std::fmt::{Display, Write};

use super::{Json, Kind, Member, Text, number, text::utf16_units};

/// How the keys of every object are arranged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    AsSent,
    /// As a JavaScript object holds them: array indices first and ascending, the rest as sent.
    JavaScript,
    /// Array indices first and ascending, the rest by UTF-16 unit.
    JavaScriptSorted,
    /// By code point.
    PythonSorted,
    /// Like `PythonSorted`, for dicts with `int` keys: Python sorts those before it quotes them.
    PythonSortedIntegers,
}

/// How strings and numbers are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// Only what JSON demands is escaped. Numbers stay as written.
    Unicode,
    /// Everything outside printable ASCII is escaped. Numbers stay as written.
    Ascii,
    /// Like `Unicode`, with each number as JavaScript prints it after parsing it.
    JavaScriptRebuilt,
    /// Like `Ascii`, with each number as Python prints it after parsing it.
    PythonRebuilt,
}

/// One way to turn a value into text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Form(pub Order, pub Spelling);

impl Form {
    pub(crate) fn render(self, json: &Json<'_>) -> String {
        let mut out = String::with_capacity(json.raw.len());
        self.write(json, &mut out);
        out
    }

    pub(crate) fn write(self, json: &Json<'_>, out: &mut String) {
        match &json.kind {
            Kind::Number if self.1 == Spelling::JavaScriptRebuilt => {
                number::as_javascript(json.raw, out)
            }
            Kind::Number if self.1 == Spelling::PythonRebuilt => number::as_python(json.raw, out),
            Kind::Null | Kind::Bool(_) | Kind::Number => out.push_str(json.raw),
            Kind::String(text) => self.write_string(*text, out),
            Kind::Object(members) => self.write_object(members.iter().collect(), out),
            Kind::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    self.write(item, out);
                }
                out.push(']');
            }
        }
    }

    pub(crate) fn write_object(self, mut members: Vec<&Member<'_>>, out: &mut String) {
        self.arrange(&mut members);
        out.push('{');
        for (index, (key, value)) in members.into_iter().enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            self.write_string(*key, out);
            out.push(':');
            self.write(value, out);
        }
        out.push('}');
    }

    fn arrange(self, members: &mut [&Member<'_>]) {
        match self.0 {
            Order::AsSent => {}
            Order::JavaScript => indices_first(members),
            Order::JavaScriptSorted => {
                members.sort_by(|a, b| a.0.cmp_utf16(b.0));
                indices_first(members);
            }
            Order::PythonSortedIntegers if members.iter().all(|m| m.0.as_integer().is_some()) => {
                members.sort_by_cached_key(|(key, _)| key.as_integer());
            }
            Order::PythonSorted | Order::PythonSortedIntegers => {
                members.sort_by(|a, b| a.0.cmp_code_points(b.0));
            }
        }
    }

    fn write_string(self, text: Text<'_>, out: &mut String) {
        let ascii_only = matches!(self.1, Spelling::Ascii | Spelling::PythonRebuilt);
        out.push('"');
        if text.has_escapes || ascii_only && text.raw.bytes().any(|byte| byte > b'~') {
            text.code_points().for_each(|point| write_code_point(point, ascii_only, out));
        } else {
            out.push_str(text.raw);
        }
        out.push('"');
    }
}

fn indices_first(members: &mut [&Member<'_>]) {
    // JavaScript's array indices end at 2^32 - 2, which leaves the largest value for other keys.
    let index = |key: Text<'_>| key.as_integer().and_then(|integer| u32::try_from(integer).ok());
    members.sort_by_cached_key(|(key, _)| index(*key).unwrap_or(u32::MAX));
}

fn write_code_point(code_point: u32, ascii_only: bool, out: &mut String) {
    match char::from_u32(code_point) {
        Some('"') => out.push_str("\\\""),
        Some('\\') => out.push_str("\\\\"),
        Some('\u{8}') => out.push_str("\\b"),
        Some('\u{c}') => out.push_str("\\f"),
        Some('\n') => out.push_str("\\n"),
        Some('\r') => out.push_str("\\r"),
        Some('\t') => out.push_str("\\t"),
        Some(plain @ ' '..='~') => out.push(plain),
        Some(wide @ '\u{7f}'..) if !ascii_only => out.push(wide),
        _ => utf16_units(code_point).for_each(|unit| append(out, format_args!("\\u{unit:04x}"))),
    }
}

/// `text` as a JSON string, spelled as JavaScript would.
pub(crate) fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    text.chars().for_each(|character| write_code_point(character.into(), false, &mut out));
    out.push('"');
    out
}

fn append(out: &mut String, value: impl Display) {
    // Writing to a String cannot fail.
    let _ = write!(out, "{value}");
}

/// Assembles an object from members that are JSON already.
pub(crate) struct Object(String);

impl Object {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        let mut text = String::with_capacity(bytes);
        text.push('{');
        Self(text)
    }

    /// Adds a member whose value is JSON text.
    pub(crate) fn json(mut self, key: &str, value: impl Display) -> Self {
        let comma = if self.0.len() > 1 { "," } else { "" };
        append(&mut self.0, format_args!("{comma}\"{key}\":{value}"));
        self
    }

    /// Adds a string of a type that never needs an escape: an ID, a nonce, a time or base64.
    pub(crate) fn plain(self, key: &str, value: impl Display) -> Self {
        self.json(key, format_args!("\"{value}\""))
    }

    /// Adds a member whose value is JSON text, if there is a value.
    pub(crate) fn optional(self, key: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.json(key, value),
            None => self,
        }
    }

    pub(crate) fn finish(mut self) -> String {
        self.0.push('}');
        self.0
    }
}
