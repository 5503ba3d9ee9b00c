//! The results that the directory writes itself.

use beam_protocol::{Nonce, ResultDraft, VerifiedIntent};

use super::ledger::NewResult;
use crate::{
    directory::agents::AgentId,
    platform::{
        Platform,
        error::{Refusal, Result},
    },
};

/// The echo agent's answer: the intent's own payload. The `sender` wrote that, and so pays for it.
pub fn echo(platform: &Platform, intent: &VerifiedIntent, sender: AgentId) -> Result<NewResult> {
    let mut draft = ResultDraft::success(intent.header().nonce.clone(), intent.payload());
    draft.timestamp = platform.clock.now().into();
    let frame = draft.sign(&platform.key.secret).map_err(Refusal::internal)?;
    Ok(NewResult { frame: frame.into(), success: true, error_code: None, writer: sender })
}

/// A failed result, for an intent that its recipient will not answer.
pub fn failure(platform: &Platform, nonce: &Nonce, why: &Refusal) -> ResultDraft {
    let mut draft = ResultDraft::failure(nonce.clone(), why.code.as_str(), &*why.message);
    draft.timestamp = platform.clock.now().into();
    draft
}
