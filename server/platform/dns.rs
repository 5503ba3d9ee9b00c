//! The resolver behind domain checks and webhooks.

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;
use hickory_resolver::{
    ResolverBuilder, TokioResolver,
    config::{NameServerConfig, ResolverConfig},
    net::runtime::TokioRuntimeProvider,
};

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
