//! Joining other directories: what an org's owner does for it, and what the operator does.

use beam_protocol::{
    AddressDomain, OrgName,
    api::{Effect, Peer},
};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Account, DomainCheck, Operator, Page, Result};

impl Account {
    /// Gives the members of an org that this agent owns addresses at its verified domain. Returns
    /// the TXT record by which other directories find them. This takes scope `full`.
    pub async fn federate(&self, org: &OrgName) -> Result<FederationRecord> {
        self.request(Method::PUT, &[&"orgs", org, &"federation"]).read().await
    }

    /// Has the directory look that record up now.
    pub async fn check_federation(&self, org: &OrgName) -> Result<DomainCheck> {
        self.request(Method::GET, &[&"orgs", org, &"federation"]).read().await
    }

    /// Takes the members' addresses away again.
    pub async fn end_federation(&self, org: &OrgName) -> Result<()> {
        self.request(Method::DELETE, &[&"orgs", org, &"federation"]).done().await
    }
}

impl Operator {
    /// How the directory federates, and for which domains.
    pub async fn federation(&self) -> Result<Federation> {
        self.request(Method::GET, &[&"admin", &"federation"]).read().await
    }

    /// Replaces the key with which it signs for other directories. Each domain's record changes.
    pub async fn rotate_federation_key(&self) -> Result<Federation> {
        self.request(Method::POST, &[&"admin", &"federation", &"key"]).read().await
    }

    /// The domains at other directories that it knows, each with its queue and its last error.
    pub async fn peers(&self, cursor: Option<&str>) -> Result<Page<Peer>> {
        self.request(Method::GET, &[&"admin", &"peers"]).query(&[("cursor", cursor)]).read().await
    }

    /// Admits or refuses a domain.
    pub async fn set_peer(&self, domain: &AddressDomain, effect: Effect) -> Result<Peer> {
        self.put_peer(domain, json!({ "effect": effect })).await
    }

    /// Admits a domain, whose directory has this URL and federation key whatever DNS says.
    pub async fn pin_peer(&self, domain: &AddressDomain, url: &str, key: &str) -> Result<Peer> {
        let terms = json!({ "effect": Effect::Allow, "url": url.trim(), "key": key.trim() });
        self.put_peer(domain, terms).await
    }

    /// Forgets what was said of a domain, and its pin.
    pub async fn forget_peer(&self, domain: &AddressDomain) -> Result<()> {
        self.request(Method::DELETE, &[&"admin", &"peers", domain]).done().await
    }

    async fn put_peer(&self, domain: &AddressDomain, terms: Value) -> Result<Peer> {
        self.request(Method::PUT, &[&"admin", &"peers", domain]).json(&terms).read().await
    }
}

/// The TXT record that leads other directories to a domain's agents.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FederationRecord {
    /// The org whose domain it is, in the operator's list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub org: Option<OrgName>,
    /// What the members' addresses end in.
    pub domain: String,
    /// The name of the record.
    pub txt_name: String,
    /// Its value.
    pub txt_value: String,
}

/// A directory's part in federation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Federation {
    /// `off`, `peers` or `open`.
    pub mode: String,
    /// Where other directories reach it.
    pub url: Option<String>,
    /// The key that it signs with for them.
    pub key: Option<String>,
    /// Its orgs that federate.
    pub domains: Vec<FederationRecord>,
}
