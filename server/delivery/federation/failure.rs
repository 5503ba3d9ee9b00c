//! Why a message to a peer has had no effect, and refusals on their way to and from one.

use std::time::Duration;

use beam_federation::Refused;
use beam_protocol::AddressDomain;

use super::client::HttpFailure;
use crate::platform::error::{
    Because,
    ErrorCode::{self, *},
    Refusal,
};

const MAX_QUOTED_CHARS: usize = 400;
const LONGEST_RETRY_AFTER: u32 = 600;

#[derive(Debug, Clone)]
pub enum Failure {
    /// The peer has refused this message.
    Refused(Refusal),
    /// Its request did not get there, or was refused whole.
    NotTaken(Refusal),
    /// Its request may have had effect.
    Unconfirmed(Refusal),
}

impl Failure {
    pub(super) fn not_taken(peer: &AddressDomain, what: impl std::fmt::Display) -> Self {
        let message = format!("the directory of {peer} {what}");
        Self::NotTaken(Unavailable.because(message).retry_after(Duration::from_secs(2)))
    }

    pub(super) fn unconfirmed(peer: &AddressDomain, what: impl std::fmt::Display) -> Self {
        Self::Unconfirmed(DeliveryFailed.because(format!("the directory of {peer} {what}")))
    }

    pub(super) fn of_http(peer: &AddressDomain, failure: HttpFailure) -> Self {
        match failure {
            HttpFailure::Forbidden | HttpFailure::Unreachable => Self::not_taken(peer, failure),
            _ => Self::unconfirmed(peer, failure),
        }
    }

    /// Whether the same message again would fare no better.
    pub fn is_lasting(&self) -> bool {
        match self {
            Self::Refused(why) => is_lasting(why.code),
            Self::NotTaken(why) => matches!(why.code, Forbidden | NotFound),
            Self::Unconfirmed(_) => false,
        }
    }

    pub fn refusal(&self) -> &Refusal {
        let (Self::Refused(why) | Self::NotTaken(why) | Self::Unconfirmed(why)) = self;
        why
    }
}

pub fn is_lasting(code: ErrorCode) -> bool {
    !matches!(
        code,
        RateLimited
            | LimitReached
            | StorageFull
            | MailboxFull
            | RecipientBusy
            | Unavailable
            | Internal
    )
}

pub fn to_peer(why: &Refusal) -> Refused {
    let retry_after = why.wait().map(|wait| wait.as_secs_f32().ceil() as u32);
    Refused {
        error_code: why.code.as_str().to_owned(),
        error: why.message.to_string(),
        retry_after,
    }
}

/// A peer's refusal as one of ours: in its name, cut short, and with a code that is about the intent.
pub fn from_peer(peer: &AddressDomain, refused: &Refused) -> Refusal {
    let code = match refused.error_code.parse() {
        // A client would take these to be about its own proof, request or directory.
        Ok(Unauthorized | Internal | InvalidRequest | RequestTimeout) => Unavailable,
        Ok(
            code @ (InvalidIntent | InvalidResult | Forbidden | NotFound | NonceReused
            | AlreadySent | AlreadyFinished | KeyRevoked | Expired | Discarded | Canceled
            | TooLarge | TooLargeForRecipient | RateLimited | LimitReached | StorageFull
            | MailboxFull | RecipientBusy | Offline | Unavailable | Timeout),
        ) => code,
        _ => DeliveryFailed,
    };
    let words = refused.error.chars().filter(|it| !it.is_control()).take(MAX_QUOTED_CHARS);
    let refusal =
        code.because(format!("the directory of {peer} says: {}", String::from_iter(words)));
    match refused.retry_after {
        Some(seconds) => {
            refusal.retry_after(Duration::from_secs(seconds.min(LONGEST_RETRY_AFTER).into()))
        }
        None => refusal,
    }
}
