//! The routes of rules and delegations.

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, api::Effect};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{
    delivery::{
        Broker, Delegation, DelegationView, IntentPattern, Rule, RuleSpec, RuleView, SenderPattern,
    },
    directory::auth::{Auth, Caller, Owner},
    platform::{
        error::{Refusal, Result},
        http::{Body, Path, Provides, Service},
        schemas,
        text::{Hours, Score},
    },
};

const DEFAULT_DELEGATION: TimeDelta = TimeDelta::hours(24);

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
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
    intent_type: IntentPattern,
    /// A Beam ID, `*@org.beam.directory` or `*`.
    #[serde(alias = "allowed_from")]
    #[schema(value_type = schemas::Senders)]
    allowed_from: SenderPattern,
    effect: Option<Effect>,
    /// For allow rules only.
    #[serde(alias = "min_trust")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 1)]
    min_trust: Option<Score>,
}

impl RuleRequest {
    fn into_terms(self) -> Result<RuleSpec> {
        let effect = self.effect.unwrap_or(Effect::Allow);
        let min_trust = self.min_trust.map(|Score(score)| score);
        if effect == Effect::Deny && min_trust.is_some() {
            return Err(Refusal::invalid("minTrust: only an allow rule can ask for trust"));
        }
        Ok(RuleSpec { intents: self.intent_type, senders: self.allowed_from, effect, min_trust })
    }
}

/// Add a rule on who may write to an agent
///
/// A matching deny wins. If any allow rule covers an intent, its sender must match one and reach
/// its `minTrust`. Adding a rule that exists returns it.
#[utoipa::path(post, path = "/acl", tag = "Access", security(("apiKey" = [])), request_body = RuleRequest, responses((status = 201, body = RuleView)))]
async fn add_rule(
    broker: Service<Broker>,
    caller: Caller,
    Body(request): Body<RuleRequest>,
) -> Result<(StatusCode, Json<RuleView>)> {
    caller.check_is(&request.target_beam_id)?;
    let rule = broker.access().add_rule(&caller, request.into_terms()?).await?;
    Ok((StatusCode::CREATED, Json(rule.view())))
}

#[derive(Serialize, ToSchema)]
struct RuleList {
    rules: Vec<RuleView>,
}

/// List an agent's rules
///
/// The path names the agent by its Beam ID.
#[utoipa::path(get, path = "/acl/{agentOrRule}", tag = "Access", security(("apiKey" = [])), responses((status = 200, body = RuleList)))]
async fn list_rules(
    broker: Service<Broker>,
    caller: Caller,
    Path(agent): Path<BeamId>,
) -> Result<Json<RuleList>> {
    caller.check_is(&agent)?;
    let rules = broker.access().rules_of(&agent).await?;
    Ok(Json(RuleList { rules: rules.iter().map(Rule::view).collect() }))
}

/// Remove a rule
///
/// The path names the rule by its `id`.
#[utoipa::path(delete, path = "/acl/{agentOrRule}", tag = "Access", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_rule(
    broker: Service<Broker>,
    caller: Caller,
    Path(rule): Path<Uuid>,
) -> Result<StatusCode> {
    broker.access().remove_rule(&caller, rule).await.map(|()| StatusCode::NO_CONTENT)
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
    scope: IntentPattern,
    /// In hours; 24 unless given.
    #[serde(alias = "expires_in")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0, maximum = 87600)]
    expires_in: Option<Hours>,
}

/// Let another agent send intents on this one's behalf
#[utoipa::path(post, path = "/delegations", tag = "Access", security(("apiKey" = [])), request_body = DelegationRequest, responses((status = 201, body = DelegationView)))]
async fn create_delegation(
    broker: Service<Broker>,
    caller: Caller,
    Body(request): Body<DelegationRequest>,
) -> Result<(StatusCode, Json<DelegationView>)> {
    caller.check_is(&request.source_beam_id)?;
    let lifetime = request.expires_in.map_or(DEFAULT_DELEGATION, |Hours(span)| span);
    let delegation =
        broker.access().delegate(&caller, request.target_beam_id, request.scope, lifetime);
    Ok((StatusCode::CREATED, Json(delegation.await?.view())))
}

#[derive(Serialize, ToSchema)]
struct DelegationList {
    delegations: Vec<DelegationView>,
}

/// List the delegations in force
///
/// All that the agent gave, then the newest 1,000 that it was given.
#[utoipa::path(get, path = "/agents/{id}/delegations", tag = "Access", security(("apiKey" = [])), responses((status = 200, body = DelegationList)))]
async fn list_delegations(broker: Service<Broker>, owner: Owner) -> Result<Json<DelegationList>> {
    let delegations = broker.access().delegations_of(owner.id()).await?;
    Ok(Json(DelegationList { delegations: delegations.iter().map(Delegation::view).collect() }))
}

/// End a delegation that the agent gave
#[utoipa::path(delete, path = "/delegations/{delegationId}", tag = "Access", security(("apiKey" = [])), responses((status = 204)))]
async fn end_delegation(
    broker: Service<Broker>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    broker.access().end_delegation(&caller, id).await.map(|()| StatusCode::NO_CONTENT)
}
