//! Proving a domain by a TXT record, and checking daily that the record is still there.

mod claim;
mod lookup;
mod name;
mod store;

use std::{sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};
use hickory_resolver::TokioResolver;
pub use lookup::{LookupResult, Reason};
pub use name::Domain;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use self::claim::DomainClaim;
use crate::{
    directory::{
        agents::{Account, Agents},
        auth::{Caller, lock_as},
        orgs,
    },
    platform::{
        Platform,
        audit::Actor,
        changes::Edit,
        error::{Because, ErrorCode, Result},
        limits::Address,
        tasks::{Job, RunsOn},
    },
};

const CONCURRENT_RECHECKS: usize = 8;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub domain: String,
    pub verified: bool,
    /// `pending` or `verified`.
    #[schema(value_type = String)]
    pub status: &'static str,
    /// Publish a TXT record of this name …
    pub txt_name: String,
    /// … with this value.
    pub txt_value: String,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DomainCheck {
    #[serde(flatten)]
    pub verification: Verification,
    /// What DNS returned just now.
    pub records: Vec<String>,
    pub checked_at: DateTime<Utc>,
    /// Why this lookup proved nothing. A verified domain stays verified regardless.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// With a `reason`: for how many seconds resolvers may repeat this answer, even once the record
    /// is there. So publish the record before the first lookup.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_for: Option<u32>,
}

/// A verified domain stays in place until a pending one verifies, so an agent can have both.
#[derive(Debug, Serialize, ToSchema)]
pub struct OwnDomains {
    #[schema(required)]
    verified: Option<Verification>,
    #[schema(required)]
    pending: Option<Verification>,
}

pub struct Domains {
    platform: Platform,
    agents: Arc<Agents>,
    resolver: TokioResolver,
}

impl Domains {
    pub fn start(platform: &Platform, agents: &Arc<Agents>, resolver: TokioResolver) -> Arc<Self> {
        let domains =
            Arc::new(Self { platform: platform.clone(), agents: agents.clone(), resolver });
        let period = Duration::from_secs(600);
        let job = Job { name: "recheck_domains", period, runs_on: RunsOn::OneNode };
        job.start(platform, &domains, |domains| async move { domains.recheck_due().await });
        domains
    }

    /// Starts on a domain and says which record proves it.
    pub async fn challenge(&self, caller: &Caller, domain: &Domain) -> Result<Verification> {
        let claim = self.update_as(caller, |claim| claim.start(domain)).await?;
        Ok(self.verification(caller.id(), domain, &claim))
    }

    /// Does nothing if the agent has not named `domain`.
    pub async fn remove(&self, caller: &Caller, domain: &Domain) -> Result<()> {
        self.update_as(caller, |claim| claim.remove(domain)).await.map(drop)
    }

    /// Asks no DNS, which would remember a record that is not there yet as missing.
    pub async fn of(&self, account: &Account) -> Result<OwnDomains> {
        let claim = store::claim(self.platform.db.pool(), account.id).await?;
        let show = |domain: &Option<Domain>| {
            domain.as_ref().map(|domain| self.verification(&account.beam_id, domain, &claim))
        };
        Ok(OwnDomains {
            verified: show(&claim.verified_domain),
            pending: show(&claim.pending_domain),
        })
    }

    /// Looks for the record now. Anyone may ask, so the look-up is charged to `asker`.
    pub async fn check(&self, id: &BeamId, asker: Address) -> Result<DomainCheck> {
        self.platform.limits.domain_checks.charge(&asker)?;
        let account = self.agents.account(id).await?;
        let mut claim = store::claim(self.platform.db.pool(), account.id).await?;
        let domain = claim.current().cloned().ok_or_else(|| {
            ErrorCode::NotFound
                .because(format!("{id} has named no domain: POST one to this path first"))
        })?;
        let lookup_result =
            lookup::look_up(&self.resolver, &domain, &self.txt_value(id, &domain)).await;
        if lookup_result.verdict.is_ok() {
            claim = self.update(id, |claim, now| claim.confirm(&domain, now)).await?;
        }
        Ok(DomainCheck {
            verification: self.verification(id, &domain, &claim),
            records: lookup_result.records,
            checked_at: self.platform.clock.now(),
            reason: lookup_result.verdict.err(),
            cached_for: lookup_result.cached_for.filter(|_| lookup_result.verdict.is_err()),
        })
    }

