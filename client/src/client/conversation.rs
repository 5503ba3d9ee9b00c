//! Talking in plain language, as the published clients do.

use beam_protocol::{BeamId, IntentDraft, Nonce};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Client;
use crate::{Error, LocalAgent, Result, SendOptions};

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

impl Message {
    fn draft_for(&self, to: &BeamId) -> Result<IntentDraft> {
        if !(1..=MAX_MESSAGE_CHARS).contains(&self.text.chars().count()) {
            return Err(Error::Invalid(format!(
                "a message has 1 to {MAX_MESSAGE_CHARS} characters"
            )));
        }
        Client::draft(to, CONVERSATION, self)
    }

    /// `answer`, in this message's thread unless it names its own.
    fn followed_by(self, answer: Self) -> Self {
        Self { thread_id: answer.thread_id.or(self.thread_id), ..answer }
    }
}

impl Client {
    /// Says something to an agent and returns its answer.
    pub async fn talk(&self, to: &BeamId, message: impl Into<Message>) -> Result<Message> {
        let message = message.into();
        let answer = self.send_draft(&message.draft_for(to)?).await?.payload()?;
        Ok(message.followed_by(answer))
    }

    /// Begins a conversation of several turns.
    pub fn thread(&self, with: &BeamId) -> Thread {
        Thread::new(Speaker::Live(self.clone()), with)
    }
}

/// A conversation whose messages all carry one ID.
#[derive(Debug, Clone)]
pub struct Thread {
    speaker: Speaker,
    with: BeamId,
    id: String,
    sealed: Option<bool>,
}

#[derive(Debug, Clone)]
enum Speaker {
    Live(Client),
    ByMail(LocalAgent),
}

impl Thread {
    fn new(speaker: Speaker, with: &BeamId) -> Self {
        Self { speaker, with: with.clone(), id: Nonce::random().to_string(), sealed: None }
    }

    pub(crate) fn by_mail(agent: &LocalAgent, with: &BeamId) -> Self {
        Self::new(Speaker::ByMail(agent.clone()), with)
    }

    /// Whether its turns are sealed, as [`SendOptions::sealed`] says for one call.
    #[must_use]
    pub fn sealed(self, sealed: impl Into<Option<bool>>) -> Self {
        Self { sealed: sealed.into(), ..self }
    }

    /// The ID that the other agent sees as [`Message::thread_id`].
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Takes a turn and returns the other agent's.
    pub async fn say(&self, message: impl Into<Message>) -> Result<Message> {
        let message = Message { thread_id: Some(self.id.clone()), ..message.into() };
        let draft = message.draft_for(&self.with)?;
        match &self.speaker {
            Speaker::Live(client) => {
                let route =
                    client.sealer_for(&self.with).await?.route(&self.with, self.sealed).await?;
                let intent = client.prepare_for(&draft, &route).await?;
                Ok(message.followed_by(client.send_prepared(&intent, None).await?.payload()?))
            }
            Speaker::ByMail(agent) => {
                let reply = agent.call_draft(draft, SendOptions::new().sealed(self.sealed)).await?;
                let text = reply.text().await?;
                Ok(message.followed_by(Message { text, ..reply.payload()? }))
            }
        }
    }
}
