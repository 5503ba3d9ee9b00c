//! The flags that cure a refusal. The directory cannot name them, since it serves every client.

use beam_client::{ErrorCode, Refusal};

/// The refusal as someone at a terminal should read it.
pub fn with_hint(refusal: &Refusal) -> Refusal {
    let mut refusal = refusal.clone();
    refusal.message.push_str(match refusal.error_code() {
        Some(ErrorCode::Offline | ErrorCode::RecipientBusy) => "; --queue leaves it in the mailbox",
        Some(ErrorCode::OrgClaimed | ErrorCode::InvitationRequired) => {
            "; give it with --invitation"
        }
        _ => "",
    });
    refusal
}
