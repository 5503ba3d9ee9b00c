//! The resolver behind domain checks, webhooks and federation.

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;
use hickory_resolver::{
    ResolverBuilder, TokioResolver,
    config::{NameServerConfig, ResolverConfig},
    net::{DnsError, NetError, runtime::TokioRuntimeProvider},
    proto::rr::{RData, RecordType},
};

/// Under the published clients' own time-outs.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(8);

pub struct TxtAnswer {
    /// Each with its strings joined.
    pub records: Vec<String>,
    /// For how many seconds resolvers may go on giving this answer, if it says.
    pub cached_for: Option<u32>,
}

/// Asks `server`, or else the system's resolvers.
pub fn resolver(server: Option<SocketAddr>) -> anyhow::Result<TokioResolver> {
    let Some(server) = server else {
        let builder = TokioResolver::builder_tokio();
        return build(builder.context("the system names no DNS server: set BEAM_DNS_SERVER")?);
    };
    let mut name_server = NameServerConfig::udp_and_tcp(server.ip());
    name_server.connections.iter_mut().for_each(|way| way.port = server.port());
    asking(vec![name_server])
}

/// A directory is of use without DNS, so this one only warns. It still knows `/etc/hosts`.
pub fn resolver_even_without_servers(server: Option<SocketAddr>) -> anyhow::Result<TokioResolver> {
    resolver(server).or_else(|error| {
        tracing::warn!("no domain can be proved, and no webhook found by its name: {error:#}");
        asking(Vec::new())
    })
}

fn asking(servers: Vec<NameServerConfig>) -> anyhow::Result<TokioResolver> {
    let config = ResolverConfig::from_name_servers(servers);
    build(TokioResolver::builder_with_config(config, TokioRuntimeProvider::default()))
}

fn build(mut builder: ResolverBuilder<TokioRuntimeProvider>) -> anyhow::Result<TokioResolver> {
    let options = builder.options_mut();
    options.timeout = Duration::from_secs(3);
    options.attempts = 1;
    // Someone who has just added a record checks again at once.
    options.cache_size = 0;
    options.positive_max_ttl = Some(Duration::ZERO);
    options.negative_max_ttl = Some(Duration::ZERO);
    Ok(builder.build()?)
}

/// `None` if DNS could not say.
pub async fn txt_records(resolver: &TokioResolver, name: &str) -> Option<TxtAnswer> {
    // With the final dot, so that no search domain answers.
    let lookup = resolver.lookup(format!("{name}."), RecordType::TXT);
    match tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await.ok()? {
        Ok(found) => {
            let texts = found.answers().iter().filter_map(|record| match &record.data {
                RData::TXT(txt) => {
                    Some(String::from_utf8_lossy(&txt.txt_data.concat()).into_owned())
                }
                _ => None,
            });
            let cached_for = found.answers().iter().map(|record| record.ttl).max();
            Some(TxtAnswer { records: texts.collect(), cached_for })
        }
        Err(NetError::Dns(DnsError::NoRecordsFound(none))) => {
            Some(TxtAnswer { records: Vec::new(), cached_for: none.negative_ttl })
        }
        Err(error) => {
            tracing::debug!(name, %error, "a DNS lookup failed");
            None
        }
    }
}

/// Drops spaces and the one pair of quotes that people paste into their provider's form.
pub fn unquote(record: &str) -> &str {
    let record = record.trim();
    let pairs = [('"', '"'), ('\'', '\''), ('“', '”')];
    let inside = |(open, close)| record.strip_prefix(open)?.strip_suffix(close);
    pairs.into_iter().find_map(inside).unwrap_or(record).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn without_servers_a_lookup_fails_and_proves_no_absence() {
        let resolver = asking(Vec::new()).unwrap();
        assert!(!resolver.txt_lookup("example.com.").await.unwrap_err().is_no_records_found());
        assert!(resolver.lookup_ip("localhost").await.unwrap().iter().all(|ip| ip.is_loopback()));
    }
}
