//! DNS and NATS.

use std::time::Duration;

use async_nats::ServerAddr;
use futures_util::future::join_all;
use hickory_resolver::proto::rr::RecordType;
use tokio::time::timeout;

use super::{Check, Finding, Verdict};
use crate::{
    delivery::NatsServers,
    platform::{
        config::{Config, Secret},
        dns,
    },
};

const DNS: Check = Check("DNS");
const NATS: Check = Check("NATS");

/// Reserved for such use, and as far away as any domain that an agent proves.
const PROBE_NAME: &str = "example.com.";
const PATIENCE: Duration = Duration::from_secs(10);

/// The default of NATS. The largest frame fits even when every byte of it needs an escape.
const NEEDED_PAYLOAD_BYTES: usize = 1 << 20;

pub(super) async fn dns(config: &Config) -> Finding {
    let resolver = match dns::resolver(config.dns_server) {
        Ok(resolver) => resolver,
        Err(error) => return DNS.failed(&error),
    };
    let cause = match timeout(PATIENCE, resolver.lookup(PROBE_NAME, RecordType::TXT)).await {
        Ok(Err(error)) if !error.is_no_records_found() => error.to_string(),
        Ok(_) => return DNS.found(Verdict::Ok, "it answers queries for TXT records"),
        Err(_) => "no answer".to_owned(),
    };
    let cure = "set BEAM_DNS_SERVER to a resolver that this machine can reach";
    DNS.found(Verdict::Failed, format_args!("no domain can be proved ({cause}): {cure}"))
}

/// One finding for each server.
pub(super) async fn nats(config: &Config) -> Vec<Finding> {
    match Secret::reveal(&config.nats_url).map(NatsServers::parse) {
        None => vec![NATS.found(Verdict::Skipped, "NATS_URL is not set: this is the only node")],
        Some(Err(error)) => vec![NATS.failed(&error)],
        Some(Ok(all)) => join_all(all.addresses.iter().map(|one| nats_server(&all, one))).await,
    }
}

async fn nats_server(all: &NatsServers, address: &ServerAddr) -> Finding {
    let place = format!("{}:{}", address.host(), address.port());
    let connected = timeout(PATIENCE, all.options().connect(address.clone())).await;
    let cause = match connected.map(|client| client.map(|client| client.server_info())) {
        Ok(Ok(info)) if info.max_payload < NEEDED_PAYLOAD_BYTES => {
            let cure = "set its max_payload to 1MB or more";
            return NATS
                .found(Verdict::Warning, format_args!("{place} drops large frames: {cure}"));
        }
        Ok(Ok(info)) => {
            return NATS.found(Verdict::Ok, format_args!("version {} at {place}", info.version));
        }
        Ok(Err(error)) => error.to_string(),
        Err(_) => "no answer".to_owned(),
    };
    let cure = "start it, or correct the address and login in NATS_URL";
    NATS.found(Verdict::Failed, format_args!("cannot use {place} ({cause}): {cure}"))
}
