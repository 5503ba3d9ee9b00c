//! The call of an agent that is losing its host, and the answer of one that can host it.

use serde::{Deserialize, Serialize};

use super::{Draft, Rejection, canonical, fields::Fields};
use crate::Json;

/// How soon the host goes dark.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Urgency {
    /// There is time for an orderly move.
    #[default]
    Planned,
    /// Within hours.
    Imminent,
    /// Now.
    Emergency,
}

/// An envelope of kind `mayday`. What the agent wants to carry over is in its other fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mayday {
    /// The agent's display name, or empty.
    pub name: String,
    /// How soon.
    pub urgency: Urgency,
    /// Why, or empty.
    pub reason: String,
    /// In the full variant, the checked hash of its content. Signing fills it in.
    pub content_hash: Option<String>,
    /// In the short variant, what the sender keeps for peers to fetch.
    pub bundle: Option<Bundle>,
}

/// State that a short mayday points to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bundle {
    /// Its SHA-256 in hex, as the sender gives it.
    pub hash: String,
    /// Its size in bytes.
    pub size: u64,
}

impl Mayday {
    /// The envelope's `kind`.
    pub const KIND: &str = "mayday";

    pub(super) fn read(fields: Fields<'_, '_>) -> Result<Self, Rejection> {
        let claimed_hash = fields.filled("content_hash")?;
        if claimed_hash.as_ref().is_some_and(|claimed| *claimed != content_hash(fields.0)) {
            return Err(Rejection::malformed("content_hash is not the hash of the content"));
        }
        let size = fields.count("bundle_size")?;
        Ok(Self {
            name: fields.text("name")?,
            urgency: fields
                .parsed("urgency", "planned, imminent or emergency")?
                .unwrap_or_default(),
            reason: fields.text("reason")?,
            content_hash: claimed_hash,
            bundle: fields.filled("bundle_hash")?.map(|hash| Bundle { hash, size }),
        })
    }
}

impl From<Mayday> for Draft {
    fn from(mayday: Mayday) -> Self {
        let (hash, size) = mayday.bundle.map(|bundle| (bundle.hash, bundle.size)).unzip();
        Self::new(Mayday::KIND)
            .with("name", mayday.name)
            .with("urgency", mayday.urgency.to_string())
            .with("reason", mayday.reason)
            .with_some("content_hash", mayday.content_hash)
            .with_some("bundle_hash", hash)
            .with_some("bundle_size", size)
    }
}

/// `beacon-skill` hashes the content before it addresses and signs the envelope.
pub(super) fn content_hash(envelope: &Json<'_>) -> String {
    let added_later = ["content_hash", "sig", "nonce", "v", "from", "to"];
    let mut hash = canonical::sha256_hex(&canonical::without(envelope, &added_later));
    hash.truncate(32);
    hash
}

/// An envelope of kind `mayday_offer`, whose `to` is the agent that called.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MaydayOffer {
    /// What the new host provides.
    pub capabilities: Vec<String>,
    /// A note, or empty.
    pub text: String,
}

impl MaydayOffer {
    /// The envelope's `kind`.
    pub const KIND: &str = "mayday_offer";

    pub(super) fn read(fields: Fields<'_, '_>) -> Result<Self, Rejection> {
        Ok(Self { capabilities: fields.texts("capabilities")?, text: fields.text("text")? })
    }
}

impl From<MaydayOffer> for Draft {
    fn from(offer: MaydayOffer) -> Self {
        Self::new(MaydayOffer::KIND)
            .with("capabilities", offer.capabilities)
            .with("text", offer.text)
    }
}
