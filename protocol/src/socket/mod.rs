//! The messages on a directory's WebSocket, one enum for each direction.
//!
//! Frames stay the text that was signed: a message borrows them, and never spells them anew.

use std::{borrow::Cow, time::Duration};

use chrono::{DateTime, Utc};
use serde_json::json;

use crate::{
    BeamId, Json, Nonce, TraceParent,
    api::{ProgressReceipt, Queued},
    json::Object,
};

/// What a sender may say beside a frame. No signature covers it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntentOptions {
    /// How long the directory waits for the answer.
    pub timeout: Option<Duration>,
    /// The trace that the intent is a part of.
    pub traceparent: Option<TraceParent>,
}

impl IntentOptions {
    /// Either may be left out.
    pub fn new(timeout: Option<Duration>, traceparent: Option<TraceParent>) -> Self {
        Self { timeout, traceparent }
    }
}

/// What an agent sends.
///
/// `Frame` is a parsed [`Json`] in a message that was read, and JSON text in one to be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientMessage<Frame> {
    /// An intent to deliver.
    Intent {
        /// The intent frame.
        frame: Frame,
        /// Store it as mail, and do not wait for its result.
        queue: bool,
    },
    /// An intent with a `timeout`, a `traceparent` or both.
    IntentWithOptions {
        /// The intent frame.
        frame: Frame,
        /// Store it as mail, and do not wait for its result.
        queue: bool,
        /// What goes beside the frame.
        options: IntentOptions,
    },
    /// A report on a task.
    Progress {
        /// The whole message, as [`ProgressReport::to_message`](crate::api::ProgressReport::to_message)
        /// makes it.
        message: Frame,
    },
    /// The answer to an intent.
    Result {
        /// The result frame.
        frame: Frame,
    },
    /// Asks for no further intents on this socket, which can still finish those that it has.
    Drain,
    /// Proves whose socket this is.
    Hello {
        /// The whole message: a signed body whose `type` is `connected`.
        signed: Frame,
    },
    /// Asks for a [`ServerMessage::Pong`], for clients that cannot send a WebSocket ping.
    Ping,
    /// A message of no type that this release knows.
    Unknown,
}

/// What a directory sends. `Frame` is as in [`ClientMessage`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum ServerMessage<'a, Frame> {
    /// The first message on a socket, and the answer to a hello.
    Connected {
        /// Whose socket it is.
        beam_id: BeamId,
        /// Whether it is handed intents. In JSON this is `proven`, although a directory with
        /// `--allow-unproven` may set it without proof.
        receives: bool,
        /// What a hello on this socket signs.
        challenge: Option<Cow<'a, str>>,
    },
    /// An intent for this agent.
    Intent {
        /// The whole message, which [`Delivery`](crate::Delivery) makes and
        /// [`ReceivedIntent`](crate::ReceivedIntent) checks.
        delivery: Frame,
    },
    /// The answer to an intent of this agent.
    Result {
        /// The result frame.
        frame: Frame,
    },
    /// Mail of this agent is stored.
    Queued(Queued),
    /// A report of this agent is committed.
    Progressed(ProgressReceipt),
    /// A report of this agent was refused. In JSON this is an `error` with a `run` and a `seq`.
    ProgressRefused {
        /// As in [`Error`](Self::Error).
        code: Cow<'a, str>,
        /// The cause and the cure, for people.
        message: Cow<'a, str>,
        /// The task.
        nonce: Nonce,
        /// The report's `run`.
        run: Cow<'a, str>,
        /// The report's `seq`.
        seq: u64,
    },
    /// The answer to a [`Drain`](ClientMessage::Drain). No intent follows it.
    Draining,
    /// The sender has cancelled a task that this agent may be working on.
    Cancel {
        /// The task.
        nonce: Nonce,
    },
    /// A message was refused, or the socket is about to be closed.
    Error {
        /// An [`ErrorCode`](crate::api::ErrorCode), or a code that a later release has added.
        code: Cow<'a, str>,
        /// The cause and the cure, for people.
        message: Cow<'a, str>,
        /// The intent that it concerns, if any.
        nonce: Option<Nonce>,
    },
    /// The answer to a [`ClientMessage::Ping`].
    Pong,
    /// A message of no type that this release knows. A client ignores it.
    Unknown,
}

