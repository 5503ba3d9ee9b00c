//! Several nodes on one database, joined by NATS.
//!
//! NATS carries what is worthless a moment later: who is connected where, live intents and their
//! results. What must not be lost, such as a revocation or the news of mail, is announced by the
//! transaction that causes it. Without `NATS_URL` there are no other nodes and all of this is idle.

mod bundles;
mod bus;
mod forwarding;
mod link;
mod reach;
mod roster;
mod servers;

use std::{collections::HashSet, fmt, sync::Arc, time::Duration};

use beam_protocol::{BeamId, Nonce, PublicKey, VerifiedIntent, socket::IntentOptions};
pub use forwarding::Forwarded;
use futures_util::future::join_all;
pub use reach::{Reach, ReceiveMode};
use serde::{Deserialize, Serialize};
pub use servers::NatsServers;

use self::{
    bus::RequestFailure,
    forwarding::{Forward, ForwardReply},
    link::{Link, Message},
};
use super::mail::PollId;
use crate::platform::{
    Platform,
    config::Secret,
    database::monitor,
    error::{Because, ErrorCode, Refusal, Result},
};

/// How much longer than the intent itself a forward waits, for the commits at the other end.
pub const FORWARD_MARGIN: Duration = Duration::from_secs(10);
const QUESTION_PATIENCE: Duration = Duration::from_secs(1);

/// One run of one process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeId(u64);

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// News that saves another node a wait. A time-out or the ledger makes up for any that is lost.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    /// The ledger has the outcome of this intent. `recipient` is set for mail.
    Settled { nonce: Nonce, recipient: Option<BeamId> },
    /// A finished message for a socket of this agent.
    Push { agent: BeamId, message: String },
    /// These tasks have new progress events.
    Progressed(Vec<Nonce>),
    /// A lease on this mail has begun, or now ends sooner.
    Held { nonce: Nonce, recipient: BeamId },
    /// The recipient's sockets are to be told that this task is cancelled.
    Canceled { nonce: Nonce, recipient: BeamId },
    /// The client of this poll will not read its reply.
    PollCanceled { agent: BeamId, poll: PollId },
}

/// What the other nodes need from this one.
pub trait LocalNode: Send + Sync + 'static {
    fn local_agents(&self) -> Vec<BeamId>;
    fn local_reach(&self, agent: &BeamId) -> Reach;
    fn connected_elsewhere(&self, agent: &BeamId, mode: ReceiveMode);
    fn on_notice(&self, notice: Notice);
    /// Whether this node is waiting for the result of a live intent.
    fn awaits(&self, nonce: &Nonce) -> bool;
    /// Admits a frame whose sender the other node vouches for, and returns the wait for
    /// its result. The two steps are apart so that intents are dispatched in the order that they came.
    fn admit_forwarded(
        &self,
        frame: &str,
        sender_key: Option<&PublicKey>,
        options: IntentOptions,
    ) -> impl Future<Output = Result<impl Future<Output = Forwarded> + Send + use<Self>>> + Send;
}

pub struct Cluster {
    platform: Platform,
    link: Option<Arc<Link>>,
}

impl Cluster {
    pub async fn connect(platform: &Platform) -> anyhow::Result<Arc<Self>> {
        let link = match Secret::reveal(&platform.config.nats_url) {
            Some(urls) => Some(Link::connect(platform, urls).await?),
            None => None,
        };
        Ok(Arc::new(Self { platform: platform.clone(), link }))
    }

    /// Starts talking to the other nodes on behalf of `local`.
    pub async fn join(&self, local: Arc<impl LocalNode>) -> anyhow::Result<()> {
        match &self.link {
            Some(link) => link.start(&self.platform, local).await,
            None => Ok(()),
        }
    }

    pub fn has_peers(&self) -> bool {
        self.link.is_some()
    }

    /// Refuses while this node cannot know who is connected to the others.
    pub fn check_roster(&self) -> Result<()> {
        self.check_connected()?;
        if self.link.as_ref().is_none_or(|link| *link.has_caught_up.borrow()) {
            return Ok(());
        }
        Err(Refusal::unavailable(
            "this node has yet to hear who is connected to the others: send this again shortly, \
             or queue it as mail",
        ))
    }

    fn check_connected(&self) -> Result<()> {
        if self.link.as_ref().is_none_or(|link| link.bus.is_connected()) {
            return Ok(());
        }
        Err(Refusal::unavailable(
            "this node has lost NATS and cannot reach agents on other nodes: send this again \
             shortly, or queue it as mail",
        ))
    }

