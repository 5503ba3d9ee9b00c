//! Whether other directories can find this one, and it them.

use std::time::Duration;

use anyhow::{Context, Result};
use beam_federation::{DirectoryUrl, Introduction, Location};
use beam_protocol::{
    PublicKey,
    api::{Effect, Peer},
};
use futures_util::{StreamExt, stream};
use reqwest::Client;
use serde::{Deserialize, de::DeserializeOwned};

use super::{Check, Finding, Verdict};
use crate::{
    operations::{health::url_at, with_causes},
    platform::{
        config::{Config, Secret},
        dns,
    },
};

const ENDPOINT: Check = Check("federation");
const RECORDS: Check = Check("federated domains");
const PEERS: Check = Check("peers");

const PATIENCE: Duration = Duration::from_secs(10);
/// How many domains a finding names.
const NAMED: usize = 5;

#[derive(Deserialize)]
struct OwnSide {
    key: Option<PublicKey>,
    domains: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    txt_name: String,
    txt_value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PeerPage {
    peers: Vec<Peer>,
    next_cursor: Option<String>,
}

/// Keys, domains and peers are the running server's to tell, so it is asked as its operator would.
pub(super) async fn examine(config: &Config) -> Vec<Finding> {
    if !config.federates() {
        return vec![ENDPOINT.found(Verdict::Skipped, "BEAM_FEDERATION is off")];
    }
    let url = match config.federation_url() {
        Ok(url) => url,
        Err(error) => return vec![ENDPOINT.failed(&error)],
    };
    let own = match ask_server::<OwnSide>(config, "/admin/federation").await {
        Ok(own) => own,
        Err(error) => {
            let cure = "run this again beside a running server, with its BEAM_ADMIN_TOKEN";
            return vec![ENDPOINT.found(
                Verdict::Warning,
                format_args!("not checked ({}): {cure}", with_causes(&error)),
            )];
        }
    };
    let Some(key) = own.key else {
        return vec![
            ENDPOINT.found(Verdict::Failed, "the running server has it off: restart that"),
        ];
    };
    let (endpoint, records, peers) =
        tokio::join!(endpoint(&url, &key), records(config, own.domains), peers(config));
    vec![
        endpoint,
        records.unwrap_or_else(|error| RECORDS.failed(&error)),
        peers.unwrap_or_else(|error| PEERS.failed(&error)),
    ]
}

async fn endpoint(url: &DirectoryUrl, key: &PublicKey) -> Finding {
    let introduction = async {
        let http = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(PATIENCE)
            .build()?;
        anyhow::Ok(
            http.get(url.endpoint())
                .send()
                .await?
                .error_for_status()?
                .json::<Introduction>()
                .await?,
        )
    };
    let own = Location { url: url.clone(), key: *key };
    let (verdict, state) = match introduction.await {
        Err(error) => {
            let cure = "have the proxy pass it on, with a valid certificate and no redirect";
            (Verdict::Failed, format!("does not answer ({}): {cure}", with_causes(&error)))
        }
        Ok(told) if told.location_vouched_by(key) != Some(&own) => (
            Verdict::Failed,
            "is another directory, or one with another BEAM_PUBLIC_URL".to_owned(),
        ),
        Ok(_) if url.as_str().starts_with("http:") => {
            let who = "only directories that have its network in BEAM_FEDERATION_ALLOW";
            (Verdict::Warning, format!("is plain HTTP, so {who} will call it"))
        }
        Ok(_) => (Verdict::Ok, "leads to this directory".to_owned()),
    };
    ENDPOINT.found(verdict, format_args!("{} {state}", url.endpoint()))
}

async fn records(config: &Config, domains: Vec<Record>) -> Result<Finding> {
    if domains.is_empty() {
        return Ok(RECORDS.found(
            Verdict::Warning,
            "no org federates yet: its owner runs `beam-directory org federate`",
        ));
    }
    let (resolver, count) = (&dns::resolver(config.dns_server)?, domains.len());
    let judge = |Record { txt_name, txt_value }| async move {
        let found = dns::txt_records(resolver, &txt_name).await.map(|answer| answer.records);
        let found =
            found.iter().flatten().filter_map(|it| dns::unquote(it).parse::<Location>().ok());
        let found = Vec::from_iter(found.map(|location| location.to_string()));
        (found != [txt_value.as_str()])
            .then(|| format!("{txt_name} needs the one TXT record \"{txt_value}\""))
    };
    let faults = stream::iter(domains).map(judge).buffered(16).filter_map(std::future::ready);
    Ok(summary(
        RECORDS,
        Verdict::Failed,
        faults.collect().await,
        format!("DNS has the record of each of {count}"),
    ))
}

async fn peers(config: &Config) -> Result<Finding> {
    let (mut faults, mut count, mut cursor) = (Vec::new(), 0, Some(String::new()));
    while let Some(after) = cursor {
        let page: PeerPage =
            ask_server(config, &format!("/admin/peers?limit=100&cursor={after}")).await?;
        (count, cursor) = (count + page.peers.len(), page.next_cursor);
        faults.extend(
            page.peers
                .into_iter()
                .filter(|it| it.effect != Some(Effect::Deny))
                .filter_map(trouble_with),
        );
    }
    Ok(summary(PEERS, Verdict::Warning, faults, format!("none of {count} is failing")))
}

fn trouble_with(Peer { domain, proposed, last_error, waiting, .. }: Peer) -> Option<String> {
    match (proposed, last_error) {
        (Some(new), _) => Some(format!(
            "DNS shows another URL or key for {domain}, which is accepted at {}: ask its owner whether that is right",
            new.accepted_at.format("%F %R UTC")
        )),
        (None, error) => Some(format!("{waiting} wait for {domain}, since {}", error?)),
    }
}

fn summary(check: Check, verdict: Verdict, mut faults: Vec<String>, if_none: String) -> Finding {
    if faults.is_empty() {
        return check.found(Verdict::Ok, if_none);
    }
    let unnamed = faults.split_off(faults.len().min(NAMED)).len();
    faults.extend((unnamed > 0).then(|| format!("and {unnamed} more")));
    check.found(verdict, faults.join("; "))
}

async fn ask_server<T: DeserializeOwned>(config: &Config, path: &str) -> Result<T> {
    let token = Secret::reveal(&config.admin_token).context("BEAM_ADMIN_TOKEN is not set")?;
    let http = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build()?;
    let request = http.get(url_at(&format!("http://{}", config.listen), path)?).bearer_auth(token);
    Ok(request.send().await?.error_for_status()?.json().await?)
}