    async fn recheck_due(&self) -> Result<()> {
        loop {
            let due = store::due(self.platform.db.pool(), self.platform.clock.now()).await?;
            if due.is_empty() {
                return Ok(());
            }
            let agents: Vec<_> = due.iter().map(|(agent, _)| *agent).collect();
            let mut ids = self.agents.addresses(&agents).await?;
            let due: Vec<_> = due
                .into_iter()
                .filter_map(|(agent, domain)| Some((ids.remove(&agent)?, domain)))
                .collect();
            let rechecks = stream::iter(due).map(|(id, domain)| self.recheck(id, domain));
            rechecks.buffer_unordered(CONCURRENT_RECHECKS).try_collect::<()>().await?;
        }
    }

    async fn recheck(&self, id: BeamId, domain: Domain) -> Result<()> {
        let lookup_result =
            lookup::look_up(&self.resolver, &domain, &self.txt_value(&id, &domain)).await;
        let apply = |claim: &mut DomainClaim, now| match lookup_result.verdict {
            Ok(()) => claim.confirm(&domain, now),
            Err(reason) => claim.miss(&domain, reason, now),
        };
        self.update(&id, apply).await.map(drop)
    }

    /// A step that follows from what DNS says.
    async fn update(
        &self,
        id: &BeamId,
        step: impl FnOnce(&mut DomainClaim, DateTime<Utc>),
    ) -> Result<DomainClaim> {
        let mut edit = self.platform.edit().await?;
        let (account, _) = Account::lock_registered(&mut edit, id).await?;
        let now = edit.now;
        take_step(edit, Actor::Directory, &account, |claim| step(claim, now)).await
    }

    /// A step that the agent asks for. Its domain is its org's too, so this takes full scope.
    async fn update_as(
        &self,
        caller: &Caller,
        step: impl FnOnce(&mut DomainClaim),
    ) -> Result<DomainClaim> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        take_step(edit, Actor::Agent(caller.id()), &account, step).await
    }

    fn verification(&self, id: &BeamId, domain: &Domain, claim: &DomainClaim) -> Verification {
        let verified = claim.has_verified(domain);
        Verification {
            domain: domain.to_string(),
            verified,
            status: if verified { "verified" } else { "pending" },
            txt_name: domain.record_name(),
            txt_value: self.txt_value(id, domain),
        }
    }

    /// Derived rather than stored, so it is the same however often, and however much later, the
    /// agent asks.
    fn txt_value(&self, id: &BeamId, domain: &Domain) -> String {
        let token = self.platform.key.derive(&format!("domain-token {id} {domain}"));
        format!("beam-verify={}", URL_SAFE_NO_PAD.encode(&token[..24]))
    }
}

/// Commits one step with a locked account's claim, and keeps its record and the audit log in line.
async fn take_step(
    mut edit: Edit<'_>,
    actor: Actor<'_>,
    account: &Account,
    step: impl FnOnce(&mut DomainClaim),
) -> Result<DomainClaim> {
    let before = store::claim(&mut *edit, account.id).await?;
    let mut claim = before.clone();
    step(&mut claim);
    store::save(&mut edit, account.id, &claim).await?;
    if claim.verified_domain != before.verified_domain {
        let verified = claim.verified_domain.as_ref().map(Domain::as_str);
        set_verified(&mut edit, account, verified).await?;
        let action = if verified.is_some() { "domain.verify" } else { "domain.revoke" };
        let domain = verified.or(before.verified_domain.as_ref().map(Domain::as_str));
        edit.audit(actor, action, account.beam_id.as_str(), json!({ "domain": domain })).await?;
    }
    edit.commit().await.map(|()| claim)
}

/// Drops the domain of an agent that is being deleted.
pub async fn forget(edit: &mut Edit<'_>, account: &Account) -> Result<()> {
    store::save(edit, account.id, &DomainClaim::default()).await?;
    set_verified(edit, account, None).await
}

/// The addresses at a domain end with it.
async fn set_verified(edit: &mut Edit<'_>, account: &Account, domain: Option<&str>) -> Result<()> {
    orgs::end_federation_by(edit, &account.beam_id).await?;
    account.set_domain(edit, domain).await
}
