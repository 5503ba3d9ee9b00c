//! Tasks whose other agent is at another directory: what peers say about them, and what we do.
//!
//! Every message can come twice, and the ledger makes the second of no effect. News of mail is
//! committed with the mail and sent by a `courier`. News of a live intent is sent from memory.

mod cancels;
mod courier;
mod intents;
mod live;
mod questions;
mod receiving;
mod telling;
mod updates;

use std::{sync::Arc, time::Duration};

use self::courier::Couriers;
use super::{
    Broker,
    federation::{Federation, waiting},
};
use crate::{
    directory::keys::KeyHistory,
    platform::{
        Platform,
        changes::Change,
        error::Result,
        tasks::{Job, RunsOn},
    },
};

pub struct Exchange {
    platform: Platform,
    broker: Arc<Broker>,
    federation: Arc<Federation>,
    keys: Arc<KeyHistory>,
    couriers: Couriers,
}

impl Exchange {
    pub async fn start(
        platform: &Platform,
        broker: &Arc<Broker>,
        keys: &Arc<KeyHistory>,
    ) -> Result<Arc<Self>> {
        let exchange = Arc::new(Self {
            platform: platform.clone(),
            broker: broker.clone(),
            federation: broker.federation.clone(),
            keys: keys.clone(),
            couriers: Couriers::default(),
        });
        let job = |name, runs_on| Job { name, period: Duration::from_secs(30), runs_on };
        job("forget_crossings", RunsOn::OneNode).start(platform, platform, |platform| async move {
            waiting::forget_expired(platform.db.pool(), platform.clock.now()).await
        });
        if !platform.config.federates() {
            return Ok(exchange);
        }

        let listener = Arc::downgrade(&exchange);
        platform.changes.subscribe(move |change| match (change, listener.upgrade()) {
            (Change::Outgoing(peer), Some(exchange)) => exchange.wake_courier(peer),
            (Change::Domain(peer), Some(exchange)) => exchange.couriers.nudge(peer),
            (Change::Everything, Some(exchange)) => exchange.couriers.nudge_all(),
            _ => {}
        });
        waiting::make_all_due(&platform.db.pool().patient()).await?;
        job("resume_couriers", RunsOn::EveryNode).start(
            platform,
            &exchange,
            |exchange| async move { exchange.resume_couriers().await },
        );
        platform.tasks.spawn_until_stopped(exchange.federation.clone().greet_peers());
        Ok(exchange)
    }
}
