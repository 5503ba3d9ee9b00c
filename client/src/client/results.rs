//! Signing the answer to an intent.

use beam_protocol::{MAX_MESSAGE_BYTES, Nonce, ResultDraft, api::ErrorCode};
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::Client;
use crate::{
    Error, Failure, Refusal, Result,
    sealing::{ReplySeal, check_no_file_key},
};

/// What a socket message leaves for the frame that it wraps.
const MAX_RESULT_BYTES: usize = MAX_MESSAGE_BYTES - r#"{"type":"result","frame":}"#.len();

/// A result frame, ready for [`Account::answer`](crate::Account::answer) or to be the body of a
/// webhook's response.
#[derive(Debug, Clone)]
pub struct SignedResult {
    nonce: Nonce,
    frame: String,
}

impl SignedResult {
    /// The answer to an intent that sealing has kept from its handler, for an account without a key
    /// to sign with.
    pub(crate) fn unsigned_refusal(nonce: &Nonce, refusal: &Refusal) -> Result<Self> {
        let draft = ResultDraft::failure(nonce.clone(), &refusal.code, &refusal.message);
        Ok(Self { nonce: nonce.clone(), frame: draft.unsigned().map_err(Error::unsendable)? })
    }

    /// The intent that it answers.
    pub fn nonce(&self) -> &Nonce {
        &self.nonce
    }

    /// The frame as JSON text.
    pub fn as_json(&self) -> &str {
        &self.frame
    }
}

impl Client {
    /// Signs `outcome` as the answer to the intent `nonce`, and seals it if that was sealed. An
    /// answer that no directory would take becomes a failure that says why, so that the sender is
    /// not left waiting.
    pub fn sign_result(
        &self,
        nonce: &Nonce,
        outcome: Result<impl Serialize, Failure>,
    ) -> SignedResult {
        match self.keyring().reply_seal(nonce) {
            Ok(seal) => self.sign_answer(nonce, outcome, seal.as_ref()),
            Err(why) => {
                tracing::warn!(%nonce, "an answer is held back: {why}");
                let code = ErrorCode::SealingFailed.as_str();
                self.sign_refusal(
                    nonce,
                    &Refusal::new(code, "the recipient cannot seal its answer"),
                )
            }
        }
    }

    /// Like [`sign_result`](Self::sign_result), for a caller that can mend such an answer.
    pub fn try_sign_result(
        &self,
        nonce: &Nonce,
        outcome: Result<impl Serialize, Failure>,
    ) -> Result<SignedResult> {
        self.try_sign_answer(nonce, outcome, self.keyring().reply_seal(nonce)?.as_ref())
    }

    /// The plain answer to an intent that sealing has kept from its handler.
    pub(crate) fn sign_refusal(&self, nonce: &Nonce, refusal: &Refusal) -> SignedResult {
        self.sign_answer(nonce, Err::<(), _>(Failure::new(&refusal.code, &refusal.message)), None)
    }

    pub(crate) fn sign_answer(
        &self,
        nonce: &Nonce,
        outcome: Result<impl Serialize, Failure>,
        seal: Option<&ReplySeal>,
    ) -> SignedResult {
        self.try_sign_answer(nonce, outcome, seal).unwrap_or_else(|why| match why {
            // It cannot be sealed, as for a reply key that is of no use, and must not go plain.
            Error::Sealing(refusal) => self.sign_refusal(nonce, &refusal),
            // A short failure always fits and signs, so this recurs once.
            why => {
                let failure = Failure::handler_error(format!("{:.200}", why.to_string()));
                self.sign_answer(nonce, Err::<(), _>(failure), seal)
            }
        })
    }

    fn try_sign_answer(
        &self,
        nonce: &Nonce,
        outcome: Result<impl Serialize, Failure>,
        seal: Option<&ReplySeal>,
    ) -> Result<SignedResult> {
        let outcome = match outcome {
            Ok(payload) => Ok(to_raw_value(&payload).map_err(Error::not_json)?),
            Err(failure) => Err(failure),
        };
        let draft = match (seal, outcome) {
            (Some(seal), outcome) => seal.seal_result(outcome.as_deref())?,
            (None, Ok(payload)) => {
                check_no_file_key(payload.get())?;
                ResultDraft::success(nonce.clone(), payload.get())
            }
            (None, Err(failure)) => {
                ResultDraft::failure(nonce.clone(), failure.code, failure.message)
            }
        };
        let frame = draft.sign(self.identity.secret_key()).map_err(Error::unsendable)?;
        if frame.len() > MAX_RESULT_BYTES {
            let size = frame.len();
            let why = format!("the answer has {size} bytes, and {MAX_RESULT_BYTES} are allowed");
            return Err(Error::Invalid(why));
        }
        Ok(SignedResult { nonce: nonce.clone(), frame })
    }
}
