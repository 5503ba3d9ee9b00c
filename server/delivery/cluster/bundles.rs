//! Forwarded intents and their replies, many to a message. A message through NATS costs more than
//! checking the intent in it does.
//!
//! No timer is involved. A bundle has whatever came while the node's other ready tasks had their turn.

use std::{collections::HashMap, iter, mem, pin::pin, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use tokio::{
    sync::{mpsc, oneshot},
    task::yield_now,
    time::timeout,
};
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};

use super::{
    NodeId,
    bus::RequestFailure,
    forwarding::{Forward, ForwardReply},
    link::{Link, Message},
};

/// Past this many, a sender waits with its own, which is charged to its memory.
const QUEUE_LENGTH: usize = 256;
/// Far below the megabyte that NATS takes. A larger item goes alone.
const BUNDLE_BYTES: usize = 64 * 1024;
/// What an item takes beside its frame.
const ITEM_BYTES: usize = 256;
const RECEIPT_PATIENCE: Duration = Duration::from_secs(1);
/// While NATS takes nothing, a bundle is dropped after this, so none outlasts its callers for long.
const SEND_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Bundle {
    pub forwards: Vec<Forward>,
    #[serde(deserialize_with = "readable_replies")]
    pub replies: Vec<ForwardReply>,
}

/// A newer node may refuse with a code that this one does not know, which must not cost the rest.
fn readable_replies<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<ForwardReply>, D::Error> {
    let replies = Vec::<&RawValue>::deserialize(list)?;
    Ok(replies.into_iter().filter_map(|reply| serde_json::from_str(reply.get()).ok()).collect())
}

enum Item {
    Forward(Forward),
    Reply(ForwardReply),
}

impl Item {
    fn bytes(&self) -> usize {
        ITEM_BYTES
            + match self {
                Self::Forward(forward) => forward.frame.len(),
                Self::Reply(ForwardReply(_, result, _)) => {
                    result.as_ref().map_or_else(|why| why.message.len(), |frame| frame.len())
                }
            }
    }
}

pub(super) struct Queued(NodeId, Item, TaskTrackerToken);

type Outcome = Result<ForwardReply, RequestFailure>;

pub(super) struct Bundles {
    queue: mpsc::Sender<Queued>,
    /// The forwards that wait for their reply, by their tag.
    waiting: Mutex<HashMap<u64, oneshot::Sender<Outcome>>>,
    unsent: TaskTracker,
}

/// Unregisters a forward when it is dropped.
struct Waiting<'a>(&'a Bundles, u64);

impl Bundles {
    /// The queue is for [`send_bundles`].
    pub fn new() -> (Self, mpsc::Receiver<Queued>) {
        let (queue, queued) = mpsc::channel(QUEUE_LENGTH);
        (Self { queue, waiting: Mutex::default(), unsent: TaskTracker::new() }, queued)
    }

    /// Forwards go out in the order of their first poll.
    pub async fn forward(&self, node: NodeId, forward: Forward, patience: Duration) -> Outcome {
        let ((replier, reply), waiting) = (oneshot::channel(), Waiting(self, forward.tag));
        self.waiting.lock().insert(waiting.1, replier);
        let exchange = async {
            self.enqueue(node, Item::Forward(forward)).await;
            reply.await.ok()
        };
        timeout(patience, exchange).await.ok().flatten().unwrap_or(Err(RequestFailure::NoReply))
    }

    pub async fn reply(&self, node: NodeId, reply: ForwardReply) {
        self.enqueue(node, Item::Reply(reply)).await;
    }

    /// Passes a reply to the forward that waits for it.
    pub fn take_reply(&self, reply: ForwardReply) {
        self.end(reply.0, Ok(reply));
    }

    /// Resolves once nothing is queued. Only for a shutdown.
    pub async fn flush(&self) {
        self.unsent.close();
        self.unsent.wait().await;
    }

    async fn enqueue(&self, node: NodeId, item: Item) {
        // The queue closes only when the node has stopped.
        let _ = self.queue.send(Queued(node, item, self.unsent.token())).await;
    }

