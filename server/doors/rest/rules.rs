//! The routes of rules: an agent's own, and an org's for all of its members.

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, OrgName};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{
    delivery::{Broker, Holder, RuleRequest, RuleSpec, RuleView},
    directory::auth::{Auth, Caller},
    platform::{
        error::{ErrorCode, Refusal, Result},
        http::{Path, Provides, RawBody, Service, from_json},
        schemas,
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(add_rule))
        .routes(routes!(list_rules, remove_rule))
        .routes(routes!(add_org_rule, list_org_rules))
        .routes(routes!(remove_org_rule))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RuleTarget {
    /// The recipient, whose API key this needs.
    #[serde(alias = "target_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    target_beam_id: BeamId,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "its parts are read apart, so that a refusal can name the field")]
struct AgentRuleRequest {
    #[serde(flatten)]
    target: RuleTarget,
    #[serde(flatten)]
    terms: RuleRequest,
}

#[derive(Serialize, ToSchema)]
struct RuleList {
    rules: Vec<RuleView>,
}

/// Add a rule on who may write to an agent
///
/// A matching deny wins. If any allow rule covers an intent, its sender must match one and reach
/// its `minTrust`. Adding a rule that exists returns it.
#[utoipa::path(post, path = "/acl", tag = "Access", security(("apiKey" = [])), request_body = AgentRuleRequest, responses((status = 201, body = RuleView)))]
async fn add_rule(
    broker: Service<Broker>,
    caller: Caller,
    body: RawBody,
) -> Result<(StatusCode, Json<RuleView>)> {
    let json = body.json(ErrorCode::InvalidRequest)?;
    let RuleTarget { target_beam_id } = from_json(&json)?;
    let terms = terms_of(from_json(&json)?)?;
    let rule = broker.access().add_rule(&caller, Holder::Agent(target_beam_id), terms).await?;
    Ok((StatusCode::CREATED, Json(rule)))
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
    Ok(Json(RuleList { rules: broker.access().list_rules(&caller, &Holder::Agent(agent)).await? }))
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
    let own = Holder::Agent(caller.id().clone());
    broker.access().remove_rule(&caller, &own, rule).await.map(|()| StatusCode::NO_CONTENT)
}

/// Add a rule for every member of an org
///
/// An intent must pass both the org's rules and its recipient's own. Adding a rule that exists
/// returns it.
#[utoipa::path(post, path = "/orgs/{name}/rules", tag = "Orgs", security(("apiKey" = [])), request_body = RuleRequest, responses((status = 201, body = RuleView)))]
async fn add_org_rule(
    broker: Service<Broker>,
    caller: Caller,
    Path(org): Path<OrgName>,
    body: RawBody,
) -> Result<(StatusCode, Json<RuleView>)> {
    let json = body.json(ErrorCode::InvalidRequest)?;
    // Ignored, it would turn a rule that was meant for one member into one for all.
    if ["targetBeamId", "target_beam_id"]
        .iter()
        .any(|name| json.get(name).is_some_and(|it| !it.is_null()))
    {
        return Err(Refusal::invalid(
            "targetBeamId: an org's rule holds for every member; leave it out",
        ));
    }
    let rule =
        broker.access().add_rule(&caller, Holder::Org(org), terms_of(from_json(&json)?)?).await?;
    Ok((StatusCode::CREATED, Json(rule)))
}

/// List an org's rules
#[utoipa::path(get, path = "/orgs/{name}/rules", tag = "Orgs", security(("apiKey" = [])), responses((status = 200, body = RuleList)))]
async fn list_org_rules(
    broker: Service<Broker>,
    caller: Caller,
    Path(org): Path<OrgName>,
) -> Result<Json<RuleList>> {
    Ok(Json(RuleList { rules: broker.access().list_rules(&caller, &Holder::Org(org)).await? }))
}

/// Remove a rule of an org
#[utoipa::path(delete, path = "/orgs/{name}/rules/{ruleId}", tag = "Orgs", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_org_rule(
    broker: Service<Broker>,
    caller: Caller,
    Path((org, rule)): Path<(OrgName, Uuid)>,
) -> Result<StatusCode> {
    broker
        .access()
        .remove_rule(&caller, &Holder::Org(org), rule)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

fn terms_of(request: RuleRequest) -> Result<RuleSpec> {
    request.try_into().map_err(Refusal::invalid)
}
