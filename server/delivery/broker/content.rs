//! What frames say, for doors that pass it on in another protocol's shape and without signatures.

use beam_protocol::{Json, api::IntentStatus};
use serde_json::Value;

use crate::platform::{call, memory::parsed_bytes};

/// A door copies a value this often on the way to its reply.
const COPIES: usize = 3;

/// The recipient's answer.
#[derive(Debug)]
pub struct ResultContent<'a> {
    pub success: bool,
    /// As JSON text.
    pub payload: &'a str,
    pub error: Option<String>,
    pub error_code: Option<String>,
}

impl<'a> ResultContent<'a> {
    /// `None` until the intent is answered, and again once the result is no longer kept.
    pub fn of(status: &'a IntentStatus) -> Option<Self> {
        let frame = Json::parse(status.result.as_ref()?.get()).ok()?;
        // Recipients fill these in as they please, so they need not be strings.
        let text = |name| {
            let field: &Json<'_> = frame.get(name)?;
            Some(field.as_str().unwrap_or(field.raw().into()).into_owned())
        };
        Some(Self {
            success: frame.get("success")?.as_bool()?,
            payload: frame.get("payload").map_or("null", Json::raw),
            error: text("error"),
            error_code: text("errorCode"),
        })
    }
}

/// A frame may hold what a `Value` cannot, such as `1e999` or half a surrogate pair, or more maps
/// and lists than the caller has memory for. That becomes a string of its JSON text, so that it
/// still arrives.
pub fn value_or_text(json: &str) -> Value {
    call::count(|| COPIES * json.len());
    let has_room = call::hold(COPIES * parsed_bytes(json.as_bytes())).is_ok();
    has_room.then(|| serde_json::from_str(json).ok()).flatten().unwrap_or_else(|| json.into())
}
