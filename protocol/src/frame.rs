//! What intents, results and signed bodies share: their errors, and how their fields are read.

use std::{borrow::Cow, fmt::Display, str::FromStr};

use crate::{
    Json,
    json::{JsonError, MAX_DEPTH},
};

/// Why a frame or a signed body was not accepted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// It is not acceptable JSON.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// It is JSON, but no object.
    #[error("a JSON object was expected")]
    NotAnObject,
    /// One field is missing or wrong.
    #[error("`{name}` {problem}")]
    Field {
        /// The field.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// It has no signature.
    #[error("`signature` is missing")]
    Unsigned,
    /// No signing form verifies.
    #[error(
        "the signature does not verify: the content changed after signing, \
         or another key than the registered one signed it"
    )]
    BadSignature,
    /// Its timestamp is outside the replay window.
    #[error(
        "the timestamp is {} seconds in the {}, and 300 are allowed: check the clock and sign again",
        seconds_old.abs(),
        if *seconds_old > 0 { "past" } else { "future" }
    )]
    Stale {
        /// Negative for the future.
        seconds_old: i64,
    },
}

impl FrameError {
    pub(crate) fn field(name: &'static str, problem: impl Display) -> Self {
        Self::Field { name, problem: problem.to_string() }
    }
}

/// The members of an object, read with errors that name them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fields<'a>(pub &'a Json<'a>);

impl<'a> Fields<'a> {
    pub(crate) fn of(json: &'a Json<'a>) -> Result<Self, FrameError> {
        json.members().ok_or(FrameError::NotAnObject)?;
        if json.depth() > MAX_DEPTH {
            return Err(JsonError::TooDeep.into());
        }
        Ok(Self(json))
    }

    pub(crate) fn required(self, name: &'static str) -> Result<&'a Json<'a>, FrameError> {
        self.0.get(name).ok_or_else(|| FrameError::field(name, "is missing"))
    }

    pub(crate) fn text(self, name: &'static str) -> Result<Cow<'a, str>, FrameError> {
        let text = self.required(name)?.as_str();
        text.ok_or_else(|| FrameError::field(name, "must be a string of Unicode characters"))
    }

    pub(crate) fn parsed<T: FromStr<Err: Display>>(
        self,
        name: &'static str,
    ) -> Result<T, FrameError> {
        let value = self.text(name)?.parse();
        value.map_err(|why| FrameError::field(name, format_args!("is invalid: {why}")))
    }

    pub(crate) fn optional<T: FromStr<Err: Display>>(
        self,
        name: &'static str,
    ) -> Result<Option<T>, FrameError> {
        self.0.get(name).map(|_| self.parsed(name)).transpose()
    }

    pub(crate) fn check_version(self) -> Result<(), FrameError> {
        match self.0.get("v").and_then(Json::as_str).as_deref() {
            Some("1") => Ok(()),
            _ => Err(FrameError::field("v", "must be the string \"1\"")),
        }
    }
}
