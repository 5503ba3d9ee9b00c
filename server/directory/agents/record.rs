//! An agent's record, as lookups and searches show it.

use std::{collections::HashSet, sync::Arc};

use beam_protocol::{
    Address, BeamId, PublicKey,
    api::{AgentStatus, EncryptionKey, Liveness, ReachableBy, Visibility},
};
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::{Profile, Viewer};

/// Who holds a socket or a poll. Delivery knows, and the directory only shows it.
pub trait ConnectedAgents: Send + Sync {
    fn connectivity(&self, id: &BeamId) -> Connectivity;
    /// The agents that are connected.
    fn list(&self) -> Arc<HashSet<BeamId>>;
    /// The agents that are connected or polling.
    fn list_with_polls(&self) -> Arc<HashSet<BeamId>>;
    fn count(&self) -> usize;
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connectivity {
    /// It holds a socket that intents are delivered to.
    pub connected: bool,
    /// Its only sockets have shown no proof.
    pub unproven_socket: bool,
    #[serde(skip)]
    pub polling: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum VerificationTier {
    Basic,
    Verified,
}

/// The columns that [`RecordRow`] reads.
macro_rules! record_columns {
    () => {
        "beam_id, public_key, display_name, capabilities, description, examples, logo_url, website, unlisted,
         coalesce(own_domain, inherited_domain) AS domain, trust, suspended, last_seen, status,
         intents_handled, created_at, webhook_works, private, federates,
         encryption_key"
    };
}
pub(super) use record_columns;

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct RecordRow {
    #[sqlx(try_from = "String")]
    pub beam_id: BeamId,
    /// Not a [`PublicKey`]: decompressing one costs more than the rest of a row.
    public_key: [u8; 32],
    #[sqlx(flatten)]
    profile: Profile,
    domain: Option<String>,
    trust: i16,
    suspended: bool,
    last_seen: Option<DateTime<Utc>>,
    status: Option<AgentStatus>,
    intents_handled: i64,
    created_at: DateTime<Utc>,
    webhook_works: bool,
    private: bool,
    federates: bool,
    encryption_key: Option<Json<Arc<EncryptionKey>>>,
}

impl RecordRow {
    /// That of a stand-in that has not been made yet.
    pub(super) fn of_stranger(address: &Address, trust: i16, now: DateTime<Utc>) -> Self {
        Self {
            beam_id: address.stand_in(),
            public_key: Default::default(),
            profile: Profile::blank(&address.stand_in()),
            domain: Some(address.domain().to_string()),
            trust,
            suspended: false,
            last_seen: None,
            status: None,
            intents_handled: 0,
            created_at: now,
            webhook_works: false,
            private: false,
            federates: false,
            encryption_key: None,
        }
    }

    fn address(&self) -> Option<Address> {
        let domain = self.domain.as_ref().filter(|_| self.federates)?;
        Some(Address::of(&self.beam_id, domain.parse().ok()?))
    }

    /// In the order in which delivery prefers them.
    fn reachable_by(&self, connectivity: Connectivity) -> Option<ReachableBy> {
        let ways = [
            (connectivity.connected, ReachableBy::Socket),
            (connectivity.polling, ReachableBy::Poll),
            (self.webhook_works, ReachableBy::Webhook),
        ];
        ways.into_iter().find_map(|(is_open, way)| (is_open && !self.suspended).then_some(way))
    }

    pub(super) fn is_listed_for(&self, viewer: &Viewer) -> bool {
        !self.suspended
            && self.profile.visibility == Visibility::Public
            && viewer.sees(&self.beam_id, self.private)
    }

    pub fn bytes(&self) -> usize {
        let Profile {
            display_name, capabilities, description, examples, logo_url, website, ..
        } = &self.profile;
        let optional = [description, logo_url, website].into_iter().flatten();
        let texts = capabilities.iter().chain(examples).chain(optional).chain([display_name]);
        let encryption_key =
            self.encryption_key.as_ref().map_or(0, |_| 2 * size_of::<EncryptionKey>());
        let texts = texts.map(|text| size_of::<String>() + text.len());
        size_of::<Self>() + texts.sum::<usize>() + encryption_key
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentRecord {
    #[schema(value_type = String, example = "clara@acme.beam.directory")]
    pub beam_id: BeamId,
    /// How agents at other directories name it, if its org federates.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, example = "clara@acme.example")]
    pub address: Option<Address>,
    /// It lives at another directory, and `beamId` is its stand-in here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub remote: bool,
    pub did: String,
    pub org: Option<String>,
    /// Base64 of the SPKI of its Ed25519 key.
    pub public_key: String,
    /// What callers seal their intents to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<EncryptionKey>)]
    pub encryption_key: Option<Arc<EncryptionKey>>,
    #[serde(flatten)]
    pub profile: Profile,
    /// Verified by the agent, or by the owner of its org.
    pub domain: Option<String>,
    pub verified: bool,
    pub verification_tier: VerificationTier,
    pub trust_score: f64,
    pub suspended: bool,
    /// Its org is private. Outside that org it has a blank profile, and shows no activity.
    pub private: bool,
    /// This is what a stranger to that org gets.
    #[serde(skip)]
    pub is_blanked: bool,
    #[serde(flatten)]
    pub connectivity: Connectivity,
    /// How an intent would get to it now. Null if it would have to wait as mail.
    #[schema(required)]
    pub reachable_by: Option<ReachableBy>,
    #[serde(skip)]
    pub webhook_works: bool,
    pub liveness: Liveness,
    pub intents_handled: i64,
    pub created_at: DateTime<Utc>,
    /// The last heartbeat that counted.
    pub last_seen: Option<DateTime<Utc>>,
    /// Only in a search by `need`: how well it suits that, up to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relevance: Option<f64>,
}

impl AgentRecord {
    pub(super) fn new(row: RecordRow, connectivity: Connectivity, now: DateTime<Utc>) -> Self {
        let verified = row.domain.is_some();
        Self {
            reachable_by: row.reachable_by(connectivity),
            address: row.address(),
            remote: false,
            encryption_key: row.encryption_key.map(|Json(key)| key),
            webhook_works: row.webhook_works,
            did: row.beam_id.did(),
            org: row.beam_id.org().map(str::to_owned),
            beam_id: row.beam_id,
            public_key: PublicKey::spell(&row.public_key).to_string(),
            profile: row.profile,
            domain: row.domain,
            verified,
            verification_tier: if verified {
                VerificationTier::Verified
            } else {
                VerificationTier::Basic
            },
            trust_score: f64::from(row.trust) / 1000.0,
            suspended: row.suspended,
            private: row.private,
            is_blanked: false,
            connectivity,
            liveness: Liveness::after(row.last_seen.map(|seen| now - seen), row.status),
            intents_handled: row.intents_handled,
            created_at: row.created_at,
            last_seen: row.last_seen,
            relevance: None,
        }
    }

    /// Leaves a stranger to a private org only what it takes to judge a message from the agent.
    pub fn seen_by(self, viewer: &Viewer) -> Self {
        if viewer.sees(&self.beam_id, self.private) {
            return self;
        }
        Self {
            is_blanked: true,
            profile: Profile::blank(&self.beam_id),
            connectivity: Connectivity::default(),
            reachable_by: None,
            webhook_works: false,
            liveness: Liveness::Unknown,
            intents_handled: 0,
            last_seen: None,
            ..self
        }
    }
}
