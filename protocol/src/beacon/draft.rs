//! An envelope before it is signed.

use std::{collections::BTreeMap, fmt::Display};

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::{BeaconId, Envelope, Mayday, Rejection, canonical, envelope::DECODER_MARK, mayday};
use crate::{Json, SecretKey, json::quote};

const SET_BY_SIGNING: [&str; 4] = ["agent_id", "pubkey", "sig", "v"];

/// The fields of an envelope of any kind. The typed messages convert into one with `From`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Draft {
    /// Values are JSON text, which keeps integers of any size.
    fields: BTreeMap<String, String>,
}

impl Draft {
    /// An envelope of `kind` with no other fields.
    pub fn new(kind: &str) -> Self {
        Self { fields: BTreeMap::new() }.with("kind", kind)
    }

    /// Sets a field.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(name.to_owned(), value.into().to_string());
        self
    }

    /// Sets a field, if there is a value.
    pub fn with_some(self, name: &str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().fold(self, |draft, value| draft.with(name, value))
    }

    /// Sets every field of a JSON object.
    pub fn with_fields(mut self, object: &str) -> Result<Self, Rejection> {
        let object = Json::parse(object)?;
        let members = object.members().ok_or(Rejection::malformed("expected a JSON object"))?;
        for (name, value) in members {
            let name = name.decode().ok_or(Rejection::malformed("a key has a lone surrogate"))?;
            self.fields.insert(name.into_owned(), value.raw().to_owned());
        }
        Ok(self)
    }

    /// Like [`Draft::with_fields`], but refuses one that is set already or that signing will set.
    pub fn with_further_fields(self, object: &str) -> Result<Self, Rejection> {
        let further = Self { fields: BTreeMap::new() }.with_fields(object)?.fields;
        let is_taken = |name: &&String| {
            SET_BY_SIGNING.contains(&name.as_str()) || self.fields.contains_key(*name)
        };
        match further.keys().find(is_taken) {
            Some(name) => Err(Rejection::malformed(format_args!("the field `{name}` is taken"))),
            None => Ok(Self { fields: self.fields.into_iter().chain(further).collect() }),
        }
    }

    /// Names the recipient.
    pub fn to(self, recipient: impl Display) -> Self {
        self.with("to", recipient.to_string())
    }

    /// Sets `ts`, which is otherwise the time of signing.
    pub fn at(self, time: DateTime<Utc>) -> Self {
        self.with("ts", time.timestamp())
    }

    /// Sets the nonce, which is otherwise random.
    pub fn nonce(self, nonce: &str) -> Self {
        self.with("nonce", nonce)
    }

    /// Makes a v2 envelope. It always embeds the key: `beacon-skill`'s inbox drops the connection
    /// when a sender that it knows leaves the key out.
    pub fn sign(mut self, key: &SecretKey) -> Result<Envelope, Rejection> {
        self.fields.retain(|name, _| name != "sig" && name != DECODER_MARK);
        let public_key = key.public_key();
        let draft = self
            .or("nonce", hex::encode(rand::random::<[u8; 6]>()))
            .or("ts", Utc::now().timestamp())
            .with("v", 2)
            .with("agent_id", BeaconId::of(&public_key).to_string())
            .with("pubkey", public_key.to_hex())
            .with_content_hash()?;
        let signature = key.sign(canonical::canonical_json(&draft.json())?.as_bytes());
        Envelope::parse(&draft.with("sig", signature.to_hex()).json())
    }

    /// Makes a v1 envelope, which proves nothing and which a directory does not act on.
    pub fn unsigned(self) -> Result<Envelope, Rejection> {
        Envelope::parse(&self.or("ts", Utc::now().timestamp()).with("v", 1).json())
    }

    fn or(self, name: &str, default: impl Into<Value>) -> Self {
        if self.fields.contains_key(name) { self } else { self.with(name, default) }
    }

    /// A full mayday's hash covers the signer's ID and key, so it is added here.
    fn with_content_hash(self) -> Result<Self, Rejection> {
        let is_mayday = self.fields.get("kind") == Some(&quote(Mayday::KIND));
        if !is_mayday || self.fields.contains_key("bundle_hash") {
            return Ok(self);
        }
        let hash = mayday::content_hash(&Json::parse(&self.json())?);
        Ok(self.or("content_hash", hash))
    }

    fn json(&self) -> String {
        let members: Vec<_> =
            self.fields.iter().map(|(name, value)| format!("{}:{value}", quote(name))).collect();
        format!("{{{}}}", members.join(","))
    }
}
