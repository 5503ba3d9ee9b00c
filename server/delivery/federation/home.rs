//! This directory's own side: its key, its orgs' domains, and the records that they publish.

use std::sync::Arc;

use beam_federation::{Introduction, Location};
use beam_protocol::{AddressDomain, OrgName};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Federation, peers::locations_in};
use crate::{
    directory::{
        auth::Caller,
        domains::{LookupResult, Reason},
        federation_key::SigningKey,
        orgs::federation_is_off,
    },
    platform::{
        config::FederationMode,
        dns,
        error::{Because, ErrorCode, Result},
        limits::Address,
    },
};

const MAX_LISTED_DOMAINS: i64 = 1000;

/// The TXT record by which other directories find an org's.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FederationRecord {
    org: String,
    /// What its members' addresses end in.
    domain: String,
    /// Publish a TXT record of this name …
    txt_name: String,
    /// … with this value.
    txt_value: String,
}

impl FederationRecord {
    fn new(org: String, domain: &AddressDomain, key: &SigningKey) -> Self {
        let (txt_name, txt_value) = (Location::record_name(domain), key.location.to_string());
        Self { org, domain: domain.to_string(), txt_name, txt_value }
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FederationCheck {
    #[serde(flatten)]
    record: FederationRecord,
    /// DNS has that record, and no other that begins with `v=beam1`.
    verified: bool,
    /// What DNS returned just now.
    records: Vec<String>,
    checked_at: DateTime<Utc>,
    /// Why it is not verified.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Reason>,
    /// With a `reason`: for how many seconds resolvers may repeat this answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    cached_for: Option<u32>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct OwnFederation {
    /// `BEAM_FEDERATION`.
    mode: FederationMode,
    /// Where other directories find this one. Null while federation is off.
    #[schema(required)]
    url: Option<String>,
    /// What it signs with.
    #[schema(required)]
    key: Option<String>,
    /// The first 1,000 orgs that federate.
    domains: Vec<FederationRecord>,
}

impl Federation {
    /// Gives the org's members addresses, and says which record makes them reachable.
    pub async fn start_for_org(&self, caller: &Caller, org: &OrgName) -> Result<FederationRecord> {
        let domain = self.orgs.federate(caller, org).await?;
        Ok(FederationRecord::new(org.to_string(), &domain, &*self.signing_key().await?))
    }

    /// Looks for the record now.
    pub async fn check_org(
        &self,
        caller: &Caller,
        org: &OrgName,
        asker: Address,
    ) -> Result<FederationCheck> {
        self.orgs.check_owner(caller, org).await?;
        let key = self.signing_key().await?;
        let domain = self.orgs.federated_domain(org).await?.ok_or_else(|| {
            ErrorCode::NotFound.because(format!("{org} does not federate: PUT to this path first"))
        })?;
        self.platform.limits.domain_checks.charge(&asker)?;

        let record = FederationRecord::new(org.to_string(), &domain, &key);
        let answer = dns::txt_records(&self.resolver, &record.txt_name).await;
        let found =
            LookupResult::of(answer, |records| locations_in(records) == [key.location.clone()]);
        Ok(FederationCheck {
            record,
            verified: found.verdict.is_ok(),
            records: found.records,
            checked_at: self.platform.clock.now(),
            reason: found.verdict.err(),
            cached_for: found.cached_for.filter(|_| found.verdict.is_err()),
        })
    }

    pub async fn own(&self) -> Result<OwnFederation> {
        let mode = self.platform.config.federation;
        if mode == FederationMode::Off {
            return Ok(OwnFederation { mode, url: None, key: None, domains: Vec::new() });
        }
        let (key, orgs) =
            (self.signing_key().await?, self.orgs.federated(MAX_LISTED_DOMAINS).await?);
        Ok(OwnFederation {
            mode,
            url: Some(key.location.url.to_string()),
            key: Some(key.location.key.to_string()),
            domains: orgs
                .into_iter()
                .map(|org| FederationRecord::new(org.name, &org.domain, &key))
                .collect(),
        })
    }

    pub async fn rotate_key(&self) -> Result<OwnFederation> {
        self.check_on()?;
        self.key.rotate().await?;
        self.own().await
    }

    pub async fn introduce(&self) -> Result<Introduction> {
        Ok(self.signing_key().await?.introduction.clone())
    }

    async fn signing_key(&self) -> Result<Arc<SigningKey>> {
        self.check_on()?;
        self.key.get().await?.ok_or_else(federation_is_off)
    }
}
