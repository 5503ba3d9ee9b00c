//! Telling the other members of an org which files a machine is working on.

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::Account;
use crate::Result;

impl Account {
    /// The work on every machine of the agent's org but `machine`, an ID of the caller's choosing.
    pub async fn presence(&self, machine: Uuid) -> Result<OrgPresence> {
        self.request(Method::GET, &[&"agents", self.id(), &"presence", &machine]).read().await
    }

    /// Replaces all that `machine` shares. `revision` must be above the one that the directory
    /// holds. A lease was granted unless the answer shows somebody else with it.
    pub async fn share_presence(
        &self,
        machine: Uuid,
        revision: u32,
        work: &[Work],
    ) -> Result<OrgPresence> {
        let request = self.request(Method::PUT, &[&"agents", self.id(), &"presence", &machine]);
        request.json(&json!({ "revision": revision, "work": work })).read().await
    }
}

/// Work on one path, as its machine tells of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    /// Such as `github.com/acme/shop`.
    pub repository: String,
    /// From the top of the repository.
    pub path: String,
    /// Whether the file is being changed.
    pub editing: bool,
    /// Asks for the lease on the path, or keeps it.
    pub exclusive: bool,
    /// How long it has gone on: a week at most.
    pub age_ms: u64,
    /// How much longer it lasts: a week at most.
    pub ttl_ms: u64,
}

impl Work {
    /// How many a machine may share.
    pub const MAX_PER_MACHINE: usize = 200;

    /// Whether the directory takes its repository and path.
    pub fn fits(&self) -> bool {
        let fits = |text: &str, limit| text.chars().count() <= limit && !text.contains('\0');
        fits(&self.repository, 256) && fits(&self.path, 1024)
    }
}

/// What one machine sees of its org.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OrgPresence {
    /// The revision that the directory holds of this machine's own work; 0 for none.
    pub revision: u32,
    /// The directory's clock, by which the times in `work` are told.
    pub now: DateTime<Utc>,
    /// The other machines' work.
    pub work: Vec<SharedWork>,
}

/// Work on another machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SharedWork {
    /// The member whose machine it is.
    pub agent: BeamId,
    /// Such as `github.com/acme/shop`.
    pub repository: String,
    /// From the top of the repository.
    pub path: String,
    /// Whether the file is being changed.
    pub editing: bool,
    /// Whether it holds the lease on the path.
    pub exclusive: bool,
    /// Since when.
    pub started_at: DateTime<Utc>,
    /// Until when, unless it is renewed.
    pub expires_at: DateTime<Utc>,
}
