//! The kinds of value that settings take, as people write them.

use std::{convert::Infallible, fmt, net::SocketAddr, time::Duration};

use bytesize::ByteSize;
use ipnet::IpNet;

/// Longer spans overflow date arithmetic somewhere, and nobody means them.
const LONGEST_SPAN: Duration = Duration::from_secs(100 * 366 * 86_400);

/// With less, one caller's share would not hold a message of the largest size.
const LEAST_MEMORY: ByteSize = ByteSize::mib(64);

/// A setting that must not be logged.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// The value of an optional secret. An empty variable, as Compose passes one, is none.
    pub fn reveal(secret: &Option<Self>) -> Option<&str> {
        secret.as_ref().map(|secret| secret.0.trim()).filter(|value| !value.is_empty())
    }
}

impl std::str::FromStr for Secret {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// A list of networks or single addresses.
#[derive(Debug, Clone, Default)]
pub struct Networks(Vec<IpNet>);

impl Networks {
    /// Whether any of them holds `address`.
    pub fn contains(&self, address: std::net::IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address.to_canonical()))
    }
}

impl std::str::FromStr for Networks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let network = |text: &str| {
            let parsed =
                text.parse().or_else(|_| text.parse::<std::net::IpAddr>().map(IpNet::from));
            parsed.map_err(|_| format!("{text:?} is no address or network, such as 10.0.0.0/8"))
        };
        let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
        entries.map(network).collect::<Result<_, _>>().map(Self)
    }
}

/// A bare number of seconds, or a time with its unit.
pub(super) fn span(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().ok().and_then(|n| Duration::try_from_secs_f64(n).ok());
    seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .filter(|span| (Duration::from_millis(1)..LONGEST_SPAN).contains(span))
        .ok_or_else(|| "give seconds, or a time such as 90s, 10m or 7d, above zero".to_owned())
}

pub(super) fn memory_size(text: &str) -> Result<ByteSize, String> {
    let size = text.trim().parse().ok().filter(|&size| size >= LEAST_MEMORY);
    size.ok_or_else(|| format!("give a size such as 1GiB, and at least {LEAST_MEMORY}"))
}

pub(super) fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let addresses = std::net::ToSocketAddrs::to_socket_addrs(text.trim());
    let first = addresses.map_err(|why| format!("{why}: give HOST:PORT"))?.min();
    first.ok_or_else(|| "the host has no address".to_owned())
}

pub(super) fn dns_server(text: &str) -> Result<SocketAddr, String> {
    text.trim().parse().map(|ip| SocketAddr::new(ip, 53)).or_else(|_| socket_address(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_seconds_or_units() {
        for (text, seconds) in [("8", 8.0), (" 0.5", 0.5), ("10m", 600.0), ("7d", 604_800.0)] {
            assert_eq!(span(text), Ok(Duration::from_secs_f64(seconds)));
        }
        for text in ["0", "-1", "soon", "1e30", "NaN", ""] {
            assert!(span(text).is_err(), "{text}");
        }
    }

    #[test]
    fn networks_take_bare_addresses_and_spaces() {
        let networks: Networks = "10.0.0.0/8, ::1".parse().unwrap();
        assert!(networks.contains("::ffff:10.1.2.3".parse().unwrap()));
        assert!(networks.contains("::1".parse().unwrap()));
        assert!(!networks.contains("11.0.0.1".parse().unwrap()));
    }
}
