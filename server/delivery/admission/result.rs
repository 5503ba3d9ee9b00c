//! The checks that a recipient's result passes.

use std::sync::Arc;

use beam_protocol::{BeamId, FrameError, Json, Nonce, ResultFrame};

use super::Admission;
use crate::{
    delivery::ledger::NewResult,
    directory::agents::{Account, AgentId},
    platform::error::{Because, ErrorCode, Refusal, Result},
};

/// A result that is known to be its responder's. Whether that agent may answer this intent is for
/// the ledger to say.
pub struct VerifiedResult {
    pub responder: AgentId,
    pub nonce: Nonce,
    /// Exactly as it came.
    pub frame: Arc<str>,
    pub success: bool,
    error_code: Option<Arc<str>>,
    pub signed: bool,
}

impl VerifiedResult {
    pub(super) fn new(result: ResultFrame<'_>, responder: &Account) -> Self {
        Self {
            responder: responder.id,
            frame: result.raw().into(),
            success: result.success,
            error_code: result.error_code().map(|code| fit_for_log(&code)),
            signed: result.is_signed(),
            nonce: result.nonce,
        }
    }

    pub(super) fn if_for(self, nonce: &Nonce) -> Result<Self> {
        if self.nonce != *nonce {
            let message = "the result's `nonce` is not that of the intent being answered";
            return Err(ErrorCode::InvalidResult.because(message));
        }
        Ok(self)
    }

    pub(in crate::delivery) fn for_ledger(&self) -> NewResult {
        NewResult {
            frame: self.frame.clone(),
            success: self.success,
            error_code: self.error_code.clone(),
            writer: self.responder,
        }
    }
}

impl Admission {
    /// Unless the responder is `proven` to be who hands it in, only a signature makes it theirs.
    pub async fn admit_result(
        &self,
        json: &Json<'_>,
        responder: &BeamId,
        proven: bool,
    ) -> Result<VerifiedResult> {
        let result = ResultFrame::read(json).map_err(invalid_result)?;
        let account = self.agents.account(responder).await?;
        account.check_not_suspended()?;
        if (result.is_signed() || !proven)
            && let Err(why) = result.verify(&account.public_key)
        {
            if proven {
                self.count_bad_signature(&account, json);
            }
            return Err(invalid_result(why));
        }
        Ok(VerifiedResult::new(result, &account))
    }

    /// The result in a webhook's reply to the intent with `nonce`, if there is one.
    pub async fn result_in_reply(
        &self,
        body: &str,
        responder: &BeamId,
        nonce: &Nonce,
    ) -> Result<Option<VerifiedResult>> {
        let json = Json::parse_envelope(body.trim()).ok();
        let frame = json.as_ref().map(|json| json.get("frame").unwrap_or(json));
        // Web frameworks say "OK" or {"success":true} by themselves, and mean nothing by it.
        let Some(frame) =
            frame.filter(|frame| frame.get("nonce").and(frame.get("success")).is_some())
        else {
            return Ok(None);
        };
        self.admit_result_for(nonce, frame, responder).await.map(Some)
    }

    /// A result that a proven responder sends outside a socket. It counts as a heartbeat, as
    /// anything on a socket does.
    pub async fn admit_result_for(
        &self,
        nonce: &Nonce,
        json: &Json<'_>,
        responder: &BeamId,
    ) -> Result<VerifiedResult> {
        let answer = self.admit_result(json, responder, true).await?.if_for(nonce)?;
        self.trust.beat(answer.responder, None, None);
        Ok(answer)
    }
}

/// The log outlasts the result and is not charged to its writer, so it keeps only a code's worth.
fn fit_for_log(code: &str) -> Arc<str> {
    const MAX_CHARS: usize = 64;
    code.chars().filter(|it| !it.is_control()).take(MAX_CHARS).collect::<String>().into()
}

pub fn invalid_result(why: FrameError) -> Refusal {
    ErrorCode::InvalidResult.because(format!("this result is not acceptable: {why}"))
}
