//! What can go wrong. No error holds an API key: keys travel in a header, never in a URL.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use beam_protocol::{FrameError, api::ErrorCode};
use serde::Deserialize;

use crate::Failure;

/// The result of a call to a directory.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a call did not succeed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument was wrong, and nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// The network failed, so the directory may or may not have acted.
    #[error("cannot reach the directory at {url}")]
    #[non_exhaustive]
    Unreachable {
        /// The directory's address.
        url: String,
        /// What the network reported.
        source: Cause,
    },
    /// The network failed on the way to a server that is no directory, such as a Beacon inbox.
    #[error("cannot reach {url}")]
    #[non_exhaustive]
    PeerUnreachable {
        /// The server's address.
        url: String,
        /// What the network reported.
        source: Cause,
    },
    /// The directory said no.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The recipient answered with a failure.
    #[error("the recipient answered: {0}")]
    Failed(Failure),
    /// No answer came in time.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    /// The socket closed before the result came. Sending the same draft again is safe.
    #[error("the socket closed before the result came")]
    Disconnected,
    /// An intent, a result or a webhook's request is not what it claims to be.
    #[error("verification failed: {0}")]
    Unverified(String),
    /// Sealing has stopped it, with `SEALING_REQUIRED`, `SEALING_FAILED` or `KEY_CHANGED`.
    #[error(transparent)]
    Sealing(Refusal),
    /// An answer does not have the expected shape.
    #[error("unexpected answer: {0}")]
    Unexpected(String),
    /// A file on this machine cannot be read or written.
    #[error("cannot {verb} {}", path.display())]
    #[non_exhaustive]
    File {
        /// `read` or `write`.
        verb: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
}

impl Error {
    /// The `errorCode` of a refusal or a failure, such as `OFFLINE`.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Refused(refusal) | Self::Sealing(refusal) => Some(&refusal.code),
            Self::Failed(failure) => Some(&failure.code),
            _ => None,
        }
    }

    /// Whether the directory has refused with this code.
    pub fn is_refusal(&self, code: ErrorCode) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.error_code() == Some(code))
    }

    /// Whether the same call may succeed later without anything being changed.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. }
            | Self::PeerUnreachable { .. }
            | Self::Timeout(_)
            | Self::Disconnected => true,
            Self::Refused(refusal) => refusal.is_transient(),
            _ => false,
        }
    }

    pub(crate) fn unverified(why: impl ToString) -> Self {
        Self::Unverified(why.to_string())
    }

    pub(crate) fn unexpected(why: impl ToString) -> Self {
        Self::Unexpected(why.to_string())
    }

    pub(crate) fn not_json(why: serde_json::Error) -> Self {
        Self::Invalid(format!("the payload is not JSON: {why}"))
    }

    pub(crate) fn file(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { verb, path: path.to_owned(), source }
    }

    pub(crate) fn unsendable(why: impl Into<FrameError>) -> Self {
        Self::Invalid(format!("this cannot be sent: {}", why.into()))
    }
}

/// The directory's reason for saying no.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, thiserror::Error)]
#[error("{message} ({code})")]
#[non_exhaustive]
pub struct Refusal {
    /// For programs, such as `NOT_FOUND`. `HTTP_502` and the like come from something that is no
    /// directory, such as a proxy in front of it.
    #[serde(rename = "errorCode")]
    pub code: String,
    /// For people: the cause and the cure.
    #[serde(rename = "error")]
    pub message: String,
    /// How long the directory asks to be left alone.
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

impl Refusal {
    /// The code as a type. `None` for one from a later directory, or from a proxy.
    pub fn error_code(&self) -> Option<ErrorCode> {
        self.code.parse().ok()
    }

    pub(crate) fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), retry_after: None }
    }

    fn is_transient(&self) -> bool {
        use ErrorCode::*;
        match self.error_code() {
            Some(
                DeliveryFailed | Internal | InProgress | Offline | RateLimited | RecipientBusy
                | RequestTimeout | Timeout | Unavailable,
            ) => true,
            Some(_) => false,
            None => self.code == "HTTP_429" || self.code.starts_with("HTTP_5"),
        }
    }
}
