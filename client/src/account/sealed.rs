//! Sealed tasks as an account meets them: in its inbox, and in the status of its calls.

use beam_protocol::{BeamId, Nonce, api::ErrorCode};

use super::{Account, IntentStatus};
use crate::{Error, Intent, Refusal, Reply, Result, SignedResult, recipient::name_of};

impl Account {
    /// An intent from the inbox as its handler gets it. `None` if it is refused or left for later.
    pub(super) async fn admit(&self, intent: Intent) -> Result<Option<Intent>> {
        let nonce = intent.nonce().clone();
        match self.sealer().admit_and_remember(intent).await {
            Ok(intent) => return Ok(Some(intent)),
            Err(error @ Error::File { .. }) => return Err(error),
            Err(Error::Sealing(refusal)) => {
                tracing::warn!(%nonce, "refused an intent: {refusal}");
                self.refuse(&nonce, &refusal).await;
            }
            Err(why) => tracing::warn!(%nonce, "left an intent in the inbox: {why}"),
        }
        Ok(None)
    }

    /// Mail whose refusal does not get through comes again.
    pub(crate) async fn refuse(&self, nonce: &Nonce, refusal: &Refusal) {
        let result = match &self.session {
            Some(session) => Ok(session.client().sign_refusal(nonce, refusal)),
            None => SignedResult::unsigned_refusal(nonce, refusal),
        };
        if let Err(error) = async { self.answer(&result?).await }.await {
            tracing::warn!(%nonce, "a refusal was not taken: {error}");
        }
    }

    /// Leaves in `status` only what the recipient of a sealed call can have said.
    pub(super) fn open_status(
        &self,
        nonce: &Nonce,
        mut status: IntentStatus,
    ) -> Result<IntentStatus> {
        if let Some(opener) = self.sealing.keyring.opener(nonce)? {
            status.note = None;
            status.reply = status.reply.map(|reply| reply.open(&opener)).transpose()?;
            if let Some(reply) = &status.reply {
                status.success = Some(reply.failure().is_none());
            }
            return Ok(status);
        }
        let seals = self.seals_to(&status.to)?;
        if seals {
            status.note = None;
        }
        let is_unreadable =
            |reply: &mut Reply| reply.is_unopened() || (seals && reply.failure().is_none());
        if status.reply.take_if(is_unreadable).is_some() {
            status.error = Some(self.why_no_key(nonce));
            status.error_code = Some(ErrorCode::SealingFailed.as_str().to_owned());
        }
        Ok(status)
    }

    /// Whether this agent's calls to `recipient` are sealed, so that a plain answer is none of its.
    pub(crate) fn seals_to(&self, recipient: &BeamId) -> Result<bool> {
        let pin = self.sealing.keyring.pin(&name_of(recipient))?;
        Ok(pin.is_some_and(|pin| pin.sealing_key().is_some()))
    }

    pub(crate) fn why_no_key(&self, nonce: &Nonce) -> String {
        let place = match self.sealing.keyring.folder() {
            Some(folder) => folder.display().to_string(),
            None => "this process".to_owned(),
        };
        format!(
            "only the sender's key for {nonce} can vouch for its answer and open it, and that is not in {place}"
        )
    }
}
