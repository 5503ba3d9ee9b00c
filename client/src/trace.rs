//! Looking for calls in the directory's log.

use beam_protocol::{BeamId, Nonce, OrgName};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::Serialize;

use crate::{Account, LoggedIntent, Operator, Page, Result};

/// The filters of a look into the log of calls. All of them must match.
///
/// A directory looks for a limited time, so a page may be short or empty although it has a
/// [`next_cursor`](Page::next_cursor).
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Trace {
    nonce: Option<Nonce>,
    from: Option<BeamId>,
    to: Option<BeamId>,
    intent: Option<String>,
    error_code: Option<String>,
    failed: Option<bool>,
    refused: Option<bool>,
    since: Option<DateTime<Utc>>,
    until: Option<DateTime<Utc>>,
    limit: Option<u32>,
    cursor: Option<String>,
}

impl Trace {
    /// Matches every call.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only the call with this nonce, and any refusals of it.
    pub fn nonce(self, nonce: impl Into<Option<Nonce>>) -> Self {
        Self { nonce: nonce.into(), ..self }
    }

    /// Only calls that this agent sent.
    pub fn sender(self, agent: impl Into<Option<BeamId>>) -> Self {
        Self { from: agent.into(), ..self }
    }

    /// Only calls to this address.
    pub fn recipient(self, agent: impl Into<Option<BeamId>>) -> Self {
        Self { to: agent.into(), ..self }
    }

    /// Only intents of this name.
    pub fn intent<'a>(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { intent: name.into().map(str::to_owned), ..self }
    }

    /// Only calls that ended with this code, be it the directory's or a handler's.
    pub fn error_code<'a>(self, code: impl Into<Option<&'a str>>) -> Self {
        Self { error_code: code.into().map(str::to_owned), ..self }
    }

    /// Only calls that have [failed](LoggedIntent::failed), or only the others.
    pub fn failed(self, failed: impl Into<Option<bool>>) -> Self {
        Self { failed: failed.into(), ..self }
    }

    /// Only calls that were [refused](LoggedIntent::refused), or only the others.
    pub fn refused(self, refused: impl Into<Option<bool>>) -> Self {
        Self { refused: refused.into(), ..self }
    }

    /// Only calls that came at this time or later.
    pub fn since(self, time: impl Into<Option<DateTime<Utc>>>) -> Self {
        Self { since: time.into(), ..self }
    }

    /// Only calls that came before this time.
    pub fn until(self, time: impl Into<Option<DateTime<Utc>>>) -> Self {
        Self { until: time.into(), ..self }
    }

    /// How many to return: 20 unless set, and 100 at most.
    pub fn limit(self, limit: u32) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Continues after the page that had this [`next_cursor`](Page::next_cursor).
    pub fn after(self, cursor: Option<String>) -> Self {
        Self { cursor, ..self }
    }
}

impl Account {
    /// This agent's calls, the newest first. Refusals of what others sent to it are listed only
    /// with [`refused`](Trace::refused).
    pub async fn trace(&self, trace: &Trace) -> Result<Page<LoggedIntent>> {
        self.request(Method::GET, &[&"agents", self.id(), &"intents"]).query(trace).read().await
    }

    /// The calls from and to the members of an org that this agent owns, the newest first.
    pub async fn trace_org(&self, org: &OrgName, trace: &Trace) -> Result<Page<LoggedIntent>> {
        self.request(Method::GET, &[&"orgs", org, &"intents"]).query(trace).read().await
    }
}

impl Operator {
    /// Everyone's calls, the newest first.
    pub async fn trace(&self, trace: &Trace) -> Result<Page<LoggedIntent>> {
        self.request(Method::GET, &[&"admin", &"intents"]).query(trace).read().await
    }
}
