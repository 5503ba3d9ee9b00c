//! Messages that are signed ahead of time, and the agent that answers with them.

use std::{collections::HashMap, convert::Infallible};

use anyhow::{Context, Result, bail};
use beam_protocol::{AgentName, IntentDraft, Parties, ResultDraft, socket::ClientMessage};
use futures_util::{FutureExt, Sink, SinkExt, Stream, StreamExt};
use serde::Deserialize;
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};

use super::target::{Agent, PATIENCE, Socket};

/// The one name that Beam's Node.js directory's catalogue lets anyone send to anyone.
pub const INTENT_NAME: &str = "conversation.message";

pub const BUSY_READ_BUFFER: usize = 16 * 1024;

pub struct Exchange {
    pub nonce: String,
    pub intent: Message,
    pub result: Message,
}

impl Exchange {
    /// Both payloads have `bytes` bytes.
    pub fn sign(sender: &Agent, recipient: &Agent, bytes: usize, queue: bool) -> Result<Self> {
        let payload = format!(
            r#"{{"message":"{}"}}"#,
            "x".repeat(bytes.saturating_sub(r#"{"message":""}"#.len()))
        );
        let mut draft = IntentDraft::new(recipient.identity.id().clone(), INTENT_NAME, &payload);
        if let (Some(from), Some(to)) = (sender.address.clone(), recipient.address.clone())
            && from.domain() != to.domain()
        {
            draft.to = to.stand_in();
            draft.parties =
                Some(Parties { from: AgentName::Address(from), to: AgentName::Address(to) });
        }
        let intent = draft.sign(&sender.identity)?;
        let result = ResultDraft::success(draft.nonce.clone(), payload)
            .sign(recipient.identity.secret_key())?;
        Ok(Self {
            nonce: draft.nonce.to_string(),
            intent: ClientMessage::Intent { frame: intent.as_str(), queue }.to_json().into(),
            result: ClientMessage::Result { frame: result.as_str() }.to_json().into(),
        })
    }
}

/// The little that the generator needs to know about a message. It also measures other
/// directories, and must cost less than they do, so it does not read a whole `ServerMessage`.
#[derive(Deserialize)]
pub struct Heard<'a> {
    pub r#type: &'a str,
    pub proven: Option<bool>,
    nonce: Option<&'a str>,
    #[serde(borrow)]
    frame: Option<HeardFrame<'a>>,
    #[serde(rename = "errorCode")]
    pub error_code: Option<&'a str>,
}

#[derive(Deserialize)]
struct HeardFrame<'a> {
    nonce: &'a str,
    success: Option<bool>,
}

impl<'a> Heard<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        serde_json::from_str(text).context("the directory sent a message of an unknown shape")
    }

    pub fn nonce(&self) -> &'a str {
        self.frame.as_ref().map(|frame| frame.nonce).or(self.nonce).unwrap_or_default()
    }

    pub fn is_success(&self) -> bool {
        self.frame.as_ref().is_some_and(|frame| frame.success == Some(true))
    }
}

pub async fn next_text(
    socket: &mut (impl Stream<Item = Result<Message, Error>> + Unpin),
) -> Result<Utf8Bytes> {
    let next = async {
        loop {
            match socket.next().await.transpose()? {
                Some(Message::Text(text)) => return Ok(text),
                Some(Message::Close(_)) | None => bail!("the directory closed a socket"),
                Some(_) => {}
            }
        }
    };
    tokio::time::timeout(PATIENCE, next).await.context("the directory has fallen silent")?
}

/// Flushes only when nothing more has arrived, as a busy client would.
pub async fn next_text_or_flush<S>(socket: &mut S) -> Result<Utf8Bytes>
where
    S: Stream<Item = Result<Message, Error>> + Sink<Message, Error = Error> + Unpin,
{
    if let Some(text) = next_text(socket).now_or_never() {
        return text;
    }
    socket.flush().await?;
    next_text(socket).await
}

/// Answers each intent with the result for its nonce. It ends only with an error.
pub async fn respond(mut socket: Socket, results: HashMap<String, Message>) -> Result<Infallible> {
    answer_all(&mut socket, results).await?;
    loop {
        next_text(&mut socket).await?;
    }
}

/// Returns once every one of `results` has been asked for, and sent.
pub async fn answer_all(socket: &mut Socket, mut results: HashMap<String, Message>) -> Result<()> {
    while !results.is_empty() {
        let text = next_text_or_flush(socket).await?;
        let heard = Heard::read(&text)?;
        if let Some(result) =
            (heard.r#type == "intent").then(|| results.remove(heard.nonce())).flatten()
        {
            socket.feed(result).await?;
        }
    }
    Ok(socket.flush().await?)
}
