//! The ways that a courier can take, and handing one piece of mail to each.

use std::{ops::RangeInclusive, sync::Arc};

use beam_protocol::{Delivery, MAX_MESSAGE_BYTES, PayloadName, VerifiedIntent};
use chrono::{DateTime, Utc};

use super::{Mailbox, store};
use crate::{
    agents::Account,
    platform::error::Result,
    relay::{Contact, Line, Outgoing},
    webhooks::{Webhook, WebhookTurn},
};

/// Larger than any frame as delivered.
pub(super) const ANY_FRAME: usize = MAX_MESSAGE_BYTES * 16;

pub(super) enum Way {
    Sockets { max_frame: usize },
    Webhook { webhook: Arc<Webhook>, min_frame: usize },
    Echo,
}

impl Way {
    /// How much may be unanswered at a time.
    pub fn window(&self) -> usize {
        match self {
            Self::Sockets { .. } | Self::Echo => 64,
            Self::Webhook { .. } => 8,
        }
    }

    pub fn frame_sizes(&self) -> RangeInclusive<usize> {
        match *self {
            Self::Sockets { max_frame } => 0..=max_frame,
            Self::Webhook { min_frame, .. } => min_frame..=ANY_FRAME,
            Self::Echo => 0..=ANY_FRAME,
        }
    }
}

impl Mailbox {
    /// A socket, else a poll, else the webhook, which also gets what is too large for the socket.
    /// Empty if the mail is not for this node to carry.
    pub(super) async fn ways(&self, account: &Account) -> Result<Vec<Way>> {
        let (switchboard, agent) = (&self.relay.switchboard, &account.beam_id);
        if account.suspended || self.platform.tasks.draining.is_cancelled() {
            return Ok(Vec::new());
        } else if agent.is_echo() {
            return Ok(vec![Way::Echo]);
        }
        let webhook = self.webhooks.of(account).await?;
        let by_webhook = |min_frame| webhook.map(|webhook| Way::Webhook { webhook, min_frame });
        let here = switchboard.local_reach(agent);
        if here.sockets > 0 {
            let widest =
                switchboard.reaches(agent).map(|reach| reach.max_frame).max().unwrap_or_default();
            let by_socket = Way::Sockets { max_frame: here.max_frame };
            return Ok([by_socket].into_iter().chain(by_webhook(widest + 1)).collect());
        }
        match switchboard.find(agent, 0, true)? {
            // A poll fetches for itself.
            Some(Contact::Line(line)) => line.announce_mail(),
            Some(Contact::Node(_)) => {}
            None => return Ok(Vec::from_iter(by_webhook(0))),
        }
        Ok(Vec::new())
    }

    /// `None` if the socket has gone.
    pub(super) async fn send_to_socket(
        &self,
        intent: VerifiedIntent,
        until: DateTime<Utc>,
    ) -> Option<Arc<Line>> {
        let size = intent.frame_size();
        let line = self.relay.switchboard.local_socket(&intent.header().to, size)?;
        let room = line.await_room(size).await?;
        room.send(Outgoing::Intent { intent: Box::new(intent), until }).then_some(line)
    }

    /// A failure keeps its place in the window, which paces the calls to a webhook that is down.
    pub(super) async fn call_webhook(self: Arc<Self>, turn: WebhookTurn, intent: VerifiedIntent) {
        let (platform, header) = (&self.platform, intent.header());
        let delivery = Delivery::new(&intent, &platform.key.secret, platform.clock.now());
        let call = async {
            let body = self
                .webhooks
                .post(turn, &header.nonce, delivery.to_json(PayloadName::Payload))
                .await?;
            match self.relay.admission.result_in_reply(&body, &header.to, &header.nonce).await {
                Ok(Some(answer)) => self.answer(&header.to, &answer).await.map(drop),
                _ => {
                    store::mark_delivered(platform.db.pool(), &header.nonce, platform.clock.now())
                        .await
                }
            }
        };
        if let Err(refusal) = call.await {
            tracing::debug!(agent = %header.to, code = refusal.code.as_str(), "a webhook did not take its mail");
        }
    }
}
