//! Results: checking a recipient's, and making the directory's own.

use std::sync::Arc;

use beam_protocol::{BeamId, FrameError, Json, Nonce, ResultDraft, ResultFrame, VerifiedIntent};

use super::Admission;
use crate::{
    agents::AgentId,
    platform::{
        Foundations,
        error::{Code, Refusal, Result},
    },
};

/// A result from an agent that has proved who it is. Whether it may answer this intent is for the
/// ledger to say.
pub struct Answer {
    pub responder: AgentId,
    pub nonce: Nonce,
    /// Exactly as it came.
    pub frame: Arc<str>,
    pub signed: bool,
}

impl Admission {
    pub async fn admit_result(&self, json: &Json<'_>, responder: &BeamId) -> Result<Answer> {
        let result = ResultFrame::read(json).map_err(invalid_result)?;
        let account = self.agents.account(responder).await?;
        account.check_not_suspended()?;
        let signed = result.is_signed();
        if signed && let Err(why) = result.verify(&account.public_key) {
            self.trust.signature_failed(account.id);
            return Err(invalid_result(why));
        }
        Ok(Answer {
            responder: account.id,
            frame: result.raw().into(),
            nonce: result.nonce,
            signed,
        })
    }

    /// The result in a webhook's reply to the intent with `nonce`, if there is one.
    pub async fn result_in_reply(
        &self,
        body: &str,
        responder: &BeamId,
        nonce: &Nonce,
    ) -> Result<Option<Answer>> {
        let json = Json::parse_envelope(body.trim()).ok();
        let frame = json.as_ref().map(|json| json.get("frame").unwrap_or(json));
        // Web frameworks say "OK" or {"success":true} by themselves, and mean nothing by it.
        let Some(frame) =
            frame.filter(|frame| frame.get("nonce").and(frame.get("success")).is_some())
        else {
            return Ok(None);
        };
        let answer = self.admit_result(frame, responder).await?;
        Ok(Some(answer).filter(|answer| answer.nonce == *nonce))
    }
}

pub fn invalid_result(why: FrameError) -> Refusal {
    Code::InvalidResult.because(format!("this result is not acceptable: {why}"))
}

/// What the echo agent answers.
pub fn echo(platform: &Foundations, intent: &VerifiedIntent) -> Result<Arc<str>> {
    let mut draft = ResultDraft::success(intent.header().nonce.clone(), intent.payload());
    draft.timestamp = platform.clock.now().into();
    draft.sign(&platform.key.secret).map(Arc::from).map_err(Refusal::internal)
}

/// The socket message that carries a result frame.
pub fn result_message(frame: &str) -> String {
    [r#"{"type":"result","frame":"#, frame, "}"].concat()
}

/// A failed result in the recipient's stead.
pub fn failure(platform: &Foundations, nonce: &Nonce, why: &Refusal) -> ResultDraft {
    let mut draft = ResultDraft::failure(nonce.clone(), why.code.as_str(), &*why.message);
    draft.timestamp = platform.clock.now().into();
    draft
}
