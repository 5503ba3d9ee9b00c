//! The readings that a heartbeat may carry.

use serde::Deserialize;
use serde_json::{Map, Value};

const MAX_HEALTH_BYTES: usize = 4096;

/// A JSON object that can be stored.
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Health(pub(super) String);

impl TryFrom<Map<String, Value>> for Health {
    type Error = String;

    fn try_from(object: Map<String, Value>) -> Result<Self, String> {
        let text = Value::Object(object).to_string();
        if text.len() > MAX_HEALTH_BYTES {
            return Err(format!("{} bytes, and {MAX_HEALTH_BYTES} are allowed", text.len()));
        }
        // Once the escaped backslashes are gone, every backslash left begins an escape.
        if text.replace(r"\\", "").contains(r"\u0000") {
            return Err("the NUL character is not allowed".to_owned());
        }
        Ok(Self(text))
    }
}
