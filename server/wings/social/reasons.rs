//! The directory's refusals in the words of a Beacon inbox.

use beam_protocol::beacon::{Reason, Rejection};

use crate::platform::error::{ErrorCode, Refusal};

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        let reason = match refusal.code {
            ErrorCode::InvalidRequest | ErrorCode::InvalidIntent => Reason::Malformed,
            ErrorCode::IdTaken => Reason::KeyMismatch,
            ErrorCode::KeyRevoked | ErrorCode::Unauthorized => Reason::KeyRevoked,
            ErrorCode::InvitationRequired => Reason::RegistrationClosed,
            ErrorCode::NotFound => Reason::UnknownRecipient,
            ErrorCode::Forbidden => Reason::Blocked,
            ErrorCode::RateLimited => Reason::RateLimited,
            ErrorCode::LimitReached | ErrorCode::StorageFull | ErrorCode::MailboxFull => {
                Reason::StorageFull
            }
            _ => Reason::Unavailable,
        };
        reason.because(refusal.message)
    }
}

/// For a refusal that is about the sender's own standing, where nobody's rules are involved.
pub fn of_sender(refusal: Refusal) -> Rejection {
    match refusal.code {
        ErrorCode::Forbidden => Reason::Suspended.because(refusal.message),
        _ => refusal.into(),
    }
}
