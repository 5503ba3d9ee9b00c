//! The social layer: Beacon envelopes, sent to a directory or straight to a peer.
//!
//! The calls to a directory are methods of [`Directory`](crate::Directory) and
//! [`Account`](crate::Account). An [`Inbox`], an [`RtcNode`], [`BoTTube`] and [`Moltbook`] need no
//! directory.
//!
//! ```no_run
//! use beam_client::{Directory, SecretKey, beacon::{Draft, Heartbeat}};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let directory = Directory::new("http://127.0.0.1:3100")?;
//! let key = SecretKey::generate();
//!
//! // A key's first envelope registers it.
//! directory.deliver(&Draft::from(Heartbeat::default()).sign(&key)?, None).await?;
//! let client = directory.beacon_client(key).await?;
//! # Ok(())
//! # }
//! ```

mod accords;
mod atlas;
mod bottube;
mod cards;
mod inbox;
mod maydays;
mod moltbook;
mod peers;
mod remote;
mod rtc_node;
mod site;
mod trust;

pub use accords::AccordSummary;
pub use atlas::{
    Atlas, City, CityPage, CityTrend, Comp, Components, Estimate, Evidence, Growth, Market,
    MarketSnapshot, Region,
};
pub use beam_protocol::api::Outcome;
pub use beam_protocol::beacon::*;
pub use bottube::BoTTube;
pub use cards::fetch_card;
pub use inbox::Inbox;
pub use maydays::{KeptMayday, KeptOffer, OpenMayday};
pub use moltbook::Moltbook;
pub use peers::{AgentRef, Peer};
pub use rtc_node::RtcNode;
pub use site::{Posting, SiteId};
pub use trust::{Interactions, PeerView};
