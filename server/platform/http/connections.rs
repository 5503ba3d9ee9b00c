//! The caps on open connections: in total, and per address for those that have shown no proof.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::IpAddr,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::platform::{
    config::Config,
    error::{Because, ErrorCode, Refusal, Result},
    limits::Address,
};

const DEFAULT_UNPROVEN_PER_ADDRESS: u32 = 1024;

pub(super) struct ConnectionCaps {
    room: Arc<Semaphore>,
    max_unproven: u32,
    unproven: Mutex<HashMap<Address, u32>>,
}

impl ConnectionCaps {
    pub(super) fn new(config: &Config) -> Arc<Self> {
        let default = if config.rate_limits { DEFAULT_UNPROVEN_PER_ADDRESS } else { u32::MAX };
        Arc::new(Self {
            room: Arc::new(Semaphore::new(config.max_connections as usize)),
            max_unproven: config.max_unproven_per_address.unwrap_or(default),
            unproven: Mutex::default(),
        })
    }

    pub(super) fn admit(self: &Arc<Self>) -> Result<Arc<Connection>> {
        let place = self.room.clone().try_acquire_owned().map_err(|_| {
            Refusal::unavailable("this node has all the connections that it takes: try again")
        })?;
        metrics::gauge!("beam_connections").increment(1);
        Ok(Arc::new(Connection {
            all: self.clone(),
            counted_against: Mutex::new(None),
            _place: place,
        }))
    }
}

/// One open TCP connection. A socket keeps it after the upgrade.
pub struct Connection {
    all: Arc<ConnectionCaps>,
    counted_against: Mutex<Option<Address>>,
    _place: OwnedSemaphorePermit,
}

impl Connection {
    /// Counts it against the cap of `ip`, unless it counts already.
    pub fn mark_unproven(&self, ip: IpAddr) -> Result<()> {
        let mut counted_against = self.counted_against.lock();
        if counted_against.is_some() {
            return Ok(());
        }
        let mut unproven = self.all.unproven.lock();
        let count = unproven.entry(ip.into()).or_default();
        if *count >= self.all.max_unproven {
            let message = "too many connections without proof from one address: close some";
            return Err(ErrorCode::RateLimited
                .because(message)
                .retry_after(Duration::from_secs(5)));
        }
        *count += 1;
        *counted_against = Some(ip.into());
        Ok(())
    }

    pub fn mark_proven(&self) {
        let Some(address) = self.counted_against.lock().take() else { return };
        if let Entry::Occupied(mut count) = self.all.unproven.lock().entry(address) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.mark_proven();
        metrics::gauge!("beam_connections").decrement(1);
    }
}
