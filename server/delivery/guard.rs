//! Keeps requests to URLs that others have chosen from reaching into the network that the directory runs in.

use std::{
    error::Error,
    iter,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use hickory_resolver::TokioResolver;
use ipnet::{Ipv4Net, Ipv6Net};
use reqwest::{
    Client, ClientBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect,
};
use url::{Host, Url};

use crate::platform::config::Networks;

const SPECIAL_V4: [Ipv4Net; 14] = [
    v4([0, 0, 0, 0], 8),       // this network
    v4([10, 0, 0, 0], 8),      // private
    v4([100, 64, 0, 0], 10),   // carrier-grade NAT
    v4([127, 0, 0, 0], 8),     // loopback
    v4([169, 254, 0, 0], 16),  // link-local
    v4([172, 16, 0, 0], 12),   // private
    v4([192, 0, 0, 0], 24),    // protocol assignments
    v4([192, 0, 2, 0], 24),    // documentation
    v4([192, 88, 99, 0], 24),  // 6to4 relays
    v4([192, 168, 0, 0], 16),  // private
    v4([198, 18, 0, 0], 15),   // benchmarks
    v4([198, 51, 100, 0], 24), // documentation
    v4([203, 0, 113, 0], 24),  // documentation
    v4([224, 0, 0, 0], 3),     // multicast, reserved and broadcast
];

/// Loopback, link-local, unique local, multicast and unassigned space all lie outside it.
const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);

const SPECIAL_V6: [Ipv6Net; 3] = [
    v6(0x2001, 0, 23),     // protocol assignments, Teredo among them
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x3fff, 0, 20),     // documentation
];

const fn v4(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_octets(octets), prefix)
}

const fn v6(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

/// Whether `address` belongs to the internet at large.
fn is_public(address: IpAddr) -> bool {
    match destination(address) {
        IpAddr::V4(ip) => !SPECIAL_V4.iter().any(|network| network.contains(&ip)),
        IpAddr::V6(ip) => {
            GLOBAL_UNICAST.contains(&ip) && !SPECIAL_V6.iter().any(|network| network.contains(&ip))
        }
    }
}

/// Where packets end up: an IPv4-mapped, NAT64 or 6to4 address stands for the IPv4 one inside it.
fn destination(address: IpAddr) -> IpAddr {
    let IpAddr::V6(ip) = address else { return address };
    match ip.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => {
            Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address,
    }
}

/// It names no address, since what a name resolves to in here is nobody else's business.
#[derive(Debug, thiserror::Error)]
#[error(
    "the URL leads to a private or reserved address: use a public one, or ask the operator to \
     list its network in BEAM_WEBHOOK_ALLOW"
)]
pub struct ForbiddenTarget;

impl ForbiddenTarget {
    pub fn has_caused(error: &reqwest::Error) -> bool {
        iter::successors(error.source(), |&cause| cause.source()).any(|cause| cause.is::<Self>())
    }
}

/// As the HTTP client's resolver, it judges the very addresses that are then connected to, so a
/// name cannot change its answer between the check and the connection.
#[derive(Clone)]
pub struct Guard {
    resolver: Arc<TokioResolver>,
    allowed: Networks,
    allows_public: bool,
}

impl Guard {
    pub fn new(resolver: TokioResolver, allowed: Networks) -> Self {
        Self { resolver: Arc::new(resolver), allowed, allows_public: true }
    }

    /// A guard that lets through only the listed networks.
    pub fn without_public(&self) -> Self {
        Self { allows_public: false, ..self.clone() }
    }

    /// A client behind this guard. Its URLs must also pass [`check_literal`](Self::check_literal).
    pub fn client(&self) -> ClientBuilder {
        // A redirect or a proxy would choose the target out of the guard's sight.
        Client::builder()
            .dns_resolver(self.clone())
            .redirect(redirect::Policy::none())
            .no_proxy()
            .user_agent(concat!("beam-directory/", env!("CARGO_PKG_VERSION")))
    }

    /// Tells an owner now what would fail every post. A name that does not resolve yet passes.
    pub async fn check_new(&self, url: &Url) -> Result<(), ForbiddenTarget> {
        if let Some(name) = url.domain()
            && let Ok(found) = self.resolver.lookup_ip(name).await
        {
            return found.iter().try_for_each(|address| self.check(address));
        }
        self.check_literal(url)
    }

    /// For a URL that holds an address, which the HTTP client connects to without resolving.
    pub fn check_literal(&self, url: &Url) -> Result<(), ForbiddenTarget> {
        match url.host() {
            Some(Host::Domain(_)) => Ok(()),
            Some(Host::Ipv4(ip)) => self.check(ip.into()),
            Some(Host::Ipv6(ip)) => self.check(ip.into()),
            None => Err(ForbiddenTarget),
        }
    }

    fn check(&self, address: IpAddr) -> Result<(), ForbiddenTarget> {
        (self.allows_public && is_public(address) || self.allowed.contains(address))
            .then_some(())
            .ok_or(ForbiddenTarget)
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = guard.resolver.lookup_ip(name.as_str()).await?;
            found.iter().try_for_each(|address| guard.check(address))?;
            let addresses: Addrs = Box::new(found.into_iter().map(|ip| SocketAddr::new(ip, 0)));
            Ok(addresses)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_public(expected: bool, addresses: &str) {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn special_ipv4_ranges_are_refused_to_their_edges() {
        assert_public(false, "0.0.0.0 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255");
        assert_public(false, "127.0.0.1 127.255.255.255 169.254.0.1 172.16.0.0 172.31.255.255");
        assert_public(false, "192.0.0.8 192.0.2.1 192.88.99.1 192.168.1.1 198.19.255.255");
        assert_public(false, "198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255");
    }

    #[test]
    fn their_neighbours_are_public() {
        assert_public(true, "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0");
        assert_public(true, "172.15.255.255 172.32.0.0 192.169.0.0 198.20.0.0 223.255.255.255");
    }

    #[test]
    fn of_ipv6_only_global_unicast_is_public() {
        assert_public(true, "2001:200::1 2600::1 2a00::1");
        assert_public(false, ":: ::1 100::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1");
        assert_public(false, "2001::1 2001:db8::1 3fff::1 64:ff9b:1::b00:1 ::11.0.0.1");
    }

    #[test]
    fn an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself() {
        assert_public(false, "::ffff:127.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:101::1");
        assert_public(true, "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1");
    }
}
