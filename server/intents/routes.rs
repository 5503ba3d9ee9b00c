//! The routes that send, receive and follow intents.

use std::time::Duration;

use axum::{Json, http::StatusCode};
use beam_protocol::{Nonce, PayloadName};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Direction, IntentList, IntentStatus, Intents,
    schemas::{Inbox, IntentFrame, ResultFrame},
};
use crate::{
    auth::{Auth, Caller, Owner},
    mailbox::{InboxRequest, MailList, Receipt},
    platform::{
        error::{Code, Result},
        http::{JsonText, Limit, Page, PageQuery, Path, Provides, Query, RawBody, Service},
        schemas,
    },
};

pub fn routes<S: Provides<Intents> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(send_intent))
        .routes(routes!(queue_intent))
        .routes(routes!(intent_status, discard_mail))
        .routes(routes!(answer_intent))
        .routes(routes!(fetch_inbox))
        .routes(routes!(list_mail))
        .routes(routes!(list_intents))
}

/// Send an intent and wait for its result
///
/// At most once. The status is 200 whether the result's `success` is true or false. The same
/// frame again gets the stored outcome.
#[utoipa::path(post, path = "/intents/send", tag = "Intents", security((), ("apiKey" = [])), request_body = IntentFrame, responses((status = 200, body = ResultFrame)))]
async fn send_intent(
    intents: Service<Intents>,
    caller: Option<Caller>,
    body: RawBody,
) -> Result<JsonText> {
    let result =
        intents.send(&body.json(Code::InvalidIntent)?, caller.as_ref().map(Caller::id)).await?;
    Ok(JsonText(result.to_string()))
}

/// Queue an intent as mail
///
/// At least once. The reply comes after the commit, and the same frame again is stored once.
#[utoipa::path(post, path = "/intents", tag = "Intents", security((), ("apiKey" = [])), request_body = IntentFrame, responses((status = 202, body = Receipt)))]
async fn queue_intent(
    intents: Service<Intents>,
    caller: Option<Caller>,
    body: RawBody,
) -> Result<(StatusCode, Json<Receipt>)> {
    let receipt =
        intents.queue(&body.json(Code::InvalidIntent)?, caller.as_ref().map(Caller::id)).await?;
    Ok((StatusCode::ACCEPTED, Json(receipt)))
}

/// How long a request may be held open.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub struct Wait(pub Duration);

impl TryFrom<f64> for Wait {
    type Error = &'static str;

    /// Cut to less than the minute after which proxies give up.
    fn try_from(seconds: f64) -> Result<Self, &'static str> {
        let wait = (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(55.0).abs()));
        wait.map(Self).ok_or("expected a number of seconds from 0 up")
    }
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

/// Follow an intent
///
/// For its sender and its recipient. Others get 404.
#[utoipa::path(get, path = "/intents/{nonce}", tag = "Intents", security(("apiKey" = [])), params(StatusQuery), responses((status = 200, body = IntentStatus)))]
async fn intent_status(
    intents: Service<Intents>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
    Query(query): Query<StatusQuery>,
) -> Result<Json<IntentStatus>> {
    intents.status(&caller, &nonce, query.wait.0).await.map(Json)
}

/// Discard mail unanswered
#[utoipa::path(delete, path = "/intents/{nonce}", tag = "Intents", security(("apiKey" = [])), responses((status = 204)))]
async fn discard_mail(
    intents: Service<Intents>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
) -> Result<StatusCode> {
    intents.discard(&caller, &nonce).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct Answered {
    #[schema(value_type = String)]
    nonce: Nonce,
    /// Always `answered`.
    status: &'static str,
}

/// Answer an intent
#[utoipa::path(post, path = "/intents/{nonce}/result", tag = "Intents", security(("apiKey" = [])), request_body = ResultFrame, responses((status = 200, body = Answered)))]
async fn answer_intent(
    intents: Service<Intents>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
    body: RawBody,
) -> Result<Json<Answered>> {
    intents.answer(&caller, &nonce, &body.json(Code::InvalidResult)?).await?;
    Ok(Json(Answered { nonce, status: "answered" }))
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
#[utoipa::path(get, path = "/agents/{id}/inbox", tag = "Intents", security(("apiKey" = [])), params(InboxQuery), responses((status = 200, body = Inbox)))]
async fn fetch_inbox(
    intents: Service<Intents>,
    owner: Owner,
    Query(query): Query<InboxQuery>,
) -> Result<JsonText> {
    let request = InboxRequest { wait: query.wait.0, limit: query.limit.get(), form: query.form };
    let messages = intents.mailbox.fetch(&owner, request).await?;
    Ok(JsonText(format!(r#"{{"intents":[{}]}}"#, messages.join(","))))
}

/// Look at the waiting mail, the newest first
///
/// Unlike fetching the inbox, this delivers nothing and hides nothing from the running agent.
#[utoipa::path(get, path = "/agents/{id}/mail", tag = "Intents", security(("apiKey" = [])), params(PageQuery), responses((status = 200, body = MailList)))]
async fn list_mail(
    intents: Service<Intents>,
    owner: Owner,
    Query(query): Query<PageQuery>,
) -> Result<Json<MailList>> {
    intents.mailbox.list(&owner, query.into()).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ListQuery {
    /// Both unless given.
    #[param(inline)]
    direction: Option<Direction>,
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,18}$")]
    cursor: Option<i64>,
}

/// List the intents that an agent sent and received
#[utoipa::path(get, path = "/agents/{id}/intents", tag = "Intents", security(("apiKey" = [])), params(ListQuery), responses((status = 200, body = IntentList)))]
async fn list_intents(
    intents: Service<Intents>,
    owner: Owner,
    Query(query): Query<ListQuery>,
) -> Result<Json<IntentList>> {
    intents.list(&owner, query.direction, Page::new(query.limit, query.cursor)).await.map(Json)
}
