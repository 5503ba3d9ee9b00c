//! The WebSocket door. One task owns each socket; everyone else holds only its outbox.

mod inbound;
mod progress;
mod proof;
mod session;
mod stream;
mod upgrade;
mod wire;
mod work_set;

use std::sync::Arc;

use tokio::time::Instant;
pub use upgrade::routes;

use crate::{
    delivery::Broker,
    directory::{agents::Agents, auth::Auth, trust::Trust},
    platform::Platform,
};

/// How many moments in one interval pings go out at.
const PING_ROUNDS: u32 = 10;

/// What every socket works with.
pub struct Sockets {
    platform: Platform,
    agents: Arc<Agents>,
    auth: Arc<Auth>,
    trust: Arc<Trust>,
    broker: Arc<Broker>,
    started: Instant,
}

impl Sockets {
    pub fn new(
        platform: &Platform,
        agents: &Arc<Agents>,
        auth: &Arc<Auth>,
        trust: &Arc<Trust>,
        broker: &Arc<Broker>,
    ) -> Arc<Self> {
        Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            auth: auth.clone(),
            trust: trust.clone(),
            broker: broker.clone(),
            started: Instant::now(),
        })
    }

    /// One of the next rounds, at random. Agents that connected together are not all pinged
    /// together, and yet an idle node does not wake for each ping, which costs more than the ping.
    fn first_ping(&self) -> Instant {
        let round = self.platform.config.ping_interval / PING_ROUNDS;
        let rounds_so_far = self.started.elapsed().div_duration_f64(round).floor();
        self.started + round.mul_f64(rounds_so_far + f64::from(rand::random_range(1..=PING_ROUNDS)))
    }
}
