//! What frames say, for doors that pass it on in another protocol's shape and without signatures.

use beam_protocol::{Json, api::IntentStatus};
use serde_json::Value;

/// The recipient's answer.
#[derive(Debug)]
pub struct ResultContent {
    pub success: bool,
    pub payload: Value,
    pub error: Option<String>,
    pub error_code: Option<String>,
}

impl ResultContent {
    /// `None` until the intent is answered, and again once the result is no longer kept.
    pub fn of(status: &IntentStatus) -> Option<Self> {
        let frame = Json::parse(status.result.as_ref()?.get()).ok()?;
        // Recipients fill these in as they please, so they need not be strings.
        let text = |name| {
            let field: &Json<'_> = frame.get(name)?;
            Some(field.as_str().unwrap_or(field.raw().into()).into_owned())
        };
        Some(Self {
            success: frame.get("success")?.as_bool()?,
            payload: frame.get("payload").map_or(Value::Null, value_or_text),
            error: text("error"),
            error_code: text("errorCode"),
        })
    }
}

/// A frame may hold what a `Value` cannot, such as `1e999` or half a surrogate pair. That becomes
/// a string of its JSON text, so that it still arrives.
pub fn value_or_text(json: &Json<'_>) -> Value {
    serde_json::from_str(json.raw()).unwrap_or_else(|_| json.raw().into())
}
