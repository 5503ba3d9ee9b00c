//! A directory with one org, which has proved a domain and takes intents from everywhere.

use anyhow::{Context, Result};
use beam_protocol::Identity;
use reqwest::RequestBuilder;
use serde_json::json;

use super::{dns::Dns, server::Server};
use crate::bench::{
    frames::INTENT_NAME,
    target::{Org, Target, succeed},
};

pub struct Company {
    pub server: Server,
    /// Its new agents are members.
    pub target: Target,
}

impl Company {
    /// The org `name`, at `{name}.example`.
    pub async fn found(name: &str, dns: &Dns) -> Result<Self> {
        let mut server = Server::new(dns.address)?;
        server.start().await?;
        let (target, domain) = (&server.target, format!("{name}.example"));

        let owner = Identity::generate(format!("owner@{name}.beam.directory").parse()?);
        let owner_key =
            target.register(&owner, json!({})).await?.context("no API key was given")?;
        let grant = target.put(&format!("/admin/orgs/{name}"), &json!({ "owner": owner.id() }));
        succeed(grant.bearer_auth(&server.admin_token)).await?;
        let as_owner = |request: RequestBuilder| succeed(request.bearer_auth(&owner_key));

        let proof = format!("/agents/{}/verify/domain", owner.id());
        let challenge = as_owner(target.post(&proof, &json!({ "domain": domain }))).await?;
        dns.publish(&challenge.json().await?)?;
        as_owner(target.get(&proof)).await?;
        let record = as_owner(target.put(&format!("/orgs/{name}/federation"), &json!({}))).await?;
        dns.publish(&record.json().await?)?;
        let rule = json!({ "intentType": INTENT_NAME, "allowedFrom": "*@*" });
        as_owner(target.post(&format!("/orgs/{name}/rules"), &rule)).await?;

        let org = Org { name: name.to_owned(), domain: domain.parse()?, owner_key };
        Ok(Self { target: target.in_org(org), server })
    }
}
