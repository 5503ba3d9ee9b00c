//! Reading a request's body as scripts and `agent-beacon`'s clients write it.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserializer,
    de::{DeserializeOwned, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use super::edge::Refused;
use crate::bom;

/// Through a map, because serde would also take `[]` for a struct with every field left out.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refused> {
    let object = object(&bytes[bom::length(bytes)..])
        .map_err(|why| Refused::invalid(format_args!("the body is no JSON object: {why}")))?;
    serde_path_to_error::deserialize(Value::Object(object)).map_err(Refused::invalid)
}

fn object(bytes: &[u8]) -> serde_json::Result<Map<String, Value>> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(bytes)?;
    fields.into_iter().map(|(name, raw)| Ok((name, value(raw.get())?))).collect()
}

/// JavaScript's `slice` can cut a character in half. serde_json reads such a string only as bytes.
fn value(json: &str) -> serde_json::Result<Value> {
    if json.starts_with('"') {
        serde_json::Deserializer::from_str(json).deserialize_bytes(LossyText)
    } else {
        serde_json::from_str(json)
    }
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(String::from_utf8_lossy(bytes).into())
    }
}