    fn end(&self, tag: u64, outcome: Outcome) {
        if let Some(replier) = self.waiting.lock().remove(&tag) {
            let _ = replier.send(outcome);
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.waiting.lock().remove(&self.1);
    }
}

/// Runs until the node stops.
pub(super) async fn send_bundles(link: &Link, mut queue: mpsc::Receiver<Queued>) {
    let mut requests = FuturesUnordered::new();
    loop {
        let first = tokio::select! {
            biased;
            Some(()) = requests.next() => continue,
            Some(first) = queue.recv() => first,
            else => return,
        };
        yield_now().await;
        let rest = iter::from_fn(|| queue.try_recv().ok()).take(QUEUE_LENGTH);
        let (items, _tokens): (Vec<_>, Vec<_>) = [first]
            .into_iter()
            .chain(rest)
            .map(|Queued(node, item, token)| ((node, item), token))
            .unzip();
        for (node, bundle) in bundle(items) {
            if !bundle.forwards.is_empty() {
                requests.push(link.bundles.unsent.track_future(request(link, node, bundle)));
                continue;
            }
            let message = Message::Bundle(link.node, bundle);
            let mut publish = pin!(link.bus.publish(link.bus.subject(Some(node)), &message));
            // Requests that nobody polled could keep all the room that this waits for.
            loop {
                tokio::select! {
                    () = &mut publish => break,
                    Some(()) = requests.next() => {}
                }
            }
        }
    }
}

/// A request, since NATS then says at once if the node has gone. Its answer means nothing more.
async fn request(link: &Link, node: NodeId, bundle: Bundle) {
    let tags: Vec<_> = bundle.forwards.iter().map(|forward| forward.tag).collect();
    let message = Message::Bundle(link.node, bundle);
    let request = link.bus.request::<()>(node, &message, RECEIPT_PATIENCE);
    let failure = match timeout(SEND_PATIENCE, request).await {
        Ok(Err(RequestFailure::NoListener)) => RequestFailure::NoListener,
        Err(_) => RequestFailure::NoReply,
        // A slow node may still reply.
        Ok(_) => return,
    };
    tags.into_iter().for_each(|tag| link.bundles.end(tag, Err(failure)));
}

/// Keeps the order of each node's items.
fn bundle(items: Vec<(NodeId, Item)>) -> Vec<(NodeId, Bundle)> {
    let (mut full, mut open) = (Vec::new(), HashMap::<_, (Bundle, usize)>::new());
    for (node, item) in items {
        let (bundle, bytes) = open.entry(node).or_default();
        if *bytes > 0 && *bytes + item.bytes() > BUNDLE_BYTES {
            full.push((node, mem::take(bundle)));
            *bytes = 0;
        }
        *bytes += item.bytes();
        match item {
            Item::Forward(forward) => bundle.forwards.push(forward),
            Item::Reply(reply) => bundle.replies.push(reply),
        }
    }
    full.extend(open.into_iter().map(|(node, (bundle, _))| (node, bundle)));
    full
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_cannot_be_read_is_the_only_one_lost() {
        let json = br#"{"forwards":[],"replies":[[1,{"Err":"new"}],[2,{"Ok":"r"}]]}"#;
        let Bundle { replies, .. } = serde_json::from_slice(json).unwrap();
        assert!(matches!(replies[..], [ForwardReply(2, Ok(_), false)]));
    }

    #[test]
    fn each_node_gets_its_items_in_order_and_a_large_one_alone() {
        let item = |node, tag, bytes| {
            (NodeId(node), Item::Reply(ForwardReply(tag, Ok("x".repeat(bytes).into()), false)))
        };
        let items = vec![
            item(1, 1, 9),
            item(2, 2, 9),
            item(1, 3, 9),
            item(1, 4, BUNDLE_BYTES),
            item(1, 5, 9),
        ];
        let bundles = bundle(items);
        let tags_for = |node| {
            let own = bundles.iter().filter(|(to, _)| *to == NodeId(node));
            Vec::from_iter(
                own.map(|(_, it)| Vec::from_iter(it.replies.iter().map(|reply| reply.0))),
            )
        };
        assert_eq!(tags_for(1), [vec![1, 3], vec![4], vec![5]]);
        assert_eq!(tags_for(2), [[2]]);
    }
}
