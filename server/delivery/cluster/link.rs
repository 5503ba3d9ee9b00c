//! The tasks that talk to the other nodes: they listen, report, send bundles and catch up.

use std::{collections::HashSet, mem, sync::Arc, time::Duration};

use beam_protocol::{BeamId, Nonce};
use futures_util::{Stream, StreamExt};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout},
};

use super::{
    LocalNode, NodeId, Notice,
    bundles::{Bundle, Bundles, send_bundles},
    bus::Bus,
    forwarding::{Deliveries, Forward, ReplyTo},
    roster::{Roster, RosterReport},
};
use crate::platform::{Platform, database::monitor};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// Keeps a report well below the megabyte that NATS takes.
const AGENTS_PER_REPORT: usize = 1000;

/// Large messages may fill only half of this, which leaves the small ones their room.
const MAX_UNSENT_BYTES: usize = 16 << 20;
const MESSAGE_BYTES: usize = 512;
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(3);
const CATCH_UP_LOOK_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Report(RosterReport),
    /// Asks for a report of everything.
    #[serde(rename = "StartAfresh")]
    SendFullReport,
    /// With the node that it came from.
    Notice(NodeId, Notice),
    /// With the node that it came from.
    Bundle(NodeId, Bundle),
    /// To or from a node of an earlier release, which takes no bundles.
    Forward(Forward),
    /// Asks whether the node is waiting for the result of this live intent.
    Awaits(Nonce),
}

impl Message {
    fn bytes(&self) -> usize {
        match self {
            Self::Notice(_, Notice::Push { message, .. }) => MESSAGE_BYTES + message.len(),
            Self::Notice(_, Notice::Progressed(nonces)) => {
                MESSAGE_BYTES + nonces.iter().map(|nonce| nonce.as_str().len()).sum::<usize>()
            }
            _ => MESSAGE_BYTES,
        }
    }
}

#[derive(Default)]
struct Unsent {
    /// A set, so that it grows with the agents and not with how often they come and go.
    agents: HashSet<BeamId>,
    full: bool,
    messages: Vec<(Option<NodeId>, Message)>,
    message_bytes: usize,
}

pub(super) struct Link {
    pub node: NodeId,
    pub bus: Bus,
    pub bundles: Bundles,
    pub roster: RwLock<Roster>,
    /// Whether the roster has had time to fill since NATS was last reached.
    pub has_caught_up: watch::Sender<bool>,
    unsent: Mutex<Unsent>,
    wake: Notify,
}

impl Link {
    pub async fn connect(platform: &Platform, urls: &str) -> anyhow::Result<Arc<Self>> {
        let (bundles, queue) = Bundles::new();
        let link = Arc::new(Self {
            node: NodeId(rand::random()),
            bus: Bus::connect(platform, urls).await?,
            bundles,
            roster: RwLock::default(),
            has_caught_up: watch::Sender::new(false),
            unsent: Mutex::default(),
            wake: Notify::new(),
        });
        let sender = link.clone();
        platform.tasks.spawn_until_stopped(async move { send_bundles(&sender, queue).await });
        Ok(link)
    }

    /// Returns once it has heard the other nodes, or has waited long enough for them or for NATS.
    pub async fn start(
        self: &Arc<Self>,
        platform: &Platform,
        local: Arc<impl LocalNode>,
    ) -> anyhow::Result<()> {
        let messages = self.bus.subscribe(self.node).await?;
        let deliveries = Deliveries::new(platform, self, &local);
        platform.tasks.spawn_until_stopped(self.clone().listen(
            messages,
            local.clone(),
            deliveries,
        ));
        platform.tasks.spawn_until_stopped(self.clone().keep_up(platform.clone()));
        platform.tasks.spawn_until_stopped(self.clone().publish_unsent(local));
        tracing::info!(node = %self.node, "joining the cluster");
        let _ = timeout(CATCH_UP_PATIENCE, self.has_caught_up.subscribe().wait_for(|&it| it)).await;
        Ok(())
    }

    pub fn report(&self, agents: impl IntoIterator<Item = BeamId>, full: bool) {
        let mut unsent = self.unsent.lock();
        unsent.agents.extend(agents);
        unsent.full |= full;
        self.wake.notify_one();
    }

    /// To one node or to all. Dropped if too much is waiting.
    pub fn send(&self, to: Option<NodeId>, message: Message) {
        let mut unsent = self.unsent.lock();
        let bytes = message.bytes();
        let most = if bytes > 8 * MESSAGE_BYTES { MAX_UNSENT_BYTES / 2 } else { MAX_UNSENT_BYTES };
        if unsent.message_bytes + bytes <= most {
            unsent.message_bytes += bytes;
            unsent.messages.push((to, message));
        }
        self.wake.notify_one();
    }

