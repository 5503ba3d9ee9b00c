//! The org that gives a directory's agents their addresses.

use beam_protocol::AddressDomain;
use serde_json::json;

use crate::support::{Agent, Caller, Dns};

pub struct Org {
    name: String,
    owner: Agent,
    pub domain: AddressDomain,
}

impl Org {
    /// At `{name}.example`.
    pub async fn found(name: &str, directory: &Caller, dns: &Dns) -> Self {
        let owner = directory.agent(&format!("owner@{name}.beam.directory")).await;
        let (grant, domain) = (json!({ "owner": owner.id() }), format!("{name}.example"));
        directory.operator().put(&format!("/admin/orgs/{name}"), grant).await.ok();
        owner.verify_domain(&domain, dns).await;
        dns.publish(&owner.put(&format!("/orgs/{name}/federation"), "").await.ok());
        let rule = json!({ "intentType": "*", "allowedFrom": "*@*" });
        owner.post(&format!("/orgs/{name}/rules"), rule).await.expect(201);
        Self { name: name.to_owned(), owner, domain: domain.parse().unwrap() }
    }

    pub async fn member(&self, stranger: &Caller, name: &str) -> Agent {
        let Self { name: org, owner, .. } = self;
        let invitation = owner.post(&format!("/orgs/{org}/invitations"), "{}").await.expect(201);
        let fields = json!({ "invitation": invitation["token"] });
        stranger.agent_with(&format!("{name}@{org}.beam.directory"), fields).await
    }
}
