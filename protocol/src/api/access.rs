//! Who may write to an agent, who may speak for it, and what its API keys may do.

use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::BeamId;

/// What a rule does to the intents that it matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[cfg_attr(
    feature = "sqlx",
    derive(sqlx::Type),
    sqlx(type_name = "text", rename_all = "lowercase")
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// It admits them.
    Allow,
    /// It refuses them.
    Deny,
}

/// A rule in force.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = RuleTerms))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rule {
    /// What to remove it by.
    pub id: Uuid,
    /// What it does.
    pub effect: Effect,
    /// The senders that it matches.
    pub allowed_from: String,
    /// The name of the intents that it covers, or `*`.
    pub intent_type: String,
    /// The trust score that a sender must reach.
    pub min_trust: Option<f64>,
    /// Why it keeps out less than it seems to, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Rule {
    /// A rule that asks for no trust.
    pub fn new(id: Uuid, effect: Effect, allowed_from: String, intent_type: String) -> Self {
        Self { id, effect, allowed_from, intent_type, min_trust: None, warning: None }
    }
}

/// One agent's leave to speak for another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema), schema(as = DelegationTerms))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Delegation {
    /// What to end it by.
    pub id: Uuid,
    /// Who is spoken for.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub source_beam_id: BeamId,
    /// Who speaks.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub target_beam_id: BeamId,
    /// The name of the intents that it covers, or `*`.
    pub scope: String,
    /// When it was given.
    pub created_at: DateTime<Utc>,
    /// When it runs out.
    pub expires_at: DateTime<Utc>,
}

impl Delegation {
    /// Lets `target` speak for `source` during `term`.
    pub fn new(
        id: Uuid,
        source: BeamId,
        target: BeamId,
        scope: String,
        term: Range<DateTime<Utc>>,
    ) -> Self {
        Self {
            id,
            source_beam_id: source,
            target_beam_id: target,
            scope,
            created_at: term.start,
            expires_at: term.end,
        }
    }
}

/// What an API key may do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[cfg_attr(
    feature = "sqlx",
    derive(sqlx::Type),
    sqlx(type_name = "text", rename_all = "lowercase")
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// Everything.
    Full,
    /// What a running agent needs. It cannot rotate, delete, revoke, or set domains, webhooks,
    /// delegations, orgs or invitations.
    #[default]
    Run,
}
