//! The results that the directory writes itself.

use std::sync::Arc;

use beam_protocol::{Nonce, ResultDraft, VerifiedIntent};

use crate::platform::{
    Platform,
    error::{Refusal, Result},
};

/// The echo agent's answer: the intent's own payload.
pub fn echo(platform: &Platform, intent: &VerifiedIntent) -> Result<Arc<str>> {
    let mut draft = ResultDraft::success(intent.header().nonce.clone(), intent.payload());
    draft.timestamp = platform.clock.now().into();
    draft.sign(&platform.key.secret).map(Arc::from).map_err(Refusal::internal)
}

/// A failed result, for an intent that its recipient will not answer.
pub fn failure(platform: &Platform, nonce: &Nonce, why: &Refusal) -> ResultDraft {
    let mut draft = ResultDraft::failure(nonce.clone(), why.code.as_str(), &*why.message);
    draft.timestamp = platform.clock.now().into();
    draft
}
