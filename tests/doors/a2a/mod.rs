//! The cards and endpoints of A2A: through the official client, and through plain HTTP.

mod client;
mod wire;

use serde_json::{Value, json};

/// The parameters of `SendMessage`, with `fields` added to its message.
fn say(text: &str, fields: Value) -> Value {
    let mut message =
        json!({ "messageId": "m1", "role": "ROLE_USER", "parts": [{ "text": text }] });
    for (name, value) in fields.as_object().unwrap() {
        message[name] = value.clone();
    }
    json!({ "message": message })
}