    async fn publish_unsent(self: Arc<Self>, local: Arc<impl LocalNode>) {
        let (mut number, mut report_due) = (0, Instant::now());
        loop {
            let Unsent { mut agents, mut full, messages, .. } = mem::take(&mut *self.unsent.lock());
            if full {
                agents.extend(local.local_agents());
            }
            let mut agents = agents.into_iter().peekable();
            while full || agents.peek().is_some() || Instant::now() >= report_due {
                let reaches = agents.by_ref().take(AGENTS_PER_REPORT).map(|agent| {
                    let reach = local.local_reach(&agent);
                    (agent, reach)
                });
                let report = RosterReport {
                    node: self.node,
                    number,
                    full: mem::take(&mut full),
                    agents: reaches.collect(),
                    more: agents.peek().is_some(),
                    takes_bundles: true,
                };
                self.bus.publish(self.bus.subject(None), &Message::Report(report)).await;
                (number, report_due) = (number + 1, Instant::now() + REPORT_INTERVAL);
            }
            for (to, message) in messages {
                self.bus.publish(self.bus.subject(to), &message).await;
            }
            self.check_leases();
            let _ = timeout(report_due - Instant::now(), self.wake.notified()).await;
        }
    }

    fn check_leases(&self) {
        let mut roster = self.roster.write();
        roster.end_lapsed_leases(Instant::now());
        metrics::gauge!("beam_cluster_nodes").set((roster.nodes().len() + 1) as f64);
        metrics::gauge!("beam_nats_up").set(u8::from(self.bus.is_connected()));
    }

    /// Never waits for the database, or a slow query would cost the other nodes their leases.
    async fn listen<H: LocalNode>(
        self: Arc<Self>,
        mut messages: impl Stream<Item = async_nats::Message> + Unpin,
        local: Arc<H>,
        deliveries: Deliveries<H>,
    ) {
        while let Some(sealed) = messages.next().await {
            match (self.bus.open(&sealed), sealed.reply) {
                (Some(Message::Report(report)), _) if report.node != self.node => {
                    self.apply_report(&report, &*local)
                }
                (Some(Message::Notice(from, notice)), _) if from != self.node => {
                    local.on_notice(notice)
                }
                (Some(Message::SendFullReport), _) => self.report([], true),
                (Some(Message::Bundle(from, Bundle { forwards, replies })), receipt_to) => {
                    replies.into_iter().for_each(|reply| self.bundles.take_reply(reply));
                    for forward in forwards {
                        deliveries.start(forward, ReplyTo::Node(from)).await;
                    }
                    if let Some(subject) = receipt_to {
                        self.bus.publish(subject, &()).await;
                    }
                }
                (Some(Message::Forward(forward)), Some(subject)) => {
                    deliveries.start(forward, ReplyTo::Subject(subject)).await
                }
                (Some(Message::Awaits(nonce)), Some(subject)) => {
                    self.bus.publish(subject, &(&nonce, local.awaits(&nonce))).await
                }
                _ => {}
            }
        }
    }

    fn apply_report(&self, report: &RosterReport, local: &impl LocalNode) {
        if !self.roster.write().apply(report, Instant::now()) {
            self.send(Some(report.node), Message::SendFullReport);
        }
        for (agent, reach) in report.agents.iter().filter(|(_, reach)| reach.sockets > 0) {
            local.connected_elsewhere(agent, reach.mode);
        }
    }

    /// Whenever NATS is reached, asks the other nodes who is connected to them, and waits to hear.
    async fn keep_up(self: Arc<Self>, platform: Platform) {
        let mut connection_changes = self.bus.connection_changes();
        loop {
            self.has_caught_up.send_replace(false);
            if self.bus.is_connected() {
                self.report([], true);
                self.send(None, Message::SendFullReport);
                // A node that has just died may still be counted, and will never be heard.
                let _ = timeout(CATCH_UP_PATIENCE, self.hear_every_node(&platform)).await;
                self.has_caught_up.send_replace(true);
            }
            if connection_changes.changed().await.is_err() {
                return std::future::pending().await;
            }
        }
    }

    /// Postgres knows how many nodes there are, since each holds its lock.
    async fn hear_every_node(&self, platform: &Platform) {
        let nodes = monitor::count_nodes(platform).await.unwrap_or(usize::MAX);
        while self.roster.read().complete_nodes() + 1 < nodes {
            sleep(CATCH_UP_LOOK_INTERVAL).await;
        }
    }
}
