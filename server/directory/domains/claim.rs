//! How an agent's claim to a domain moves between pending, verified and lost.

use chrono::{DateTime, TimeDelta, Utc};

use super::{Domain, Reason};

const RECHECK_INTERVAL: TimeDelta = TimeDelta::days(1);
const RETRY_AFTER_DNS_ERROR: TimeDelta = TimeDelta::hours(1);
const DAYS_MISSING_TO_REVOKE: i16 = 3;

#[derive(Debug, Clone, Default, PartialEq, sqlx::FromRow)]
pub struct DomainClaim {
    pub pending_domain: Option<Domain>,
    pub verified_domain: Option<Domain>,
    pub days_missing: i16,
    pub recheck_at: Option<DateTime<Utc>>,
}

impl DomainClaim {
    /// The domain that a check looks at.
    pub fn current(&self) -> Option<&Domain> {
        self.pending_domain.as_ref().or(self.verified_domain.as_ref())
    }

    pub fn has_verified(&self, domain: &Domain) -> bool {
        self.verified_domain.as_ref() == Some(domain)
    }

    /// A verified domain stays in place until the new one verifies.
    pub fn start(&mut self, domain: &Domain) {
        self.pending_domain = (!self.has_verified(domain)).then(|| domain.clone());
    }

    /// Gives `domain` up, whether it is verified or pending.
    pub fn remove(&mut self, domain: &Domain) {
        let pending_domain = self.pending_domain.take().filter(|pending| pending != domain);
        if self.has_verified(domain) {
            *self = Self::default();
        }
        self.pending_domain = pending_domain;
    }

    /// The record of `domain` was found. The agent may have moved on while DNS was asked.
    pub fn confirm(&mut self, domain: &Domain, now: DateTime<Utc>) {
        if let Some(proved) = self.pending_domain.take_if(|pending| pending == domain) {
            self.verified_domain = Some(proved);
        }
        if self.has_verified(domain) {
            self.days_missing = 0;
            self.recheck_at = Some(now + RECHECK_INTERVAL);
        }
    }

    /// The daily check did not find the record of `domain`. No other check counts against a
    /// claim, since anyone can ask for one.
    pub fn miss(&mut self, domain: &Domain, reason: Reason, now: DateTime<Utc>) {
        if !self.has_verified(domain) || self.recheck_at.is_some_and(|due| due > now) {
            return;
        }
        if reason == Reason::DnsError {
            self.recheck_at = Some(now + RETRY_AFTER_DNS_ERROR);
            return;
        }
        self.days_missing += 1;
        self.recheck_at = Some(now + RECHECK_INTERVAL);
        if self.days_missing >= DAYS_MISSING_TO_REVOKE {
            // Pending again, so that restoring the record and checking is all that it takes.
            *self = Self { pending_domain: self.current().cloned(), ..Self::default() };
        }
    }
}
