//! What each peer may take of this node. Names under one registrable domain count as one.

use std::{collections::HashMap, sync::Arc, time::Duration};

use beam_protocol::AddressDomain;
use parking_lot::Mutex;

use super::{Federation, rates::PeerRates, store, waiting};
use crate::platform::{
    Platform,
    budget::{Budget, Charge, Need, Share, Terms},
    database::column,
    error::{Because, ErrorCode, Refusal, Result},
    turns::Turns,
};

/// Under way at once, in each direction.
const MAX_REQUESTS: usize = 256;
const CALLER: Share = Share {
    of_free: 0.25,
    at_most: 16,
    refusal: "this peer has too many requests under way: wait for their replies",
};
const CALLED: Share = Share {
    of_free: 0.25,
    at_most: 16,
    refusal: "too many requests to that directory are under way: try again shortly",
};

/// A registrable domain, such as `quay.example` for `eu.quay.example`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct Site(String);

impl Site {
    pub fn of(domain: &AddressDomain) -> Self {
        Self(psl::domain_str(domain.as_str()).unwrap_or(domain.as_str()).to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// As last measured, and what has been added since.
#[derive(Default)]
struct Stored {
    by_site: HashMap<Site, u64>,
    total: u64,
}

pub struct Shares {
    platform: Platform,
    requests_in: Arc<Budget>,
    requests_out: Arc<Budget>,
    questions_out: Arc<Budget>,
    pub rates: PeerRates,
    stored: Mutex<Stored>,
    /// Apart, so that lookups, which anyone can ask for, hold up no mail.
    pub(super) sending: Arc<Turns<Site>>,
    pub(super) asking: Arc<Turns<Site>>,
}

impl Shares {
    pub(super) fn new(platform: &Platform) -> Self {
        let requests = |name, limit| {
            let full = Refusal::unavailable(
                "this node has too many requests between directories under way",
            );
            Budget::new(Terms { name, limit, floor: 2, full, over_share: ErrorCode::RateLimited })
        };
        Self {
            platform: platform.clone(),
            requests_in: requests("requests_from_peers", MAX_REQUESTS),
            requests_out: requests("requests_to_peers", MAX_REQUESTS),
            questions_out: requests("questions_to_peers", MAX_REQUESTS / 2),
            rates: PeerRates::new(platform.config.rate_limits, &platform.clock),
            stored: Mutex::default(),
            sending: Turns::new(4),
            asking: Turns::new(4),
        }
    }

    /// One of the peer's requests, until the charge is dropped.
    pub fn call_in(&self, site: &Site) -> Result<Charge> {
        self.requests_in.allowance([CALLER.held_by(site)]).charge(1, Need::New)
    }

    /// One request to the peer, and the memory for it.
    pub(super) fn call_out(&self, site: &Site) -> Result<(Charge, Charge)> {
        let connection =
            self.requests_out.allowance([CALLED.held_by(site)]).charge(1, Need::New)?;
        Ok((connection, self.platform.memory.of_peer(site.as_str()).empty_charge()))
    }

    /// For a request that any stranger can cause. Those get only half of the connections, or
    /// questions to peers that stall would leave none for intents.
    pub(super) fn question_out(&self, site: &Site) -> Result<Charge> {
        self.questions_out.allowance([CALLED.held_by(site)]).charge(1, Need::New)
    }

    /// Counts `bytes` that are about to be stored for the peer, or refuses them.
    pub fn charge_storage(&self, site: &Site, bytes: usize) -> Result<()> {
        let (config, bytes, mut stored) = (&self.platform.config, bytes as u64, self.stored.lock());
        let own = stored.by_site.get(site).unwrap_or(&0) + bytes;
        let free = config.max_federated_bytes.as_u64().checked_sub(stored.total + bytes);
        // No peer has more than is free, so that some room stays for the others.
        let share = |free: u64| config.max_peer_bytes.as_u64().min(free);
        if free.is_none_or(|free| config.rate_limits && own > share(free)) {
            let message = "this peer has its share of the directory's storage (BEAM_MAX_PEER_BYTES, \
                           BEAM_MAX_FEDERATED_BYTES): wait until some is gone";
            return Err(ErrorCode::StorageFull
                .because(message)
                .retry_after(Duration::from_secs(60)));
        }
        stored.by_site.insert(site.clone(), own);
        stored.total += bytes;
        Ok(())
    }
}

impl Federation {
    pub(super) async fn measure_storage(&self) -> Result<()> {
        let (pool, mut stored) = (self.platform.db.search_pool(), Stored::default());
        let mut add = |site: Site, bytes: i64| {
            *stored.by_site.entry(site).or_default() += bytes.max(0).unsigned_abs();
            stored.total += bytes.max(0).unsigned_abs();
        };
        let mut stand_ins = store::stand_ins_after(pool, None).await?;
        while let Some(&(last, ..)) = stand_ins.last() {
            let held = self.meter.held_by_each(&column(&stand_ins, |it| it.0)).await?;
            for (agent, site, keys_bytes) in stand_ins {
                add(site, keys_bytes + held.get(&agent).unwrap_or(&0));
            }
            stand_ins = store::stand_ins_after(pool, Some(last)).await?;
        }
        for (site, count) in waiting::count_rows(pool).await? {
            add(site, count * waiting::ROW_BYTES as i64);
        }
        metrics::gauge!("beam_federation_stored_bytes").set(stored.total as f64);
        *self.shares.stored.lock() = stored;
        Ok(())
    }
}
