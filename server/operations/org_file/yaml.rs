//! YAML with the line of each mistake, and the shapes that people write it in.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::{MessageFormatter, Spanned, UserMessageFormatter};

use super::Mistake;
use crate::platform::text::Text;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    // No snippet, since a webhook's URL can hold a secret.
    let options = serde_saphyr::options! { with_snippet: false, strict_indentation: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|why| {
        let line = why.location().map_or(1, |location| location.line().max(1));
        let mut message = UserMessageFormatter.format_message(why.original_error()).into_owned();
        if text.lines().nth(line as usize - 1).is_some_and(has_bare_star) {
            message = "put quotes around a value that begins with *, which YAML takes for an alias"
                .to_owned();
        }
        Mistake { line, message }
    })
}

fn has_bare_star(line: &str) -> bool {
    line.split(": ").skip(1).map(str::trim_start).any(|value| {
        value.strip_prefix('*').is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    })
}

/// A mapping in its own order, with the place of each key.
pub struct Entries<V>(pub Vec<(Spanned<String>, V)>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Entries<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

struct EntriesVisitor<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for EntriesVisitor<V> {
    type Value = Entries<V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("names, each followed by a colon")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries<V>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Entries)
    }
}

/// A list of texts, or one text.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct OneOrMany(Spanned<Texts>);

enum Texts {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    /// One text is split at `separators` first.
    pub fn parsed<const MAX: usize, T>(self, separators: &[char]) -> Result<T, Mistake>
    where
        T: TryFrom<Vec<Text<MAX>>, Error = String>,
    {
        let texts: Result<Vec<_>, _> = match &self.0.value {
            Texts::One(text) => {
                text.split(separators).map(|item| item.trim().to_owned().try_into()).collect()
            }
            Texts::Many(items) => {
                items.iter().map(|item| item.trim().to_owned().try_into()).collect()
            }
        };
        texts.and_then(T::try_from).map_err(|why| Mistake::at(&self.0, why))
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextsVisitor)
    }
}

struct TextsVisitor;

impl<'de> Visitor<'de> for TextsVisitor {
    type Value = Texts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or a list of texts")
    }

    fn visit_str<E>(self, text: &str) -> Result<Texts, E> {
        Ok(Texts::One(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Texts, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Texts::Many)
    }
}
