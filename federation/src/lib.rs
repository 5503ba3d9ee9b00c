//! What one Beam directory says to another, without any I/O. `docs/federation-wire.md` is the same
//! in prose.
//!
//! A domain's TXT record gives its directory's [`Location`]. That directory takes a [`Request`] of
//! [`Message`]s and gives a [`Reply`], each under a [`signature`]. Its [`Introduction`] shows that a
//! new key or URL has the word of the key before.

mod introduction;
mod location;
mod message;
pub mod signature;

pub use introduction::{FormerKey, Introduction};
pub use location::{DirectoryUrl, Location, LocationError};
pub use message::{
    Answer, End, FilePiece, FileRange, Intent, Message, Refused, RemoteAgent, RemoteKey,
    RemoteKeys, Reply, Request, Task, Update,
};

/// The most bytes in the body of a request or a reply.
pub const MAX_BODY_BYTES: usize = 2 << 20;

/// The most messages in one request.
pub const MAX_MESSAGES: usize = 256;
