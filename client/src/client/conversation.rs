//! Talking in plain language, as the published clients do.

use beam_protocol::{BeamId, Nonce};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Client;
use crate::{Error, Result};

pub(crate) const CONVERSATION: &str = "conversation.message";

/// The limit that the published clients keep to.
const MAX_MESSAGE_CHARS: usize = 32_768;

/// One turn of a conversation. A string converts into one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Message {
    /// What is said.
    #[serde(rename = "message", default)]
    pub text: String,
    /// Data that goes with a question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Value>,
    /// Data that goes with an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured: Option<Value>,
    /// The language, such as `de`. English unless set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// The conversation that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<String>,
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Client {
    /// Says something to an agent and returns its answer.
    pub async fn talk(&self, to: &BeamId, message: impl Into<Message>) -> Result<Message> {
        let message = message.into();
        if !(1..=MAX_MESSAGE_CHARS).contains(&message.text.chars().count()) {
            return Err(Error::Invalid(format!(
                "a message has 1 to {MAX_MESSAGE_CHARS} characters"
            )));
        }
        let answer: Message = self.send(to, CONVERSATION, &message).await?.payload()?;
        Ok(Message { thread_id: answer.thread_id.or(message.thread_id), ..answer })
    }

    /// Begins a conversation of several turns.
    pub fn thread(&self, with: &BeamId) -> Thread {
        Thread { client: self.clone(), with: with.clone(), id: Nonce::random().to_string() }
    }
}

/// A conversation whose messages all carry one ID.
#[derive(Debug, Clone)]
pub struct Thread {
    client: Client,
    with: BeamId,
    id: String,
}

impl Thread {
    /// The ID that the other agent sees as [`Message::thread_id`].
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Takes a turn and returns the other agent's.
    pub async fn say(&self, message: impl Into<Message>) -> Result<Message> {
        let message = Message { thread_id: Some(self.id.clone()), ..message.into() };
        self.client.talk(&self.with, message).await
    }
}
