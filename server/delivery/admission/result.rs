//! The checks that a recipient's result passes.

use std::sync::Arc;

use beam_protocol::{BeamId, FrameError, Json, Nonce, ResultFrame};

use super::Admission;
use crate::{
    directory::agents::AgentId,
    platform::error::{Because, ErrorCode, Refusal, Result},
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
    ErrorCode::InvalidResult.because(format!("this result is not acceptable: {why}"))
}
