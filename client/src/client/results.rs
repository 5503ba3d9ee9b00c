//! Signing the answer to an intent.

use beam_protocol::{MAX_MESSAGE_BYTES, Nonce, ResultDraft};
use serde::Serialize;

use super::Client;
use crate::{Error, Failure, Result};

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
    /// Signs `outcome` as the answer to the intent `nonce`. An answer that no directory would
    /// take becomes a failure that says why, so that the sender is not left waiting.
    pub fn sign_result(
        &self,
        nonce: &Nonce,
        outcome: Result<impl Serialize, Failure>,
    ) -> SignedResult {
        self.try_sign_result(nonce, outcome).unwrap_or_else(|why| {
            // A short failure always fits and signs, so this recurs once.
            let failure = Failure::handler_error(format!("{:.200}", why.to_string()));
            self.sign_result(nonce, Err::<(), _>(failure))
        })
    }

    /// Like [`sign_result`](Self::sign_result), for a caller that can mend such an answer.
    pub fn try_sign_result(
        &self,
        nonce: &Nonce,
        outcome: Result<impl Serialize, Failure>,
    ) -> Result<SignedResult> {
        let draft = match outcome {
            Ok(payload) => ResultDraft::success(nonce.clone(), super::to_json(&payload)?),
            Err(failure) => ResultDraft::failure(nonce.clone(), failure.code, failure.message),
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
