//! The routes of rules and delegations.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::{
    Access,
    delegation::Delegation,
    pattern::{Intents, Senders},
    rule::{Effect, Rule, Terms},
};
use crate::{
    auth::{Auth, Caller, Owner},
    platform::{
        error::{Refusal, Result},
        http::{Body, Path, Provides, Service},
        schemas,
        text::{Hours, Score},
    },
};

const DEFAULT_DELEGATION: TimeDelta = TimeDelta::hours(24);

pub fn routes<S: Provides<Access> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(add_rule))
        .routes(routes!(list_rules, remove_rule))
        .routes(routes!(create_delegation))
        .routes(routes!(list_delegations))
        .routes(routes!(end_delegation))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RuleRequest {
    /// The recipient, whose API key this needs.
    #[serde(alias = "target_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    target_beam_id: BeamId,
    /// An intent's name, or `*`.
    #[serde(alias = "intent_type")]
    #[schema(value_type = String, min_length = 1, max_length = 200)]
    intent_type: Intents,
    /// A Beam ID, `*@org.beam.directory` or `*`.
    #[serde(alias = "allowed_from")]
    #[schema(value_type = schemas::Senders)]
    allowed_from: Senders,
    effect: Option<Effect>,
    /// For allow rules only.
    #[serde(alias = "min_trust")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 1)]
    min_trust: Option<Score>,
}

impl RuleRequest {
    fn into_terms(self) -> Result<Terms> {
        let effect = self.effect.unwrap_or_default();
        let min_trust = self.min_trust.map(|Score(score)| score);
        if effect == Effect::Deny && min_trust.is_some() {
            return Err(Refusal::invalid("minTrust: only an allow rule can ask for trust"));
        }
        Ok(Terms { intents: self.intent_type, senders: self.allowed_from, effect, min_trust })
    }
}

/// Add a rule on who may write to an agent
///
/// A matching deny wins. If any allow rule covers an intent, its sender must match one and reach
/// its `minTrust`. Adding a rule that exists returns it.
#[utoipa::path(post, path = "/acl", tag = "Access", security(("apiKey" = [])), request_body = RuleRequest, responses((status = 201, body = Rule)))]
async fn add_rule(
    access: Service<Access>,
    caller: Caller,
    Body(request): Body<RuleRequest>,
) -> Result<(StatusCode, Json<Rule>)> {
    caller.check_is(&request.target_beam_id)?;
    Ok((StatusCode::CREATED, Json(access.add_rule(&caller, request.into_terms()?).await?)))
}

#[derive(Serialize, ToSchema)]
struct RuleList {
    rules: Vec<Rule>,
}

/// List an agent's rules
///
/// The path names the agent by its Beam ID.
#[utoipa::path(get, path = "/acl/{agentOrRule}", tag = "Access", security(("apiKey" = [])), responses((status = 200, body = RuleList)))]
async fn list_rules(
    access: Service<Access>,
    caller: Caller,
    Path(agent): Path<BeamId>,
) -> Result<Json<RuleList>> {
    caller.check_is(&agent)?;
    Ok(Json(RuleList { rules: access.rules_of(&agent).await?.to_vec() }))
}

/// Remove a rule
///
/// The path names the rule by its `id`.
#[utoipa::path(delete, path = "/acl/{agentOrRule}", tag = "Access", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_rule(
    access: Service<Access>,
    caller: Caller,
    Path(rule): Path<Uuid>,
) -> Result<StatusCode> {
    access.remove_rule(&caller, rule).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DelegationRequest {
    /// Who is spoken for, and whose API key this needs.
    #[serde(alias = "source_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    source_beam_id: BeamId,
    /// Who may speak.
    #[serde(alias = "target_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    target_beam_id: BeamId,
    /// An intent's name, or `*`.
    #[schema(value_type = String, min_length = 1, max_length = 200)]
    scope: Intents,
    /// In hours; 24 unless given.
    #[serde(alias = "expires_in")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0, maximum = 87600)]
    expires_in: Option<Hours>,
}

/// Let another agent send intents on this one's behalf
#[utoipa::path(post, path = "/delegations", tag = "Access", security(("apiKey" = [])), request_body = DelegationRequest, responses((status = 201, body = Delegation)))]
async fn create_delegation(
    access: Service<Access>,
    caller: Caller,
    Body(request): Body<DelegationRequest>,
) -> Result<(StatusCode, Json<Delegation>)> {
    caller.check_is(&request.source_beam_id)?;
    let lifetime = request.expires_in.map_or(DEFAULT_DELEGATION, |Hours(span)| span);
    let delegation = access.delegate(&caller, request.target_beam_id, request.scope, lifetime);
    Ok((StatusCode::CREATED, Json(delegation.await?)))
}

#[derive(Serialize, ToSchema)]
struct DelegationList {
    delegations: Vec<Delegation>,
}

/// List the delegations in force
///
/// All that the agent gave, then the newest 1,000 that it was given.
#[utoipa::path(get, path = "/agents/{id}/delegations", tag = "Access", security(("apiKey" = [])), responses((status = 200, body = DelegationList)))]
async fn list_delegations(access: Service<Access>, owner: Owner) -> Result<Json<DelegationList>> {
    Ok(Json(DelegationList { delegations: access.delegations_of(owner.id()).await? }))
}

/// End a delegation that the agent gave
#[utoipa::path(delete, path = "/delegations/{delegationId}", tag = "Access", security(("apiKey" = [])), responses((status = 204)))]
async fn end_delegation(
    access: Service<Access>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    access.end_delegation(&caller, id).await.map(|()| StatusCode::NO_CONTENT)
}
