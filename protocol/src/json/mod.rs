//! JSON as it was written.
//!
//! A signature covers text, so this tree keeps what general parsers throw away: the spelling of
//! numbers, the order of keys and lone surrogates. It borrows from its input, and it refuses
//! repeated keys, which two readers could resolve in two ways.

mod number;
mod parse;
mod text;
mod write;

pub use text::Text;
pub(crate) use write::{Form, Object, Order, Spelling, quote};

/// How deeply the arrays and objects of a frame or a request body may nest.
pub const MAX_DEPTH: usize = 64;

/// How many levels a socket message or an inbox reply puts around a frame, at most.
const ENVELOPE_DEPTH: usize = 4;

/// Why a text was not accepted as JSON.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// It breaks the grammar.
    #[error("broken JSON: expected {expected} at byte {offset}")]
    Syntax {
        /// What would have been right there.
        expected: &'static str,
        /// Where, counted from 0.
        offset: usize,
    },
    /// It nests past [`MAX_DEPTH`].
    #[error("JSON may nest {MAX_DEPTH} levels deep at most")]
    TooDeep,
    /// An object has this key twice.
    #[error("the JSON key \"{0}\" is repeated")]
    RepeatedKey(String),
}

/// One JSON value and the text that it came from.
#[derive(Debug, Clone)]
pub struct Json<'a> {
    raw: &'a str,
    kind: Kind<'a>,
    depth: usize,
}

#[derive(Debug, Clone)]
enum Kind<'a> {
    Null,
    Bool(bool),
    Number,
    String(Text<'a>),
    Array(Vec<Json<'a>>),
    Object(Vec<Member<'a>>),
}

/// A key and its value.
pub type Member<'a> = (Text<'a>, Json<'a>);

impl<'a> Json<'a> {
    /// Parses a frame or a request body.
    pub fn parse(text: &'a str) -> Result<Self, JsonError> {
        parse::document(text, MAX_DEPTH)
    }

    /// Parses a message that wraps frames, so that the wrapping does not count against them.
    pub fn parse_envelope(text: &'a str) -> Result<Self, JsonError> {
        parse::document(text, MAX_DEPTH + ENVELOPE_DEPTH)
    }

    /// Parses the value that `text` starts with, and tells how many bytes were read either way.
    pub(crate) fn parse_prefix(text: &'a str) -> (Result<Self, JsonError>, usize) {
        parse::prefix(text, MAX_DEPTH)
    }

    /// The value exactly as written.
    pub fn raw(&self) -> &'a str {
        self.raw
    }

    /// How many arrays and objects nest here: 0 for a scalar.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// The value, if it is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(value) = self.kind { Some(value) } else { None }
    }

    /// The string, if it is one and has no lone surrogate.
    pub fn as_str(&self) -> Option<std::borrow::Cow<'a, str>> {
        if let Kind::String(text) = self.kind { text.decode() } else { None }
    }

    /// The items, if it is an array.
    pub fn items(&self) -> Option<&[Json<'a>]> {
        if let Kind::Array(items) = &self.kind { Some(items) } else { None }
    }

    /// The members in the order written, if it is an object.
    pub fn members(&self) -> Option<&[Member<'a>]> {
        if let Kind::Object(members) = &self.kind { Some(members) } else { None }
    }

    /// The member called `key`, unless it is absent or `null`.
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        let (_, value) = self.members()?.iter().find(|(name, _)| name.is(key))?;
        (!value.is_null()).then_some(value)
    }
}

#[cfg(test)]
mod tests;
