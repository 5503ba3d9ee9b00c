//! Where an intent goes next. Live intents and mail take the same routes, in the same order of
//! preference: a socket, else a poll, else the webhook.

use std::{ops::RangeInclusive, sync::Arc};

use beam_protocol::{MAX_MESSAGE_BYTES, PayloadName};

use super::{
    admission::{Admission, VerifiedResult},
    cluster::NodeId,
    connections::{Connections, Outbox},
    handover::Handover,
    webhooks::{Webhook, WebhookPermit, Webhooks},
};
use crate::{
    directory::agents::Account,
    platform::{
        Platform,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// Larger than any frame as delivered.
pub const ANY_FRAME: usize = MAX_MESSAGE_BYTES * 16;

pub enum Route {
    /// The directory's own agent, which answers with the intent's payload.
    Echo,
    /// A socket on this node.
    Socket(Arc<Outbox>),
    /// A long poll on this node.
    Poll(Arc<Outbox>),
    Webhook(Arc<Webhook>),
    /// Another node, which holds the recipient's socket or poll.
    Node(NodeId),
}

impl Route {
    fn with_frame_sizes(self) -> (Self, RangeInclusive<usize>) {
        let largest = if let Self::Socket(socket) = &self { socket.max_frame } else { ANY_FRAME };
        (self, 0..=largest)
    }
}

/// Whose connections a route may lead to.
#[derive(Debug, Clone, Copy)]
pub enum Nodes {
    All,
    /// For what another node has sent here, so that nothing is passed on twice.
    ThisOnly,
}

pub struct Routes {
    pub platform: Platform,
    pub admission: Arc<Admission>,
    pub connections: Arc<Connections>,
    pub webhooks: Arc<Webhooks>,
}

impl Routes {
    /// The best route for one frame. `None` if the recipient is offline.
    pub async fn for_frame(
        &self,
        recipient: &Account,
        frame_size: usize,
        nodes: Nodes,
    ) -> Result<Option<Route>> {
        if recipient.beam_id.is_echo() {
            return Ok(Some(Route::Echo));
        }
        match self.connections.find(&recipient.beam_id, frame_size, nodes)? {
            Some(route) => Ok(Some(route)),
            None => Ok(self.webhooks.of(recipient).await?.map(Route::Webhook)),
        }
    }

    /// The routes for a whole mailbox, each with the sizes of frame that it carries.
    ///
    /// Every node can read the mailbox, so each serves its own sockets. Mail can wait, so what is
    /// too large for every socket is not refused, and goes to the webhook.
    pub async fn for_mailbox(
        &self,
        recipient: &Account,
    ) -> Result<Vec<(Route, RangeInclusive<usize>)>> {
        let agent = &recipient.beam_id;
        let Some(socket) = self.connections.widest_local_socket(agent) else {
            let route = self.for_frame(recipient, 0, Nodes::All).await?;
            return Ok(Vec::from_iter(route.map(Route::with_frame_sizes)));
        };
        let widest = self.connections.reaches(agent).map(|reach| reach.max_frame).max();
        let too_large = widest.unwrap_or_default() + 1..=ANY_FRAME;
        let webhook = self.webhooks.of(recipient).await?;
        let overflow = webhook.map(|webhook| (Route::Webhook(webhook), too_large));
        Ok([Route::Socket(socket).with_frame_sizes()].into_iter().chain(overflow).collect())
    }

    /// Posts an intent to its recipient's webhook. `None` if the webhook has accepted it without
    /// giving a result, which the recipient may still send later.
    pub async fn call_webhook(
        &self,
        permit: &mut WebhookPermit,
        handover: &Handover,
    ) -> Result<Option<VerifiedResult>> {
        let agent = &handover.intent.header().to;
        let (to, nonce) = (agent.clone(), handover.nonce().clone());
        let call = async {
            let message = handover.to_json(&self.platform, PayloadName::Payload);
            let reply =
                self.webhooks.post(permit, &to, &nonce, handover.traceparent, message).await?;

            // Spawned, because the check may load an account into the cache. A socket's task that
            // waited for that load, while it did not poll this future, would deadlock.
            let admission = self.admission.clone();
            let check =
                tokio::spawn(async move { admission.result_in_reply(&reply, &to, &nonce).await });
            check.await.map_err(Refusal::internal)?.map_err(|why| {
                let message = format!("the reply of the recipient's webhook was refused: {why}");
                ErrorCode::DeliveryFailed.because(message)
            })
        };
        let outcome = call.await;
        self.webhooks.note_post(permit, outcome.is_ok());
        outcome.inspect_err(|why| {
            tracing::info!(%agent, cause = &*why.message, "a post to a webhook has failed");
        })
    }
}