/// Why a message of a known type cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MessageError {
    /// A client's `intent` has no `frame`.
    #[error("this message needs a `frame`")]
    NoIntentFrame,
    /// A `result` has no `frame`.
    #[error("this message needs a `frame`")]
    NoResultFrame,
    /// This field is absent, or is not of its type.
    #[error("this message needs a `{0}`")]
    Missing(&'static str),
    /// This field is there, and is neither true nor false.
    #[error("`{0}` must be true or false")]
    NotBoolean(&'static str),
    /// This field is there, and is no length of time.
    #[error("`{0}` must be a number of seconds")]
    NotSeconds(&'static str),
}

impl<Frame> ClientMessage<Frame> {
    /// An [`Intent`](Self::Intent), or an [`IntentWithOptions`](Self::IntentWithOptions) if any is set.
    pub fn intent(frame: Frame, queue: bool, options: IntentOptions) -> Self {
        match options == IntentOptions::default() {
            true => Self::Intent { frame, queue },
            false => Self::IntentWithOptions { frame, queue, options },
        }
    }
}

impl<'a> ClientMessage<&'a Json<'a>> {
    /// Reads a message that [`Json::parse_envelope`] has parsed.
    pub fn read(message: &'a Json<'a>) -> Result<Self, MessageError> {
        Ok(match text(message, "type").as_deref() {
            Ok("intent") => {
                let queue = message.get("queue").map_or(Some(false), Json::as_bool);
                let queue = queue.ok_or(MessageError::NotBoolean("queue"))?;
                let frame = message.get("frame").ok_or(MessageError::NoIntentFrame)?;
                let traceparent = parsed(message, TraceParent::NAME).ok();
                Self::intent(
                    frame,
                    queue,
                    IntentOptions::new(seconds(message, "timeout")?, traceparent),
                )
            }
            Ok("drain") => Self::Drain,
            Ok("progress") => Self::Progress { message },
            Ok("result") => {
                Self::Result { frame: message.get("frame").ok_or(MessageError::NoResultFrame)? }
            }
            Ok("connected") => Self::Hello { signed: message },
            Ok("ping") => Self::Ping,
            _ => Self::Unknown,
        })
    }
}

impl ClientMessage<&str> {
    /// The text to send.
    pub fn to_json(&self) -> String {
        match *self {
            Self::Intent { frame, queue: false } => {
                [r#"{"type":"intent","frame":"#, frame, "}"].concat()
            }
            Self::Intent { frame, queue: true } => {
                [r#"{"type":"intent","frame":"#, frame, r#","queue":true}"#].concat()
            }
            Self::IntentWithOptions { frame, queue, options } => {
                Object::with_capacity(frame.len() + 128)
                    .plain("type", "intent")
                    .json("frame", frame)
                    .json("queue", queue)
                    .optional("timeout", options.timeout.map(|timeout| timeout.as_secs_f64()))
                    .optional(TraceParent::NAME, options.traceparent.map(|it| json!(it)))
                    .finish()
            }
            Self::Result { frame } => result_message(frame),
            Self::Progress { message } | Self::Hello { signed: message } => message.to_owned(),
            Self::Drain => r#"{"type":"drain"}"#.to_owned(),
            Self::Ping => r#"{"type":"ping"}"#.to_owned(),
            Self::Unknown => "{}".to_owned(),
        }
    }
}

impl<'a> ServerMessage<'a, &'a Json<'a>> {
    /// Reads a message that [`Json::parse_envelope`] has parsed.
    pub fn read(message: &'a Json<'a>) -> Result<Self, MessageError> {
        Ok(match text(message, "type").as_deref() {
            Ok("connected") => Self::Connected {
                beam_id: parsed(message, "beamId")?,
                receives: field(message, "proven")?
                    .as_bool()
                    .ok_or(MessageError::NotBoolean("proven"))?,
                challenge: text(message, "challenge").ok(),
            },
            Ok("intent") => Self::Intent { delivery: message },
            Ok("result") => {
                Self::Result { frame: message.get("frame").ok_or(MessageError::NoResultFrame)? }
            }
            Ok("queued") => {
                let expires_at: DateTime<Utc> = parsed(message, "expiresAt")?;
                Self::Queued(Queued::new(parsed(message, "nonce")?, expires_at))
            }
            Ok("progressed") => Self::Progressed(ProgressReceipt {
                nonce: parsed(message, "nonce")?,
                run: text(message, "run")?.into_owned(),
                seq: count(message, "seq")?,
                dropped: message.get("dropped").and_then(Json::as_bool).unwrap_or_default(),
                limit: text(message, "limit").ok().map(Cow::into_owned),
            }),
            Ok("draining") => Self::Draining,
            Ok("cancel") => Self::Cancel { nonce: parsed(message, "nonce")? },
            Ok("error") if message.get("run").is_some() => Self::ProgressRefused {
                code: text(message, "errorCode")?,
                message: text(message, "error")?,
                nonce: parsed(message, "nonce")?,
                run: text(message, "run")?,
                seq: count(message, "seq")?,
            },
            Ok("error") => Self::Error {
                code: text(message, "errorCode")?,
                message: text(message, "error")?,
                nonce: parsed(message, "nonce").ok(),
            },
            Ok("pong") => Self::Pong,
            _ => Self::Unknown,
        })
    }
}

impl ServerMessage<'_, &str> {
    /// The text to send.
    pub fn to_json(&self) -> String {
        let message = match self {
            Self::Intent { delivery } => return (*delivery).to_owned(),
            Self::Result { frame } => return result_message(frame),
            Self::Connected { beam_id, receives, challenge } => json!({
                "type": "connected", "beamId": beam_id, "proven": receives, "challenge": challenge,
            }),
            Self::Queued(Queued { nonce, expires_at }) => json!({
                "type": "queued", "nonce": nonce, "status": "queued", "expiresAt": expires_at,
            }),
            Self::Progressed(receipt) => {
                let mut message = json!(receipt);
                message["type"] = json!("progressed");
                message
            }
            Self::ProgressRefused { code, message, nonce, run, seq } => json!({
                "type": "error", "error": message, "errorCode": code,
                "nonce": nonce, "run": run, "seq": seq,
            }),
            Self::Draining => json!({ "type": "draining" }),
            Self::Cancel { nonce } => json!({ "type": "cancel", "nonce": nonce }),
            Self::Error { code, message, nonce } => {
                let mut error = json!({ "type": "error", "error": message, "errorCode": code });
                if let Some(nonce) = nonce {
                    error["nonce"] = json!(nonce);
                }
                error
            }
            Self::Pong => json!({ "type": "pong" }),
            Self::Unknown => json!({}),
        };
        message.to_string()
    }
}

fn result_message(frame: &str) -> String {
    [r#"{"type":"result","frame":"#, frame, "}"].concat()
}

fn field<'a>(message: &'a Json<'a>, name: &'static str) -> Result<&'a Json<'a>, MessageError> {
    message.get(name).ok_or(MessageError::Missing(name))
}

fn text<'a>(message: &'a Json<'a>, name: &'static str) -> Result<Cow<'a, str>, MessageError> {
    field(message, name)?.as_str().ok_or(MessageError::Missing(name))
}

fn parsed<T: std::str::FromStr>(message: &Json<'_>, name: &'static str) -> Result<T, MessageError> {
    text(message, name)?.parse().map_err(|_| MessageError::Missing(name))
}

fn count(message: &Json<'_>, name: &'static str) -> Result<u64, MessageError> {
    field(message, name)?.raw().parse().map_err(|_| MessageError::Missing(name))
}

/// `None` if the field is left out or null.
fn seconds(message: &Json<'_>, name: &'static str) -> Result<Option<Duration>, MessageError> {
    let Some(field) = message.get(name).filter(|field| !field.is_null()) else { return Ok(None) };
    let span = field.raw().parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    span.map(Some).ok_or(MessageError::NotSeconds(name))
}

#[cfg(test)]
mod tests;
