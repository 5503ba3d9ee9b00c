//! The name of one intent.

use std::{fmt, str::FromStr, sync::Arc};

/// Why a text is no nonce.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NonceError {
    /// It is empty, too long, or has a character that is not allowed.
    #[error("a nonce must be 1 to 128 of the characters A-Z, a-z, 0-9, _ . : and -")]
    Malformed,
    /// URLs drop the segments `.` and `..`, and `/intents/send` is another route.
    #[error(
        "a nonce cannot be `.`, `..` or `send`, because the URL /intents/{{nonce}} could not name it"
    )]
    Unaddressable,
}

/// Names one intent across a whole directory, and ties its result to it. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Nonce(Arc<str>);

impl Nonce {
    /// A new one: a random UUID, as the published clients make.
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().to_string().into())
    }

    /// The nonce as sent.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Nonce {
    type Err = NonceError;

    fn from_str(text: &str) -> Result<Self, NonceError> {
        if matches!(text, "." | ".." | "send") {
            return Err(NonceError::Unaddressable);
        }
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte);
        let valid = (1..=128).contains(&text.len()) && text.bytes().all(allowed);
        valid.then(|| Self(text.into())).ok_or(NonceError::Malformed)
    }
}

impl TryFrom<String> for Nonce {
    type Error = NonceError;

    fn try_from(text: String) -> Result<Self, NonceError> {
        text.parse()
    }
}

impl fmt::Display for Nonce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::serde_as_text!(Nonce);
