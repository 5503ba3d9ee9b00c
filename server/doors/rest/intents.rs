//! The routes that send, receive and look up intents.

use axum::{
    Json,
    extract::{FromRequest, Request},
    http::{HeaderMap, StatusCode},
};
use beam_protocol::{
    Nonce, PayloadName,
    api::{IntentStatus, Queued},
    socket::IntentOptions,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::frames::{FetchedIntents, IntentFrame, ResultFrame};
use crate::{
    delivery::{Admitted, Broker, InboxRequest, IntentList, LogFilter, MailList, Reader, Via},
    directory::auth::{Auth, Caller, Owner},
    platform::{
        call,
        error::{ErrorCode, Result},
        http::{
            CALL_BYTES, JsonText, Limit, PageQuery, Path, Provides, Query, RawBody, Service, Wait,
            traceparent,
        },
        schemas,
        text::Seconds,
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(send_intent))
        .routes(routes!(queue_intent))
        .routes(routes!(intent_status, discard_mail))
        .routes(routes!(answer_intent))
        .routes(routes!(fetch_inbox))
        .routes(routes!(list_mail))
        .routes(routes!(list_intents))
}

/// Other parameters are ignored, as they were before there was any.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SendQuery {
    /// Seconds until the deadline. A live intent has `BEAM_INTENT_TIMEOUT` unless given, and at
    /// most `BEAM_MAX_INTENT_TIMEOUT`. Mail has at most `BEAM_MAIL_LIFETIME`, which is its default.
    #[param(value_type = Option<f64>, exclusive_minimum = 0)]
    timeout: Option<Seconds>,
}

/// For the OpenAPI document only.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "`traceparent` reads it, and ignores a malformed one")]
struct SendHeaders {
    /// W3C Trace Context. It goes beside the delivery, and into the log of calls.
    #[param(nullable = false)]
    traceparent: Option<String>,
}

impl SendQuery {
    async fn admit(
        &self,
        broker: &Broker,
        caller: Option<Caller>,
        headers: HeaderMap,
        body: RawBody,
    ) -> Result<Admitted> {
        let via = Via::Request(caller.as_ref().map(Caller::id));
        let admitted = broker.admit(&body.json(ErrorCode::InvalidIntent)?, via).await?;
        Ok(admitted.with_options(IntentOptions::new(
            self.timeout.map(|seconds| seconds.0),
            traceparent(&headers),
        )))
    }
}

