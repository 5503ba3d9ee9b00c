//! JSON strings, which unlike Rust's may hold half of a surrogate pair.

use std::{borrow::Cow, cmp::Ordering};

/// The inside of a JSON string whose escapes are known to be well formed.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a> {
    pub(super) raw: &'a str,
    pub(super) has_escapes: bool,
}

impl<'a> Text<'a> {
    /// The string, unless it has a lone surrogate.
    pub fn decode(self) -> Option<Cow<'a, str>> {
        if !self.has_escapes {
            return Some(Cow::Borrowed(self.raw));
        }
        self.code_points().map(char::from_u32).collect::<Option<String>>().map(Cow::Owned)
    }

    /// Whether it spells `other`, with or without escapes.
    pub fn is(self, other: &str) -> bool {
        if !self.has_escapes {
            return self.raw == other;
        }
        self.code_points().eq(other.chars().map(u32::from))
    }

    /// Python's order of strings.
    pub(super) fn cmp_code_points(self, other: Self) -> Ordering {
        if !self.has_escapes && !other.has_escapes {
            return self.raw.cmp(other.raw);
        }
        self.code_points().cmp(other.code_points())
    }

    /// JavaScript's order of strings.
    pub(super) fn cmp_utf16(self, other: Self) -> Ordering {
        self.code_points().flat_map(utf16_units).cmp(other.code_points().flat_map(utf16_units))
    }

    /// The integer that it spells in the usual way: no plus sign and no leading zeros.
    pub(super) fn as_integer(self) -> Option<i128> {
        if !self.raw.starts_with(|first: char| first.is_ascii_digit() || "-\\".contains(first)) {
            return None;
        }
        let text = self.decode()?;
        text.parse().ok().filter(|integer: &i128| integer.to_string() == text)
    }

    /// Characters and lone surrogates, with escaped pairs joined.
    pub(super) fn code_points(self) -> impl Iterator<Item = u32> + 'a {
        let mut rest = self.raw;
        std::iter::from_fn(move || {
            let (first, after_first) = split_first(rest)?;
            rest = after_first;
            if (0xD800..0xDC00).contains(&first)
                && let Some((second @ 0xDC00..0xE000, after_second)) = split_first(rest)
            {
                rest = after_second;
                return Some(0x1_0000 + ((first - 0xD800) << 10) + (second - 0xDC00));
            }
            Some(first)
        })
    }
}

/// Takes one character or one escape off the front.
fn split_first(raw: &str) -> Option<(u32, &str)> {
    let mut chars = raw.chars();
    let character = match chars.next()? {
        '\\' => match chars.next()? {
            'u' => {
                let (digits, rest) = chars.as_str().split_at_checked(4)?;
                return Some((u32::from_str_radix(digits, 16).ok()?, rest));
            }
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            itself => itself,
        },
        plain => plain,
    };
    Some((character.into(), chars.as_str()))
}

pub(super) fn utf16_units(code_point: u32) -> impl Iterator<Item = u32> {
    let (first, second) = match code_point.checked_sub(0x1_0000) {
        Some(astral) => (0xD800 + (astral >> 10), Some(0xDC00 + (astral & 0x3FF))),
        None => (code_point, None),
    };
    std::iter::once(first).chain(second)
}
