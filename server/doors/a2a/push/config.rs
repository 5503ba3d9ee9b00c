//! A push notification config: where to post, and with which secrets.

use axum::http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use uuid::Uuid;

use crate::{
    doors::a2a::task::TaskId,
    platform::{
        error::{Refusal, Result},
        text::{Text, WebUrl},
    },
};

/// The specification names no header for the token. This is the official servers' choice.
const TOKEN_HEADER: HeaderName = HeaderName::from_static("x-a2a-notification-token");
/// What a row and its index entries take beside its texts.
const ROW_BYTES: usize = 512;

pub type ConfigName = Text<128>;
type Secret = Text<4096>;

/// A config as a caller sends it.
#[derive(Deserialize)]
pub struct NewConfig {
    id: Option<ConfigName>,
    url: WebUrl,
    token: Option<Secret>,
    authentication: Option<Authentication>,
}

#[derive(Deserialize)]
struct Authentication {
    scheme: Text<64>,
    credentials: Option<Secret>,
}

/// Not `Debug`: all but its name may be secret.
#[derive(sqlx::FromRow)]
pub struct PushConfig {
    /// The `id` of A2A.
    pub name: String,
    pub url: String,
    pub token: Option<String>,
    pub scheme: Option<String>,
    pub credentials: Option<String>,
}

impl NewConfig {
    pub fn url(&self) -> &Url {
        &self.url.url
    }

    pub fn check(self) -> Result<PushConfig> {
        let (scheme, credentials) =
            self.authentication.map(|it| (it.scheme, it.credentials)).unzip();
        let name = self.id.map(Text::into_string).filter(|name| !name.is_empty());
        let config = PushConfig {
            name: name.unwrap_or_else(|| Uuid::new_v4().to_string()),
            url: self.url.text,
            token: header_text("token", self.token)?,
            scheme: header_text("authentication.scheme", scheme)?,
            credentials: header_text("authentication.credentials", credentials.flatten())?,
        };
        let is_word = |scheme: &String| HeaderName::try_from(scheme).is_ok();
        if config.credentials.is_some() && !config.scheme.as_ref().is_some_and(is_word) {
            return Err(Refusal::invalid("authentication.scheme must be one word, such as Bearer"));
        }
        Ok(config)
    }
}

/// `None` for an empty text, which Protobuf does not tell from none.
fn header_text<const MAX: usize>(field: &str, text: Option<Text<MAX>>) -> Result<Option<String>> {
    let text = text.as_ref().map_or("", |text| text.as_str().trim());
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        let cure = format!("{field} is sent in a header, so it must be printable ASCII");
        return Err(Refusal::invalid(cure));
    }
    Ok(Some(text.to_owned()).filter(|text| !text.is_empty()))
}

impl PushConfig {
    /// What its caller is charged for it.
    pub fn bytes(&self) -> usize {
        let optional = [&self.token, &self.scheme, &self.credentials].into_iter().flatten();
        ROW_BYTES + optional.chain([&self.name, &self.url]).map(String::len).sum::<usize>()
    }

    /// The config in a reply. The credentials are never shown again.
    pub fn view(&self, task: &TaskId) -> Value {
        let mut view = json!({ "id": self.name, "taskId": task, "url": self.url });
        if let Some(token) = &self.token {
            view["token"] = json!(token);
        }
        if let Some(scheme) = &self.scheme {
            view["authentication"] = json!({ "scheme": scheme });
        }
        view
    }

    pub fn headers(&self) -> Result<HeaderMap> {
        let media_type = HeaderValue::from_static("application/a2a+json");
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, media_type)]);
        let authorization = self.scheme.as_ref().zip(self.credentials.as_ref());
        let authorization = authorization.map(|(scheme, secret)| format!("{scheme} {secret}"));
        for (name, secret) in [(TOKEN_HEADER, &self.token), (AUTHORIZATION, &authorization)] {
            if let Some(secret) = secret {
                headers.insert(name, secret.parse().map_err(Refusal::internal)?);
            }
        }
        Ok(headers)
    }
}