    /// What the agent holds on other nodes.
    pub fn reaches(&self, agent: &BeamId) -> Vec<(NodeId, Reach)> {
        self.link.as_ref().map(|link| link.roster.read().reaches(agent)).unwrap_or_default()
    }

    /// The agents that are `wanted` for what they hold on another node.
    pub fn agents_with(&self, wanted: fn(&Reach) -> bool) -> HashSet<BeamId> {
        let agents = |link: &Arc<Link>| link.roster.read().agents_with(wanted).cloned().collect();
        self.link.as_ref().map(agents).unwrap_or_default()
    }

    /// Whether every other node that Postgres knows of says that it is not waiting for the result
    /// of this live intent. False in any doubt.
    pub async fn no_other_node_awaits(&self, nonce: &Nonce) -> Result<bool> {
        let Some(link) = &self.link else { return Ok(true) };
        let nodes: Vec<_> = link.roster.read().nodes().collect();
        let question = Message::Awaits(nonce.clone());
        let ask = |&node| link.bus.request::<(Nonce, bool)>(node, &question, QUESTION_PATIENCE);
        let answers = join_all(nodes.iter().map(ask)).await;
        let all_deny = answers.iter().all(|it| matches!(it, Ok((about, false)) if about == nonce));
        Ok(all_deny && monitor::count_nodes(&self.platform).await? == nodes.len() + 1)
    }

    /// Has the other nodes told what `agent` now holds here.
    pub fn reach_changed(&self, agent: &BeamId) {
        if let Some(link) = &self.link {
            link.report([agent.clone()], false);
        }
    }

    pub fn tell(&self, node: NodeId, notice: Notice) {
        if let Some(link) = &self.link {
            link.send(Some(node), Message::Notice(link.node, notice));
        }
    }

    pub fn tell_all(&self, notice: Notice) {
        if let Some(link) = &self.link {
            link.send(None, Message::Notice(link.node, notice));
        }
    }

    /// Has `node` deliver a live intent, and returns the result.
    pub async fn forward(
        &self,
        node: NodeId,
        intent: &VerifiedIntent,
        IntentOptions { timeout, traceparent, .. }: IntentOptions,
    ) -> Result<Forwarded> {
        let gone = || {
            ErrorCode::Offline
                .because("the recipient's node has just gone: send this again shortly")
        };
        self.check_connected()?;
        let link = self.link.as_ref().ok_or_else(gone)?;
        let lost = link.roster.read().loss_of(node).ok_or_else(gone)?;
        let (frame, sender) = (intent.to_stored(), intent.header().from.clone());
        let tag: u64 = rand::random();
        let forward = Forward {
            frame,
            sender,
            tag,
            sender_key: intent.remote().map(|_| Box::new(*intent.sender_key())),
            hears_of_replays: true,
            timeout,
            traceparent,
        };
        let patience = timeout.unwrap_or(self.platform.config.intent_timeout) + FORWARD_MARGIN;
        let takes_bundles = link.roster.read().takes_bundles(node);
        let request = async {
            if takes_bundles {
                link.bundles.forward(node, forward, patience).await
            } else {
                Box::pin(link.bus.request(node, &Message::Forward(forward), patience)).await
            }
        };
        let request = self.platform.tasks.abandoning.run_until_cancelled(request);
        match lost.run_until_cancelled(request).await.flatten() {
            Some(Ok(ForwardReply(echoed, result, was_replay))) if echoed == tag => {
                Ok(Forwarded { result: result.map_err(with_retry_hint), was_replay })
            }
            Some(Err(RequestFailure::NoListener)) => Err(gone()),
            _ => Err(link_broke()),
        }
    }

    /// Waits until NATS has what was published so far.
    pub async fn flush(&self) {
        if let Some(link) = self.link.as_ref().filter(|link| link.bus.is_connected()) {
            link.bundles.flush().await;
            link.bus.flush().await;
        }
    }
}

pub fn link_broke() -> Refusal {
    ErrorCode::DeliveryFailed.because(
        "the link to the recipient's node broke: send the same frame again to learn its outcome",
    )
}

/// `Retry-After` is a header, so it is not part of a refusal that crossed NATS.
fn with_retry_hint(refusal: Refusal) -> Refusal {
    let passing = matches!(
        refusal.code,
        ErrorCode::Unavailable | ErrorCode::RateLimited | ErrorCode::RecipientBusy
    );
    if passing { refusal.retry_after(Duration::from_secs(1)) } else { refusal }
}
