//! The Beacon protocol of `beacon-skill` 2.16.1: signed envelopes that travel inside any text.
//!
//! A [`Draft`] is signed into an [`Envelope`], which is also what decoding gives. Only a checked
//! signature makes that a [`VerifiedEnvelope`], and only that can be read as a [`Message`].
//!
//! ```
//! use beam_protocol::{SecretKey, beacon::{BeaconId, Draft, decode_text}};
//!
//! let key = SecretKey::generate();
//! let frame = Draft::new("hello").with("text", "Grüße").sign(&key)?.frame();
//!
//! let post = format!("Seen in a forum:\n{frame}\nAny takers?");
//! let envelope = decode_text(&post).next().ok_or("no envelope")??.verify(None)?;
//! assert_eq!(envelope.sender(), BeaconId::of(&key.public_key()));
//! assert_eq!(envelope.field("text").as_deref(), Some("Grüße"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod accord;
mod canonical;
mod card;
mod decode;
mod draft;
mod envelope;
mod fields;
mod heartbeat;
mod id;
mod key_file;
mod mayday;
mod mnemonic;
mod receipt;
pub mod rtc;
mod verified;

pub use accord::AccordStep;
pub use canonical::{canonical_json, legible_json};
pub use card::{Card, CardDraft};
pub use decode::{decode_body, decode_text};
pub use draft::Draft;
pub use envelope::Envelope;
pub use heartbeat::{Heartbeat, Status};
pub use id::{BeaconId, BeaconIdError};
pub use key_file::{KeyFile, KeyFileError};
pub use mayday::{Bundle, Mayday, MaydayOffer, Urgency};
pub use mnemonic::{Mnemonic, MnemonicError};
pub use receipt::{Health, InboxReply, Reason, Receipt, Rejection};
pub use verified::{MAX_AGE, MAX_LEAD, Message, Stamp, VerifiedEnvelope};

/// The `beacon_version` of cards and health replies.
pub const VERSION: &str = "1.0.0";

/// The largest body that an inbox reads.
pub const MAX_BODY_BYTES: usize = 1024 * 1024;

/// The most that one UDP datagram holds.
pub const MAX_DATAGRAM_BYTES: usize = 65_507;

/// The largest envelope or card, measured as canonical JSON.
pub const MAX_ENVELOPE_BYTES: usize = 64 * 1024;

/// How deeply an envelope or card may nest. It leaves room for a Beam frame around it.
pub const MAX_ENVELOPE_DEPTH: usize = 32;

/// How many envelopes of one body or datagram are read.
pub const MAX_ENVELOPES_PER_BODY: usize = 100;
