//! Signed bodies: good for one purpose, at one directory, for five minutes, once.

use std::sync::Arc;

use beam_protocol::{BeamId, FrameError, Json, REPLAY_WINDOW, SignedBody};

use super::{Auth, store::Spent};
use crate::{
    directory::agents::Account,
    platform::error::{Because, ErrorCode, Refusal, Result},
};

/// The things that take a signed body.
#[derive(Debug, Clone, Copy)]
pub enum Purpose<'a> {
    Heartbeat,
    /// The hello on the socket that was given this challenge.
    Hello {
        challenge: &'a str,
    },
    CreateApiKey,
    CreateSession,
    RotateKey,
}

impl Purpose<'_> {
    /// Each purpose demands its own `action` and `type`, or their absence, so that a body signed
    /// for one is no good for another.
    fn check(self, body: &Json<'_>) -> Result<()> {
        let (action, kind) = match self {
            Self::Heartbeat => (None, None),
            Self::Hello { .. } => (None, Some("connected")),
            Self::CreateApiKey => (Some("api-keys.create"), None),
            Self::CreateSession => (Some("sessions.create"), None),
            Self::RotateKey => (Some("keys.rotate"), None),
        };
        expect(body, "action", action)?;
        expect(body, "type", kind)
    }
}

fn expect(body: &Json<'_>, field: &str, expected: Option<&str>) -> Result<()> {
    match (body.get(field), expected) {
        (None, None) => Ok(()),
        (Some(value), Some(_)) if value.as_str().as_deref() == expected => Ok(()),
        (_, Some(expected)) => Err(no_proof(format_args!("`{field}` must be \"{expected}\" here"))),
        (Some(_), None) => Err(no_proof(format_args!("its `{field}` is for another purpose"))),
    }
}

fn no_proof(why: impl std::fmt::Display) -> Refusal {
    ErrorCode::Unauthorized.because(format!("the signed body proves nothing: {why}"))
}

impl Auth {
    /// Accepts `json` as the word of `agent`, and makes sure that it is never accepted again.
    pub async fn accept_signed(
        &self,
        json: &Json<'_>,
        agent: &BeamId,
        purpose: Purpose<'_>,
    ) -> Result<Arc<Account>> {
        if json.get("signature").is_none() {
            return Err(no_proof(FrameError::Unsigned));
        }
        let body = SignedBody::read(json).map_err(no_proof)?;
        purpose.check(json)?;
        let signer = self.agents.account(&body.beam_id).await?;
        let fingerprint = body.verify(&signer.public_key).map_err(no_proof)?;
        if body.beam_id != *agent {
            return Err(
                ErrorCode::Forbidden.because(format!("{} cannot sign for {agent}", body.beam_id))
            );
        }
        body.timestamp.check_fresh(self.platform.clock.now()).map_err(no_proof)?;
        if body.audience.is_some_and(|audience| audience != self.platform.key.public) {
            return Err(no_proof("its `audience` is the key of another directory"));
        }

        if let Purpose::Hello { challenge } = purpose
            && json.get("challenge").is_some()
        {
            // Nothing to remember: no other socket has this challenge.
            expect(json, "challenge", Some(challenge))?;
            return Ok(signer);
        }
        // Twice the window, in case the node that cleans up has a clock that runs ahead.
        let keep_until = body.timestamp.instant() + REPLAY_WINDOW * 2;
        if !self.spender.call(Spent { fingerprint, keep_until }).await? {
            return Err(no_proof("it was used before; sign a new one with a new timestamp"));
        }
        Ok(signer)
    }
}
