//! The JSON-RPC envelope around each call.

use axum::{
    Json,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use beam_protocol::BeamId;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    PROTOCOL_VERSION,
    error::{Error, Kind},
    methods::Endpoint,
};
use crate::{
    delivery::Broker,
    directory::{agents::Agents, auth::Caller},
    platform::{
        error::{ErrorCode, Result},
        http::{Path, RawBody, Service, from_json},
        text::present,
    },
};

const VERSION_PARAMETER: &str = "A2A-Version";

#[derive(Deserialize)]
struct RpcRequest {
    jsonrpc: String,
    /// Left out of a notification, which gets no result.
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: String,
    #[serde(default)]
    params: Value,
}

impl RpcRequest {
    fn read(body: Result<RawBody>) -> Result<Self, Error> {
        let body = body?;
        let json =
            body.json(ErrorCode::InvalidRequest).map_err(|why| Kind::JsonParse.because(why))?;
        let call: Self = from_json(&json).map_err(|why| Kind::InvalidRequest.because(why))?;
        match &call.id {
            _ if call.jsonrpc != "2.0" => {
                Err(Kind::InvalidRequest.because(r#"`jsonrpc` must be "2.0""#))
            }
            None | Some(Value::Null | Value::Number(_) | Value::String(_)) => Ok(call),
            Some(_) => Err(Kind::InvalidRequest.because("`id` must be a string or a number")),
        }
    }
}

/// Takes what its extractors refuse too, so as to say it in JSON-RPC and under the call's ID.
pub async fn serve(
    agents: Service<Agents>,
    Service(broker): Service<Broker>,
    agent: Result<Path<BeamId>>,
    caller: Result<Caller>,
    (uri, headers): (Uri, HeaderMap),
    body: Result<RawBody>,
) -> Response {
    let RpcRequest { id, method, params, .. } = match RpcRequest::read(body) {
        Ok(call) => call,
        Err(error) => return error.reply_to(&Value::Null),
    };
    let outcome = async {
        let (caller, Path(agent)) = (caller?, agent?);
        check_version(&uri, &headers)?;
        agents.account(&agent).await?;
        let params = match params {
            Value::Null => Map::new(),
            Value::Object(params) => params,
            _ => return Err(Kind::InvalidParams.because("`params` must be an object")),
        };
        Endpoint { broker, caller, agent }.call(&method, params).await
    };
    match (outcome.await, id) {
        (Ok(result), Some(id)) => {
            Json(json!({ "jsonrpc": "2.0", "id": id, "result": result })).into_response()
        }
        (Ok(_), None) => StatusCode::NO_CONTENT.into_response(),
        (Err(error), id) => error.reply_to(&id.unwrap_or_default()),
    }
}

/// The specification takes no version to mean 0.3, and a patch number to mean nothing.
fn check_version(uri: &Uri, headers: &HeaderMap) -> Result<(), Error> {
    let in_header = headers.get(VERSION_PARAMETER).map(|it| String::from_utf8_lossy(it.as_bytes()));
    let in_query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .find_map(|(name, value)| name.eq_ignore_ascii_case(VERSION_PARAMETER).then_some(value));
    let asked = in_header.or(in_query).unwrap_or_default();
    if asked.split('.').take(2).eq(PROTOCOL_VERSION.split('.')) {
        return Ok(());
    }
    Err(Kind::VersionNotSupported.because(format_args!(
        "only A2A {PROTOCOL_VERSION} is spoken here: send the header \
         {VERSION_PARAMETER}: {PROTOCOL_VERSION}"
    )))
}
