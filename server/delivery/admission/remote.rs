//! The checks on the frames that a peer hands in. That it may speak for their addresses is known.

use std::time::Duration;

use beam_federation::Intent;
use beam_protocol::{
    IntentFrame, Json, MAX_MESSAGE_BYTES, Nonce, PublicKey, REPLAY_WINDOW, ResultFrame, Timestamp,
    socket::IntentOptions,
};
use chrono::{DateTime, Utc};

use super::{
    Admission, Admitted, VerifiedResult, addresses::delegation_does_not_cross, invalid_intent,
    invalid_result,
};
use crate::{
    delivery::{access::AccessRequest, federation::Crossing},
    directory::agents::Account,
    platform::{
        budget::Charge,
        call,
        error::{Because, ErrorCode, Result},
        memory::parsed_bytes,
    },
};

impl Admission {
    pub async fn admit_remote(&self, offered: &Intent) -> Result<Admitted> {
        let Intent { from, to, key, .. } = offered;
        let _memory = check_size(&offered.frame)?;
        let json = Json::parse(&offered.frame).map_err(|why| invalid_intent(why.into()))?;
        let frame = IntentFrame::read(&json).map_err(invalid_intent)?;
        if !(frame.parties().from.can_mean(from) && frame.parties().to.can_mean(to)) {
            return Err(
                ErrorCode::Forbidden.because(format!("this frame is not from {from} to {to}"))
            );
        }
        if json.get("onBehalfOf").is_some() {
            return Err(delegation_does_not_cross());
        }
        let timeout = self.time_left(offered, &frame.header().timestamp)?;
        let recipient = self.federation.orgs.member_at(to).await?;
        let recipient = recipient
            .ok_or_else(|| ErrorCode::NotFound.because(format!("no agent has the address {to}")))?;

        // A stranger that the rules keep out costs neither a signature nor a row.
        let request = AccessRequest { name: &frame.header().name, on_behalf_of: None };
        let permitted = match self.federation.stand_in(from).await? {
            Some(known) => {
                self.ledger.check_backlog(known.id)?;
                self.check_permitted(request, &known, &recipient).await
            }
            None => {
                let stranger = Account::of_stranger(from, *key, self.platform.clock.now());
                Ok(self.check_permitted(request, &stranger, &recipient).await?)
            }
        };
        let intent = frame.verify_if_signed(key).map_err(invalid_intent)?;

        let awaited_until = Some(self.awaited_until(offered));
        let crossing =
            Crossing { own: to.clone(), remote: from.clone(), inbound: true, awaited_until };
        let sender = self.federation.stand_in_for(&crossing).await?;
        if permitted.is_ok() {
            self.federation.note_key(&sender, key).await?;
        }
        let intent =
            intent.between(sender.beam_id.clone(), recipient.beam_id.clone(), from.clone().into());
        Ok(Admitted {
            crossing: Some(Box::new(crossing)),
            options: IntentOptions::new(Some(timeout), offered.traceparent),
            ..Admitted::new(intent, sender, permitted.map(|()| recipient))
        })
    }

    /// A result that the directory of `responder` vouches for, with `key` as that agent's.
    pub fn admit_remote_result(
        &self,
        frame: &str,
        nonce: &Nonce,
        responder: &Account,
        key: &PublicKey,
    ) -> Result<VerifiedResult> {
        let _memory = check_size(frame)?;
        let json = Json::parse(frame).map_err(|why| invalid_result(why.into()))?;
        let result = ResultFrame::read(&json).map_err(invalid_result)?;
        if result.is_signed() {
            result.verify(key).map_err(invalid_result)?;
        }
        VerifiedResult::new(result, responder).if_for(nonce)
    }

    /// News is made from the log, so there is none to tell once that has forgotten the intent.
    fn awaited_until(&self, offered: &Intent) -> DateTime<Utc> {
        let asked = Duration::try_from_secs_f64(offered.timeout).unwrap_or_default();
        self.platform.clock.now() + asked.min(self.platform.config.keep_intent_log)
    }

    /// For how long it may wait here. Mail is as old as its signature, since a peer could otherwise
    /// hand it in again once the log has forgotten it.
    fn time_left(&self, offered: &Intent, signed: &Timestamp) -> Result<Duration> {
        let (config, now) = (&self.platform.config, self.platform.clock.now());
        let age = (now - signed.instant()).to_std().unwrap_or_default();
        if !offered.queue || age.is_zero() {
            signed.check_fresh(now).map_err(invalid_intent)?;
        }
        let logged_for =
            config.keep_intent_log.saturating_sub(REPLAY_WINDOW.to_std().unwrap_or_default());
        let longest = match offered.queue {
            true => config.mail_lifetime.min(logged_for).saturating_sub(age),
            false => config.longest_intent_timeout(),
        };
        let asked = Duration::try_from_secs_f64(offered.timeout.min(longest.as_secs_f64()));
        asked.ok().map(|asked| asked.min(longest)).filter(|left| !left.is_zero()).ok_or_else(|| {
            match offered.queue {
                true => ErrorCode::Expired
                    .because("this mail is past its deadline, or older than mail may be here"),
                false => ErrorCode::Timeout.because("this intent is past its deadline"),
            }
        })
    }
}

/// Returns the memory for parsing it.
fn check_size(frame: &str) -> Result<Option<Charge>> {
    if frame.len() > MAX_MESSAGE_BYTES {
        return Err(
            ErrorCode::TooLarge.because(format!("a frame may have {MAX_MESSAGE_BYTES} bytes"))
        );
    }
    call::hold_apart(parsed_bytes(frame.as_bytes()))
}
