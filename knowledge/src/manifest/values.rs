//! The values of a manifest, taken as people write them, each with its place in the file.

use std::{fmt, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::Spanned;

use super::lenient::Lenient;
use crate::text;

/// Both count from 1.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A value that may be left out or left empty, which both give the default.
#[derive(Debug, Default)]
pub struct Field<T> {
    value: T,
    /// `None` if it is left out.
    pub position: Option<Position>,
}

impl<T> Field<T> {
    pub fn into_value(self) -> T {
        self.value
    }

    pub fn line(&self) -> Option<usize> {
        self.position.map(|position| position.line)
    }
}

impl<T> Deref for Field<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Field<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } =
            Spanned::<Option<Lenient<T>>>::deserialize(deserializer)?;
        let position =
            Position { line: defined.line() as usize, column: defined.column() as usize };
        Ok(Self {
            value: value.map(|Lenient(value)| value).unwrap_or_default(),
            position: Some(position),
        })
    }
}

/// A list of mappings.
pub type Entries<T> = Field<Vec<Field<T>>>;

/// Declares a string that is tidied as it is read.
macro_rules! tidied_string {
    ($(#[$doc:meta])* $name:ident, $tidy:expr) => {
        $(#[$doc])*
        #[derive(Debug, Default)]
        pub struct $name(String);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let tidy: fn(&str) -> String = $tidy;
                String::deserialize(deserializer).map(|text| Self(tidy(&text)))
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}

tidied_string! {
    /// A command, path or name, whose inner spaces matter.
    Exact, |text| text.trim().to_owned()
}

tidied_string! {
    /// Sentences, on one line.
    Prose, text::collapse
}

tidied_string! {
    /// A status or severity, in lower case.
    Keyword, |text| text::label(text).to_lowercase()
}

/// `text`, unless it is empty.
pub fn or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}

/// A list of strings, or one string. Empty ones are dropped.
#[derive(Debug, Default)]
pub struct Strings(Vec<String>);

impl Deref for Strings {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut strings = deserializer.deserialize_any(OneOrMany)?;
        strings.retain(|text| !text.is_empty());
        Ok(Self(strings))
    }
}

struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(vec![text.trim().to_owned()])
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_bool<E>(self, word: bool) -> Result<Self::Value, E> {
        Ok(vec![word.to_string()])
    }

    /// By now `1.10` cannot be told from `1.1`.
    fn visit_f64<E: Error>(self, _: f64) -> Result<Self::Value, E> {
        Err(E::custom("must be text: put quotes around this number"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        match entries.next_key::<IgnoredAny>()? {
            None => Ok(Vec::new()),
            Some(_) => Err(Error::custom("must be a list: begin each line with `- `")),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut strings = Vec::new();
        while let Some(item) = items.next_element::<Option<Exact>>()? {
            strings.extend(item.map(|text| text.0));
        }
        Ok(strings)
    }
}