/// Send an intent and wait for its result
///
/// At most once. The status is 200 whether the result's `success` is true or false. The same
/// frame again gets the stored outcome.
#[utoipa::path(post, path = "/intents/send", tag = "Intents", security((), ("apiKey" = [])), params(SendQuery, SendHeaders), request_body = IntentFrame, responses((status = 200, body = ResultFrame)))]
async fn send_intent(
    broker: Service<Broker>,
    caller: Option<Caller>,
    Query(query): Query<SendQuery>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<JsonText> {
    let admitted = query.admit(&broker, caller, headers, body).await?;
    // The wait may be long, and needs only the intent and a copy for another node.
    call::shrink_to(CALL_BYTES + 2 * admitted.intent.memory_size());
    Ok(JsonText(broker.deliver(admitted).await?.to_string()))
}

/// The promise that mail is stored.
#[derive(Serialize, ToSchema)]
struct Receipt {
    #[serde(flatten)]
    queued: Queued,
    /// Always `queued`.
    status: &'static str,
}

/// Queue an intent as mail
///
/// At least once. The reply comes after the commit, and the same frame again is stored once.
#[utoipa::path(post, path = "/intents", tag = "Intents", security((), ("apiKey" = [])), params(SendQuery, SendHeaders), request_body = IntentFrame, responses((status = 202, body = Receipt)))]
async fn queue_intent(
    broker: Service<Broker>,
    caller: Option<Caller>,
    Query(query): Query<SendQuery>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<(StatusCode, Json<Receipt>)> {
    let queued = broker.enqueue(query.admit(&broker, caller, headers, body).await?).await?;
    Ok((StatusCode::ACCEPTED, Json(Receipt { queued, status: "queued" })))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StatusQuery {
    /// Seconds to wait for the intent to end; above 55 is cut to 55.
    #[serde(default)]
    #[param(value_type = Option<f64>, minimum = 0)]
    wait: Wait,
}

/// Look up an intent
///
/// For its sender and its recipient. Others get 404.
#[utoipa::path(get, path = "/intents/{nonce}", tag = "Intents", security(("apiKey" = [])), params(StatusQuery), responses((status = 200, body = IntentStatus)))]
async fn intent_status(
    broker: Service<Broker>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
    Query(query): Query<StatusQuery>,
) -> Result<Json<IntentStatus>> {
    broker.status(&caller, &nonce, query.wait.0).await.map(Json)
}

/// Discard mail unanswered
#[utoipa::path(delete, path = "/intents/{nonce}", tag = "Intents", security(("apiKey" = [])), responses((status = 204)))]
async fn discard_mail(
    broker: Service<Broker>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
) -> Result<StatusCode> {
    broker.discard(&caller, &nonce).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
#[schema(as = Answered)]
struct AnswerReply {
    #[schema(value_type = String)]
    nonce: Nonce,
    /// Always `answered`.
    status: &'static str,
}

/// Answer an intent
#[utoipa::path(post, path = "/intents/{nonce}/result", tag = "Intents", security(("apiKey" = [])), request_body = ResultFrame, responses((status = 200, body = AnswerReply)))]
async fn answer_intent(
    broker: Service<Broker>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
    request: Request,
) -> Result<Json<AnswerReply>> {
    call::mark_finishing();
    let body: RawBody = RawBody::from_request(request, &()).await?;
    broker.answer(&caller, &nonce, &body.json(ErrorCode::InvalidResult)?).await?;
    Ok(Json(AnswerReply { nonce, status: "answered" }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct InboxQuery {
    /// Seconds to wait if there is nothing yet; above 55 is cut to 55.
    #[serde(default)]
    #[param(value_type = Option<f64>, minimum = 0)]
    wait: Wait,
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// What to call the payload: the published Python client reads only `params`.
    #[serde(default)]
    #[param(value_type = Option<String>, pattern = "^(payload|params)$")]
    form: PayloadName,
}

/// Fetch waiting intents
///
/// Fetched mail is hidden for 60 seconds. While a poll waits, and for 30 seconds after, the agent
/// takes live intents too.
#[utoipa::path(get, path = "/agents/{id}/inbox", tag = "Intents", security(("apiKey" = [])), params(InboxQuery), responses((status = 200, body = FetchedIntents)))]
async fn fetch_inbox(
    broker: Service<Broker>,
    owner: Owner,
    Query(query): Query<InboxQuery>,
) -> Result<JsonText> {
    let request = InboxRequest { wait: query.wait.0, limit: query.limit.get(), form: query.form };
    let messages = broker.fetch(&owner, request).await?;
    Ok(JsonText(format!(r#"{{"intents":[{}]}}"#, messages.join(","))))
}

/// Look at the waiting mail, the newest first
///
/// Unlike fetching the inbox, this delivers nothing and hides nothing from the running agent.
#[utoipa::path(get, path = "/agents/{id}/mail", tag = "Intents", security(("apiKey" = [])), params(PageQuery), responses((status = 200, body = MailList)))]
async fn list_mail(
    broker: Service<Broker>,
    owner: Owner,
    Query(query): Query<PageQuery>,
) -> Result<Json<MailList>> {
    broker.waiting_mail(&owner, query.into()).await.map(Json)
}

/// List the intents that an agent sent and received
///
/// The newest first, with those of its own that were refused. `refused=true` also shows those that
/// others sent to it.
#[utoipa::path(get, path = "/agents/{id}/intents", tag = "Intents", security(("apiKey" = [])), params(LogFilter), responses((status = 200, body = IntentList)))]
async fn list_intents(
    broker: Service<Broker>,
    owner: Owner,
    Query(filter): Query<LogFilter>,
) -> Result<Json<IntentList>> {
    broker.list(&Reader::Agent((&*owner.account).into()), filter).await.map(Json)
}
