//! Messages, to and from the payloads of `conversation.message`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    attachment::{Attachment, Source},
    error::{Error, Kind},
    part::Part,
};
use crate::platform::text::present;

const MAX_FILES: usize = 32;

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
#[serde(rename_all = "camelCase")]
struct UserPart {
    text: Option<String>,
    #[serde(default, deserialize_with = "present")]
    data: Option<Value>,
    raw: Option<String>,
    url: Option<String>,
    filename: Option<String>,
    #[serde(alias = "media_type")]
    media_type: Option<String>,
    metadata: Option<Map<String, Value>>,
}

/// What a message becomes. The payload is whole once the attachments are listed in it.
pub struct Content {
    pub payload: Value,
    pub attachments: Vec<Attachment>,
}

impl UserMessage {
    pub fn context_id(&self) -> Option<&str> {
        unless_empty(&self.context_id)
    }

    pub fn task_id(&self) -> Option<&str> {
        unless_empty(&self.task_id)
    }

    /// The texts become the lines of `message`, and the data becomes `context`.
    pub fn into_content(self, thread: &str) -> Result<Content, Error> {
        let invalid = |cause| Err(Kind::InvalidParams.because(cause));
        if self.message_id.is_empty() {
            return invalid("message.messageId must not be empty");
        } else if self.role != Role::User {
            return invalid("message.role must be ROLE_USER");
        } else if self.parts.is_empty() {
            return invalid("message.parts must have at least one part");
        }
        let (mut lines, mut data, mut attachments) = (Vec::new(), Vec::new(), Vec::new());
        for part in self.parts {
            let [name, media_type] =
                [part.filename, part.media_type].map(|it| it.filter(|text| !text.is_empty()));
            let attach = |source| attachments.push(Attachment { source, name, media_type });
            match (part.text, part.data, part.raw, part.url) {
                (Some(text), None, None, None) => lines.push(text),
                (None, Some(value), None, None) => data.push(value),
                (None, None, Some(raw), None) => attach(Source::from_base64(raw)?),
                (None, None, None, Some(url)) if !url.trim().is_empty() => {
                    let metadata = part.metadata.unwrap_or_default();
                    attach(Source::Url { url: url.trim().to_owned(), metadata });
                }
                _ => {
                    return invalid(
                        "each of message.parts must have one of `text`, `data`, `raw` and `url`",
                    );
                }
            }
        }
        if attachments.len() > MAX_FILES {
            let cause = format!("message.parts may have {MAX_FILES} files: send an archive");
            return Err(Kind::InvalidParams.because(cause));
        }
        let mut payload = json!({ "message": lines.join("\n"), "threadId": thread });
        match data.as_slice() {
            [] => {}
            [only] => payload["context"] = json!(only),
            several => payload["context"] = json!({ "parts": several }),
        }
        Ok(Content { payload, attachments })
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
