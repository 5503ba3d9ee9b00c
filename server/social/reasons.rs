//! The directory's refusals in the words of a Beacon inbox.

use beam_protocol::beacon::{Reason, Rejection};

use crate::platform::error::{Code, Refusal};

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        let reason = match refusal.code {
            Code::InvalidRequest | Code::InvalidIntent => Reason::Malformed,
            Code::IdTaken => Reason::KeyMismatch,
            Code::KeyRevoked | Code::Unauthorized => Reason::KeyRevoked,
            Code::InvitationRequired => Reason::RegistrationClosed,
            Code::NotFound => Reason::UnknownRecipient,
            Code::Forbidden => Reason::Blocked,
            Code::RateLimited => Reason::RateLimited,
            Code::LimitReached | Code::StorageFull | Code::MailboxFull => Reason::StorageFull,
            _ => Reason::Unavailable,
        };
        reason.because(refusal.message)
    }
}

/// For a refusal that is about the sender's own standing, where nobody's rules are involved.
pub fn of_sender(refusal: Refusal) -> Rejection {
    match refusal.code {
        Code::Forbidden => Reason::Suspended.because(refusal.message),
        _ => refusal.into(),
    }
}
