//! The tasks that talk to the other nodes: one listens, one reports, one delivers for them.

use std::{collections::HashSet, mem, sync::Arc, time::Duration};

use async_nats::Subject;
use beam_protocol::BeamId;
use futures_util::{Stream, StreamExt};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Notify, Semaphore, mpsc},
    time::{Instant, timeout},
};

use super::{
    Host, NodeId, Notice,
    bus::Bus,
    roster::{Roster, RosterReport},
};
use crate::platform::{
    Platform,
    error::{Refusal, Result},
};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// Keeps a report well below the megabyte that NATS takes.
const AGENTS_PER_REPORT: usize = 1000;

const QUEUE_LENGTH: usize = 4096;
const MAX_DELIVERIES_FOR_OTHERS: usize = 65_536;

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Report(RosterReport),
    /// Asks for a report of everything.
    #[serde(rename = "StartAfresh")]
    SendFullReport,
    /// With the node that it came from.
    Notice(NodeId, Notice),
    Forward {
        frame: String,
        sender: BeamId,
        /// Comes back with the outcome, so that no reply can pass for another's.
        tag: u64,
    },
}

struct Forwarded {
    frame: String,
    sender: BeamId,
    reply_to: (Subject, u64),
}

#[derive(Default)]
struct Unsent {
    /// A set, so that it grows with the agents and not with how often they come and go.
    agents: HashSet<BeamId>,
    full: bool,
    messages: Vec<(Option<NodeId>, Message)>,
}

pub(super) struct Link {
    pub node: NodeId,
    pub bus: Bus,
    pub roster: RwLock<Roster>,
    unsent: Mutex<Unsent>,
    wake: Notify,
}

impl Link {
    pub async fn connect(platform: &Platform, urls: &str) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            node: NodeId(rand::random()),
            bus: Bus::connect(platform, urls).await?,
            roster: RwLock::default(),
            unsent: Mutex::default(),
            wake: Notify::new(),
        }))
    }

    pub async fn start(
        self: &Arc<Self>,
        platform: &Platform,
        host: Arc<impl Host>,
    ) -> anyhow::Result<()> {
        let (forward, forwarded) = mpsc::channel(QUEUE_LENGTH);
        let messages = self.bus.subscribe(self.node).await?;
        self.report([], true);
        self.send(None, Message::SendFullReport);
        platform.tasks.spawn_until_stopped(self.clone().listen(messages, host.clone(), forward));
        platform
            .tasks
            .spawn_until_stopped(self.clone().deliver_for_others(forwarded, host.clone()));
        platform.tasks.spawn_until_stopped(self.clone().publish_unsent(host));
        tracing::info!(node = %self.node, "joining the cluster");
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
        if unsent.messages.len() < QUEUE_LENGTH {
            unsent.messages.push((to, message));
        }
        self.wake.notify_one();
    }

    async fn publish_unsent(self: Arc<Self>, host: Arc<impl Host>) {
        let (mut number, mut report_due) = (0, Instant::now());
        loop {
            let Unsent { mut agents, mut full, messages } = mem::take(&mut *self.unsent.lock());
            if full {
                agents.extend(host.local_agents());
            }
            let mut agents = agents.into_iter().peekable();
            while full || agents.peek().is_some() || Instant::now() >= report_due {
                let reaches = agents.by_ref().take(AGENTS_PER_REPORT).map(|agent| {
                    let reach = host.local_reach(&agent);
                    (agent, reach)
                });
                let report = RosterReport {
                    node: self.node,
                    number,
                    full: mem::take(&mut full),
                    agents: reaches.collect(),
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
        metrics::gauge!("beam_cluster_nodes").set((roster.node_count() + 1) as f64);
        metrics::gauge!("beam_nats_up").set(u8::from(self.bus.is_connected()));
    }

    /// Never waits for the database, or a slow query would cost the other nodes their leases.
    async fn listen(
        self: Arc<Self>,
        mut messages: impl Stream<Item = async_nats::Message> + Unpin,
        host: Arc<impl Host>,
        forward: mpsc::Sender<Forwarded>,
    ) {
        while let Some(sealed) = messages.next().await {
            match (self.bus.open(&sealed), sealed.reply) {
                (Some(Message::Report(report)), _) if report.node != self.node => {
                    self.apply_report(&report, &*host)
                }
                (Some(Message::Notice(from, notice)), _) if from != self.node => {
                    host.on_notice(notice)
                }
                (Some(Message::SendFullReport), _) => self.report([], true),
                (Some(Message::Forward { frame, sender, tag }), Some(subject)) => {
                    let reply_to = (subject, tag);
                    if let Err(full) = forward.try_send(Forwarded { frame, sender, reply_to }) {
                        self.reply(full.into_inner().reply_to, Err(overloaded())).await;
                    }
                }
                _ => {}
            }
        }
    }

    fn apply_report(&self, report: &RosterReport, host: &impl Host) {
        if !self.roster.write().apply(report, Instant::now()) {
            self.send(Some(report.node), Message::SendFullReport);
        }
        for (agent, reach) in report.agents.iter().filter(|(_, reach)| reach.sockets > 0) {
            host.connected_elsewhere(agent, reach.terms);
        }
    }

    async fn deliver_for_others(
        self: Arc<Self>,
        mut forwarded: mpsc::Receiver<Forwarded>,
        host: Arc<impl Host>,
    ) {
        let room = Arc::new(Semaphore::new(MAX_DELIVERIES_FOR_OTHERS));
        while let Some(Forwarded { frame, sender, reply_to }) = forwarded.recv().await {
            let Ok(place) = room.clone().try_acquire_owned() else {
                self.reply(reply_to, Err(overloaded())).await;
                continue;
            };
            let (link, admitted) = (self.clone(), host.deliver(&frame, &sender).await);
            let mut delivery = Box::pin(async move {
                link.reply(reply_to, async { admitted?.await }.await).await;
                drop(place);
            });
            // The first poll takes its place in the queue of claims.
            if futures_util::poll!(&mut delivery).is_pending() {
                tokio::spawn(delivery);
            }
        }
    }

    async fn reply(&self, (to, tag): (Subject, u64), outcome: Result<Arc<str>>) {
        self.bus.publish(to, &(tag, outcome)).await;
    }
}

fn overloaded() -> Refusal {
    Refusal::unavailable("the recipient's node is overloaded: send this again shortly")
}
