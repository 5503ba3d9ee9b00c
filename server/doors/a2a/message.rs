//! Messages, to and from the payloads of `conversation.message`.

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::error::{Error, Kind};
use crate::platform::text::present;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    #[serde(rename = "ROLE_USER")]
    User,
    #[serde(rename = "ROLE_AGENT")]
    Agent,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserMessage {
    #[serde(alias = "message_id")]
    message_id: String,
    role: Role,
    parts: Vec<UserPart>,
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    #[serde(alias = "task_id")]
    task_id: Option<String>,
}

#[derive(Deserialize)]
struct UserPart {
    text: Option<String>,
    #[serde(default, deserialize_with = "present")]
    data: Option<Value>,
    raw: Option<IgnoredAny>,
    url: Option<IgnoredAny>,
}

impl UserMessage {
    pub fn context_id(&self) -> Option<&str> {
        unless_empty(&self.context_id)
    }

    pub fn task_id(&self) -> Option<&str> {
        unless_empty(&self.task_id)
    }

    /// The texts become the lines of `message`, and the data becomes `context`.
    pub fn into_payload(self, thread: &str) -> Result<Value, Error> {
        let invalid = |cause| Err(Kind::InvalidParams.because(cause));
        if self.message_id.is_empty() {
            return invalid("message.messageId must not be empty");
        } else if self.role != Role::User {
            return invalid("message.role must be ROLE_USER");
        } else if self.parts.is_empty() {
            return invalid("message.parts must have at least one part");
        }
        let (mut lines, mut data) = (Vec::new(), Vec::new());
        for part in self.parts {
            if part.raw.or(part.url).is_some() {
                return Err(Kind::ContentTypeNotSupported
                    .because("this agent takes no files: send `text` and `data` parts"));
            }
            match (part.text, part.data) {
                (Some(text), None) => lines.push(text),
                (None, Some(value)) => data.push(value),
                _ => return invalid("each of message.parts must have either `text` or `data`"),
            }
        }
        let mut payload = json!({ "message": lines.join("\n"), "threadId": thread });
        match data.as_slice() {
            [] => {}
            [only] => payload["context"] = json!(only),
            several => payload["context"] = json!({ "parts": several }),
        }
        Ok(payload)
    }
}

/// Protobuf does not tell an empty string from none.
pub fn unless_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentMessage {
    pub message_id: String,
    pub context_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    pub role: Role,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Text(String),
    Data(Value),
}

impl Part {
    /// A turn of a conversation gives its `message` and its `structured` data. Any other payload
    /// is data as a whole.
    pub fn all_of(mut payload: Value) -> Vec<Self> {
        let Some(text) = payload["message"].as_str() else {
            return vec![Self::Data(if payload.is_null() { json!({}) } else { payload })];
        };
        let text = Self::Text(text.to_owned());
        let data = payload.get_mut("structured").map(Value::take).filter(|data| !data.is_null());
        [text].into_iter().chain(data.map(Self::Data)).collect()
    }
}
