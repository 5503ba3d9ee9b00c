//! The JSON-RPC envelope around each call.

use axum::{
    Json,
    http::{HeaderMap, StatusCode, Uri, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use beam_protocol::{AgentName, MAX_MESSAGE_BYTES};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    PROTOCOL_VERSION,
    endpoint::{Endpoint, Reply},
    error::{Error, Kind},
    push::PushNotifications,
};
use crate::{
    delivery::{Broker, Named},
    directory::{agents::Agents, auth::Caller},
    platform::{
        error::{Because, ErrorCode, Refusal, Result},
        http::{BaseUrl, Path, RawBody, Service, from_json, traceparent},
        text::present,
    },
};

const VERSION_PARAMETER: &str = "A2A-Version";
/// A request is parsed whole, files included, so this must fit in an agent's share of memory.
const MAX_BODY_BYTES: usize = 8 << 20;
/// The ID is kept for as long as a call waits, and is repeated in each event of a stream.
const MAX_ID_BYTES: usize = 1024;

type Body = RawBody<MAX_BODY_BYTES>;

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
    fn read(headers: &HeaderMap, body: Result<Body>) -> Result<Self, Error> {
        let body = body.map_err(|why| match why.code {
            ErrorCode::TooLarge => why.code.because(format!(
                "{why}: upload a large file with POST /files, and send a part with its `url`"
            )),
            _ => why,
        })?;
        let json = body.json(ErrorCode::InvalidRequest).map_err(|why| not_json(headers, why))?;
        let call: Self = from_json(&json).map_err(|why| Kind::InvalidRequest.because(why))?;
        if body.text().len() - call.file_bytes() > MAX_MESSAGE_BYTES {
            let cause = format!(
                "a request may have {MAX_MESSAGE_BYTES} bytes beside its files: send long text \
                 as a file"
            );
            return Err(ErrorCode::TooLarge.because(cause).into());
        }
        match &call.id {
            _ if call.jsonrpc != "2.0" => {
                Err(Kind::InvalidRequest.because(r#"`jsonrpc` must be "2.0""#))
            }
            Some(Value::String(id)) if id.len() > MAX_ID_BYTES => {
                Err(Kind::InvalidRequest
                    .because(format_args!("`id` may have {MAX_ID_BYTES} bytes")))
            }
            None | Some(Value::Null | Value::Number(_) | Value::String(_)) => Ok(call),
            Some(_) => Err(Kind::InvalidRequest.because("`id` must be a string or a number")),
        }
    }

    fn file_bytes(&self) -> usize {
        let parts = self.params["message"]["parts"].as_array().into_iter().flatten();
        parts.filter_map(|part| part["raw"].as_str()).map(str::len).sum()
    }
}

/// Takes what its extractors refuse too, so as to say it in JSON-RPC and under the call's ID.
pub async fn serve(
    agents: Service<Agents>,
    Service(broker): Service<Broker>,
    Service(push): Service<PushNotifications>,
    agent: Result<Path<AgentName>>,
    caller: Result<Caller>,
    (uri, headers, base): (Uri, HeaderMap, Result<BaseUrl>),
    body: Result<Body>,
) -> Response {
    let RpcRequest { id, method, params, .. } = match RpcRequest::read(&headers, body) {
        Ok(call) => call,
        Err(error) => return error.reply_to(&Value::Null),
    };
    let outcome = async {
        let (caller, Path(agent), base) = (caller?, agent?, base?);
        check_version(&uri, &headers)?;
        let agent = match broker.federation().resolve(&agent).await? {
            Named::Local(id) => agents.account(&id).await.map(|_| id)?,
            remote => remote.into_id(),
        };
        let params = match params {
            Value::Null => json!({}),
            Value::Object(_) => params,
            _ => return Err(Kind::InvalidParams.because("`params` must be an object")),
        };
        Endpoint { broker, push, base, caller, agent, traceparent: traceparent(&headers) }
            .call(&method, params)
            .await
    };
    match (outcome.await, id) {
        (Ok(Reply::Result(result)), Some(id)) => {
            Json(json!({ "jsonrpc": "2.0", "id": id, "result": result })).into_response()
        }
        (Ok(Reply::Stream(stream)), Some(id)) => stream.reply_to(id),
        (Ok(_), None) => StatusCode::NO_CONTENT.into_response(),
        (Err(error), id) => error.reply_to(&id.unwrap_or_default()),
    }
}

/// JSON is taken under any content type, which matters only in saying why a body is not JSON.
fn not_json(headers: &HeaderMap, why: Refusal) -> Error {
    let declared = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    match declared.filter(|declared| !declared.to_ascii_lowercase().contains("json")) {
        Some(other) => Kind::ContentTypeNotSupported
            .because(format_args!("the body must be JSON, and not {other}: {why}")),
        None => Kind::JsonParse.because(why),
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
