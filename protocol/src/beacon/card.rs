//! The self-signed description that an agent serves at `/.well-known/beacon.json`.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    BeaconId, Reason, Rejection, VERSION, canonical,
    envelope::{check_signature, read_key},
    fields::Fields,
};
use crate::{Json, PublicKey, SecretKey};

/// A card whose signature is right. It never expires, so it may be an old one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Card {
    json: String,
    key: PublicKey,
    name: Option<String>,
    capabilities: Capabilities,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Capabilities {
    kinds: Vec<String>,
    topics: Vec<String>,
    role: Option<String>,
}

impl Capabilities {
    fn read(fields: Fields<'_, '_>) -> Result<Self, Rejection> {
        Ok(Self {
            kinds: fields.texts("kinds")?,
            topics: fields.texts("topics")?,
            role: fields.filled("role")?,
        })
    }
}

impl Card {
    /// Reads a card and checks its signature and its ID.
    pub fn verify(text: &str) -> Result<Self, Rejection> {
        let object = Json::parse(text.trim_start_matches('\u{feff}'))?;
        let json = canonical::bounded(&object, &[])?;
        let fields = Fields(&object);
        if fields.filled("signature")?.is_none() {
            return Err(Reason::LegacyUnsigned.because("the card has no signature"));
        }
        fields.required::<BeaconId>("agent_id", "a Beacon ID")?;
        let key = read_key(&fields.text("public_key_hex")?)?;
        check_signature(&object, "signature", &key)?;
        let capabilities = object.get("capabilities").map(Fields).map(Capabilities::read);
        let capabilities = capabilities.transpose()?.unwrap_or_default();
        Ok(Self { json, key, name: fields.filled("name")?, capabilities })
    }

    /// Whose card it is.
    pub fn id(&self) -> BeaconId {
        BeaconId::of(&self.key)
    }

    /// The key that signed it.
    pub fn key(&self) -> PublicKey {
        self.key
    }

    /// The agent's display name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The kinds of envelope that the agent takes.
    pub fn kinds(&self) -> &[String] {
        &self.capabilities.kinds
    }

    /// What the agent deals in.
    pub fn topics(&self) -> &[String] {
        &self.capabilities.topics
    }

    /// What the agent does.
    pub fn role(&self) -> Option<&str> {
        self.capabilities.role.as_deref()
    }

    /// The whole card as canonical JSON, with its signature.
    pub fn as_json(&self) -> &str {
        &self.json
    }
}

/// A card before it is signed. What is empty is left out.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CardDraft {
    /// The agent's display name.
    #[serde(skip)]
    pub name: Option<String>,
    /// Where it listens, as in `{"udp": {"port": 38400}, "webhook": {"url": "…"}}`.
    #[serde(skip)]
    pub transports: Option<Value>,
    /// Makes it differ from an earlier card that said the same. `beacon-skill`'s have no date.
    #[serde(skip)]
    pub issued_at: Option<DateTime<Utc>>,
    /// The kinds of envelope that it takes.
    pub kinds: Vec<String>,
    /// What it deals in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<String>,
    /// What it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// How it can be paid, such as [`rtc::PAYMENT_METHOD`](super::rtc::PAYMENT_METHOD).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub payments: Vec<String>,
}

impl CardDraft {
    /// Makes the card of `key`.
    pub fn sign(&self, key: &SecretKey) -> Result<Card, Rejection> {
        let mut card = json!({
            "beacon_version": VERSION,
            "agent_id": BeaconId::of(&key.public_key()),
            "public_key_hex": key.public_key().to_hex(),
            "capabilities": self,
        });
        if let Some(name) = &self.name {
            card["name"] = name.as_str().into();
        }
        if let Some(transports) = &self.transports {
            card["transports"] = transports.clone();
        }
        if let Some(issued_at) = self.issued_at {
            card["issued_at"] = json!(issued_at);
        }
        card["signature"] = key.sign(canonical::of(&card)?.as_bytes()).to_hex().into();
        Card::verify(&card.to_string())
    }
}
