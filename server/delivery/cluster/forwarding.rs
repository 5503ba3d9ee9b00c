//! A live intent that one node delivers for another.

use std::{ops::Not, pin::pin, sync::Arc, task::Poll, time::Duration};

use async_nats::Subject;
use beam_protocol::{BeamId, PublicKey, TraceParent, socket::IntentOptions};
use futures_util::poll;
use serde::{Deserialize, Serialize};
use tokio::task::unconstrained;

use super::{LocalNode, NodeId, link::Link};
use crate::platform::{Platform, budget::Need, error::Result, turns::Turns};

/// What a delivery takes beside the copies of its frame.
const DELIVERY_BYTES: usize = 4096;
const COPIES: usize = 4;

#[derive(Serialize, Deserialize)]
pub(super) struct Forward {
    pub frame: String,
    pub sender: BeamId,
    /// Only with a frame that has an address or is from another directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender_key: Option<Box<PublicKey>>,
    /// Comes back with the outcome, so that no reply can pass for another's.
    pub tag: u64,
    /// A node of an earlier release cannot read a reply that tells of a replay.
    #[serde(default)]
    pub hears_of_replays: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<TraceParent>,
}

/// The tag, the result, and whether the frame was a replay.
#[derive(Serialize, Deserialize)]
pub(super) struct ForwardReply(
    pub u64,
    pub Result<Arc<str>>,
    #[serde(default, skip_serializing_if = "Not::not")] pub bool,
);

pub(super) enum ReplyTo {
    /// In a bundle.
    Node(NodeId),
    Subject(Subject),
}

/// What has become of a forwarded intent.
pub struct Forwarded {
    pub result: Result<Arc<str>>,
    /// The same frame was accepted before.
    pub was_replay: bool,
}

/// Takes the other nodes' intents. Each sender's are dispatched in the order that they came, and no
/// sender's wait for another's.
pub(super) struct Deliveries<H> {
    platform: Platform,
    link: Arc<Link>,
    local: Arc<H>,
    senders: Arc<Turns<BeamId>>,
}

impl<H: LocalNode> Deliveries<H> {
    pub fn new(platform: &Platform, link: &Arc<Link>, local: &Arc<H>) -> Self {
        let (platform, link, local) = (platform.clone(), link.clone(), local.clone());
        Self { platform, link, local, senders: Turns::new(1) }
    }

    /// Returns as soon as the delivery is under way or refused.
    pub async fn start(&self, forward: Forward, reply_to: ReplyTo) {
        let Forward { frame, sender, sender_key, tag, hears_of_replays, timeout, traceparent } =
            forward;
        let (link, local) = (self.link.clone(), self.local.clone());
        let reply = async move |Forwarded { result, was_replay }| {
            let reply = ForwardReply(tag, result, was_replay && hears_of_replays);
            match reply_to {
                ReplyTo::Node(node) => link.bundles.reply(node, reply).await,
                ReplyTo::Subject(subject) => link.bus.publish(subject, &reply).await,
            }
        };
        let refused = |why| Forwarded { result: Err(why), was_replay: false };

        let bytes = DELIVERY_BYTES + COPIES * frame.len();
        let memory = match self.platform.memory.of_agent(&sender, None).charge(bytes, Need::New) {
            Ok(memory) => memory,
            Err(why) => return reply(refused(why)).await,
        };
        let turn = self.senders.take(sender);
        tokio::spawn(async move {
            let (_memory, turn) = (memory, turn.await);
            let options = IntentOptions::new(timeout, traceparent);
            // Boxed, since it is the largest step, and the delivery may wait long after it.
            let admitted =
                Box::pin(local.admit_forwarded(&frame, sender_key.as_deref(), options)).await;
            let mut delivery = pin!(async {
                match admitted {
                    Ok(delivery) => delivery.await,
                    Err(why) => refused(why),
                }
            });
            // The first poll takes its place in the queue of claims.
            let first_poll = poll!(unconstrained(&mut delivery));
            drop(turn);
            match first_poll {
                Poll::Ready(forwarded) => reply(forwarded).await,
                Poll::Pending => reply(delivery.await).await,
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_the_pair_of_earlier_releases_unless_it_tells_of_a_replay() {
        let json =
            |replay| serde_json::to_string(&ForwardReply(7, Ok("r".into()), replay)).unwrap();
        assert_eq!(json(false), r#"[7,{"Ok":"r"}]"#);
        for replay in [false, true] {
            assert_eq!(serde_json::from_str::<ForwardReply>(&json(replay)).unwrap().2, replay);
        }
    }
}
