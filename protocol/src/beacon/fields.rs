//! Reads an object's members, with errors that name them. `null` counts as absent.

use std::str::FromStr;

use super::Rejection;
use crate::{Json, Signature};

#[derive(Clone, Copy)]
pub(super) struct Fields<'j, 'a>(pub &'j Json<'a>);

impl Fields<'_, '_> {
    /// A string, or empty if absent.
    pub fn text(self, name: &str) -> Result<String, Rejection> {
        Ok(self.optional(name, "text", plain_text)?.unwrap_or_default())
    }

    /// A string, unless it is absent or empty.
    pub fn filled(self, name: &str) -> Result<Option<String>, Rejection> {
        Ok(Some(self.text(name)?).filter(|text| !text.is_empty()))
    }

    /// A list of strings, or empty if absent.
    pub fn texts(self, name: &str) -> Result<Vec<String>, Rejection> {
        let read = |list: &Json<'_>| list.items()?.iter().map(plain_text).collect();
        Ok(self.optional(name, "a list of texts", read)?.unwrap_or_default())
    }

    /// A number that fits a signed 64-bit column, without its fraction, or 0 if absent.
    pub fn count(self, name: &str) -> Result<u64, Rejection> {
        let read = |number: &Json<'_>| {
            let number: f64 = number.raw().parse().ok()?;
            (0.0..i64::MAX as f64).contains(&number).then_some(number as u64)
        };
        Ok(self.optional(name, "a number from 0", read)?.unwrap_or_default())
    }

    pub fn signature(self, name: &str) -> Result<Option<Signature>, Rejection> {
        self.optional(name, "a signature in hex", |text| Signature::from_hex(&text.as_str()?))
    }

    pub fn flag(self, name: &str) -> Result<Option<bool>, Rejection> {
        self.optional(name, "true or false", |flag| flag.as_bool())
    }

    /// A string that spells a `T`, unless it is absent or empty.
    pub fn parsed<T: FromStr>(self, name: &str, expected: &str) -> Result<Option<T>, Rejection> {
        let parse = |text: String| text.trim().parse().map_err(|_| wrong(name, expected));
        self.filled(name)?.map(parse).transpose()
    }

    /// A string that spells a `T`.
    pub fn required<T: FromStr>(self, name: &str, expected: &str) -> Result<T, Rejection> {
        self.parsed(name, expected)?.ok_or_else(|| wrong(name, expected))
    }

    fn optional<T>(
        self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&Json<'_>) -> Option<T>,
    ) -> Result<Option<T>, Rejection> {
        self.0.get(name).map(|value| read(value).ok_or_else(|| wrong(name, expected))).transpose()
    }
}

/// A string that a database can keep: one with no NUL and no lone surrogate.
fn plain_text(json: &Json<'_>) -> Option<String> {
    json.as_str().filter(|text| !text.contains('\0')).map(String::from)
}

fn wrong(name: &str, expected: &str) -> Rejection {
    Rejection::malformed(format_args!("{name} must be {expected}"))
}
