//! The Beam protocol (`beam/1`) without any I/O: IDs, keys, frames and the texts that get signed,
//! with the messages of the [`socket`] and the shared types of the REST [`api`].
//!
//! Everything here parses into types that cannot hold a wrong value. A [`VerifiedIntent`] is the
//! only thing that can be turned into a delivery, and only a checked frame becomes one.
//!
//! ```
//! use beam_protocol::{Identity, IntentDraft, IntentFrame, Json};
//!
//! let alice = Identity::generate("alice@acme.beam.directory".parse()?);
//! let draft = IntentDraft::new("bob@beam.directory".parse()?, "greet", r#"{"price":1.0}"#);
//! let text = draft.sign(&alice)?;
//!
//! let json = Json::parse(&text)?;
//! let intent = IntentFrame::read(&json)?.verify(&alice.public_key())?;
//! assert_eq!(intent.payload(), r#"{"price":1.0}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
pub mod api;
pub mod beacon;
mod delivery;
mod frame;
mod id;
mod identity;
mod intent;
pub mod json;
mod key;
mod nonce;
mod result;
mod signed_body;
mod signing;
pub mod socket;
mod timestamp;
mod traceparent;

pub use address::{Address, AddressDomain, AgentName, STAND_IN_PREFIX};
pub use delivery::{Delivery, PayloadName, ReceivedIntent};
pub use frame::FrameError;
pub use id::{BeamId, IdError, OrgName};
pub use identity::Identity;
pub use intent::{
    IntentDraft, IntentFrame, IntentHeader, MAX_INTENT_NAME_CHARS, Parties, Remote, VerifiedIntent,
};
pub use json::Json;
pub use key::{KeyError, PublicKey, SecretKey, Signature};
pub use nonce::{Nonce, NonceError};
pub use result::{ResultDraft, ResultFrame};
pub use signed_body::SignedBody;
pub use signing::{Fingerprint, sign_sorted};
pub use timestamp::{REPLAY_WINDOW, Timestamp};
pub use traceparent::{TraceParent, TraceParentError};

/// The protocol's name, as a directory reports it.
pub const PROTOCOL: &str = "beam/1";

/// The largest request body or socket message that a directory reads.
pub const MAX_MESSAGE_BYTES: usize = 256 * 1024;

/// The largest frame that a socket is handed unless it asks for more.
pub const DEFAULT_MAX_FRAME_BYTES: usize = 4096;

/// Gives a type with `Display` and `FromStr` the same spelling in JSON.
macro_rules! serde_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
use serde_as_text;
