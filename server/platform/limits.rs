//! Rates per address and per sender.

use std::{
    hash::Hash,
    net::{IpAddr, Ipv6Addr},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use beam_protocol::BeamId;

use super::{
    clock::Clock,
    error::{Because, ErrorCode, Result},
};

/// Rules, API keys, delegations, invitations, former keys or open reports that one agent may have.
pub const MAX_PER_AGENT: i64 = 1000;

/// Callers that each rate keeps track of. One that is crowded out starts afresh.
const TRACKED_CALLERS: usize = 200_000;

/// Refuses one more of `what` when the agent has `count` already.
pub fn check_room(count: i64, what: &str) -> Result<()> {
    if count < MAX_PER_AGENT {
        return Ok(());
    }
    Err(ErrorCode::LimitReached
        .because(format!("an agent may have {MAX_PER_AGENT} {what} at most")))
}

/// A caller's address as limits count it. One IPv6 subscriber has a whole /64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address(IpAddr);

impl From<IpAddr> for Address {
    fn from(ip: IpAddr) -> Self {
        Self(match ip.to_canonical() {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        })
    }
}

pub struct Limits {
    pub requests: Rate<Address>,
    pub registrations: Rate<Address>,
    pub domain_checks: Rate<Address>,
    pub publications: Rate<Address>,
    pub embedded_needs: Rate<Address>,
    pub remote_reads: Rate<Address>,
    pub intents: Rate<BeamId>,
}

impl Limits {
    pub fn new(enforced: bool, clock: &Clock) -> Self {
        Self {
            requests: Rate::new("requests from one address", 12_000, 12_000, enforced, clock),
            registrations: Rate::new("new agents from one address", 120, 300, enforced, clock),
            domain_checks: Rate::new("DNS checks from one address", 120, 120, enforced, clock),
            publications: Rate::new("publications from one address", 60, 60, enforced, clock),
            embedded_needs: Rate::new(
                "searches by meaning from one address",
                3000,
                3000,
                enforced,
                clock,
            ),
            remote_reads: Rate::new(
                "lookups and files at other directories from one address",
                3000,
                3000,
                enforced,
                clock,
            ),
            intents: Rate::new("intents from one sender", 6000, 6000, enforced, clock),
        }
    }
}

/// The generic cell rate algorithm, with a refund: whoever holds a copy of a signed intent can
/// send it again, and that must not use up its sender's allowance.
pub struct Rate<K> {
    what: &'static str,
    per_minute: i64,
    burst: i64,
    clock: Clock,
    started: Instant,
    /// When each caller's bucket will be full again, in microseconds since `started`. `None` when not enforced.
    full_at: Option<quick_cache::sync::Cache<K, Arc<AtomicI64>>>,
}

impl<K: Eq + Hash + Clone> Rate<K> {
    pub fn new(
        what: &'static str,
        per_minute: i64,
        burst: i64,
        enforced: bool,
        clock: &Clock,
    ) -> Self {
        let full_at = enforced.then(|| quick_cache::sync::Cache::new(TRACKED_CALLERS));
        Self { what, per_minute, burst, clock: clock.clone(), started: clock.instant(), full_at }
    }

    pub fn charge(&self, caller: &K) -> Result<()> {
        let Some(buckets) = &self.full_at else { return Ok(()) };
        let Ok(full_at) = buckets
            .get_or_insert_with(caller, || Ok::<_, std::convert::Infallible>(Arc::default()));
        let now = (self.clock.instant() - self.started).as_micros() as i64;
        let latest = now + (self.burst - 1) * self.cost();
        let charged = |at: i64| (at <= latest).then(|| at.max(now) + self.cost());
        let Err(too_late) = full_at.fetch_update(Relaxed, Relaxed, charged) else { return Ok(()) };
        let message = format!("over {} {} in a minute: slow down", self.per_minute, self.what);
        let wait = Duration::from_micros((too_late - latest).unsigned_abs());
        Err(ErrorCode::RateLimited.because(message).retry_after(wait))
    }

    pub fn refund(&self, caller: &K) {
        if let Some(full_at) = self.full_at.as_ref().and_then(|buckets| buckets.get(caller)) {
            full_at.fetch_sub(self.cost(), Relaxed);
        }
    }

    fn cost(&self) -> i64 {
        60_000_000 / self.per_minute
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_steady_rate() {
        let clock = Clock::default();
        let rate = Rate::new("tests", 1, 3, true, &clock);
        let passes = |caller| (0..10).filter(|_| rate.charge(&caller).is_ok()).count();
        assert_eq!((passes('a'), passes('b')), (3, 3));
        clock.advance(Duration::from_secs(120));
        assert_eq!(passes('a'), 2);
        rate.refund(&'a');
        assert_eq!(passes('a'), 1);

        clock.set_back(Duration::from_secs(3600));
        assert_eq!(passes('b'), 2);
    }

    #[test]
    fn an_ipv6_subscriber_is_one_address() {
        let address = |text: &str| Address::from(text.parse::<IpAddr>().unwrap());
        assert_eq!(address("2001:db8:0:1::1"), address("2001:db8:0:1:ffff::2"));
        assert_ne!(address("2001:db8:0:1::1"), address("2001:db8:0:2::1"));
        assert_eq!(address("::ffff:192.0.2.1"), address("192.0.2.1"));
    }
}
