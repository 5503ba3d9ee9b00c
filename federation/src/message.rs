//! The bodies of requests and replies. Frames travel as strings, so that no reader respells what a
//! signature covers. Unknown members are ignored.

use beam_protocol::{
    Address, AddressDomain, Nonce, PublicKey, TraceParent,
    api::{EncryptionKey, KeyStatus, ReachableBy, Successor},
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

/// What one domain's directory says to another's. The same again has no further effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request<M = Message> {
    /// Random, so that no reply to another request passes for the reply to this one.
    pub id: Uuid,
    /// The domain that it speaks for.
    pub from: AddressDomain,
    /// The domain that it speaks to.
    pub to: AddressDomain,
    /// With none, it says only that its directory is up.
    pub messages: Vec<M>,
}

/// The body of a reply with the status 200. Any other status comes with a [`Refused`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reply {
    /// One for each message, in order.
    pub answers: Vec<Answer>,
}

/// One thing that a request says or asks.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    /// From the sender's directory: deliver this.
    Intent(Box<Intent>),
    /// From the recipient's: this has happened since.
    Update(Box<Update>),
    /// From the sender's: it waits no longer.
    Cancel(Task),
    /// From the sender's: it still waits for a live intent, and wants its end if that has come.
    Remind(Task),
    /// Asks for an agent's record. It travels alone.
    Lookup {
        /// At the domain that is spoken to.
        agent: Address,
    },
    /// Asks for a part of a file. It travels alone.
    File(FileRange),
    /// Of a type that this release does not know.
    #[serde(other)]
    Unknown,
}

/// Names an intent in a message about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    /// Whichever of its two agents is at the domain that speaks.
    pub from: Address,
    /// The other.
    pub to: Address,
    /// Its nonce.
    pub nonce: Nonce,
}

/// An intent, with what goes beside its frame.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Intent {
    /// The sender.
    pub from: Address,
    /// The recipient.
    pub to: Address,
    /// As the sender made it. Without a signature, its directory vouches for it.
    pub frame: String,
    /// The sender's key.
    pub key: PublicKey,
    /// It is mail.
    pub queue: bool,
    /// For how many more seconds the sender waits. Not a date, since clocks differ.
    pub timeout: f64,
    /// The trace that it is a part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<TraceParent>,
}

/// News of an intent. With neither events nor an end, it says that work has begun.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Update {
    /// Which intent.
    #[serde(flatten)]
    pub task: Task,
    /// How many of its events came before these.
    #[serde(default)]
    pub after: u32,
    /// Progress events as followers get them, each as JSON text.
    #[serde(default)]
    pub events: Vec<String>,
    /// Comes after every event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
}

impl Update {
    /// The most events in one.
    pub const MAX_EVENTS: usize = 256;
}

/// How an intent has ended at its recipient's directory.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum End {
    /// The recipient has answered.
    Result {
        /// As the recipient made it.
        frame: String,
        /// The recipient's key at that time.
        key: Box<PublicKey>,
    },
    /// No answer will come.
    Failure(Refused),
}

/// The part of a file that is asked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileRange {
    /// From the file's URL.
    pub id: Uuid,
    /// Likewise.
    pub token: String,
    /// The first byte.
    pub offset: u64,
    /// How many bytes, up to [`MAX_LENGTH`](Self::MAX_LENGTH). The file may end before.
    pub length: u64,
}

impl FileRange {
    /// The most bytes in one piece.
    pub const MAX_LENGTH: u64 = 256 * 1024;
}

/// What a directory says to one message.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Answer {
    /// It is committed, now or before.
    Accepted,
    /// It has had no effect.
    Refused(Refused),
    /// To a lookup.
    Agent(Box<RemoteAgent>),
    /// To a request for a file.
    Piece(Box<FilePiece>),
}

/// A refusal, with one of the API's error codes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refused {
    /// For programs.
    pub error_code: String,
    /// For people.
    pub error: String,
    /// After how many seconds it may work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u32>,
}

/// An agent as its own directory shows it to others. It has no trust: each works that out itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteAgent {
    /// What it signs and opens with.
    #[serde(flatten)]
    pub keys: RemoteKeys,
    /// What it says of itself, in the members of a record.
    #[serde(default)]
    pub profile: Value,
    /// How an intent would get to it now.
    pub reachable_by: Option<ReachableBy>,
}

/// The public keys of an agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteKeys {
    /// The present identity key, then the former ones from the newest back.
    pub keys: Vec<RemoteKey>,
    /// What callers seal to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encryption_key: Option<EncryptionKey>,
}

impl RemoteKeys {
    /// The most identity keys in one.
    pub const MAX_KEYS: usize = 32;
}

/// An entry in an agent's key history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteKey {
    /// The key.
    pub public_key: PublicKey,
    /// What its signatures are worth.
    pub status: KeyStatus,
    /// Since when it was the agent's.
    pub created_at: DateTime<Utc>,
    /// Until when.
    pub retired_at: Option<DateTime<Utc>>,
    /// Its word for the next key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<Successor>,
}

/// A part of a file, with what is known of the whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FilePiece {
    /// What its uploader calls it.
    pub name: String,
    /// What its uploader says it is.
    pub media_type: String,
    /// Of the whole file.
    pub size: u64,
    /// Likewise, in hexadecimal.
    #[serde(with = "hex")]
    pub sha256: [u8; 32],
    /// The part, in base64.
    pub bytes: String,
}
