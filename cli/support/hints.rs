//! The flags that cure a refusal. The directory cannot name them, since it serves every client.

use beam_client::{ErrorCode, Refusal};
use beam_protocol::beacon::Reason;

/// The refusal as someone at a terminal should read it.
pub fn with_hint(refusal: &Refusal) -> Refusal {
    let mut refusal = refusal.clone();
    // A Beacon inbox has codes of its own.
    let closed = refusal.code == Reason::RegistrationClosed.to_string();
    let code = refusal.error_code().or(closed.then_some(ErrorCode::InvitationRequired));
    refusal.message.push_str(match code {
        Some(ErrorCode::Offline | ErrorCode::RecipientBusy) => "; for mail, add --queue",
        Some(ErrorCode::Timeout) => "; to wait longer, raise --timeout",
        Some(ErrorCode::OrgClaimed | ErrorCode::InvitationRequired) => {
            "; pass a valid one with --invitation"
        }
        _ => "",
    });
    refusal
}
