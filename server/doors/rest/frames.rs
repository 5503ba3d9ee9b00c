//! The shapes of frames, for the OpenAPI document only. Frames themselves are never put through
//! serde, which would respell what their signatures cover.

use serde::Serialize;
use utoipa::ToSchema;

use crate::platform::schemas;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct IntentFrame {
    #[schema(pattern = "^1$")]
    v: String,
    #[schema(min_length = 1, max_length = 200)]
    intent: String,
    #[schema(value_type = schemas::AgentName)]
    from: String,
    #[schema(value_type = schemas::AgentName)]
    to: String,
    /// Exactly one of `payload` and `params` is needed.
    #[schema(value_type = Option<Object>, nullable = false)]
    payload: (),
    #[schema(value_type = Option<Object>, nullable = false)]
    params: (),
    #[schema(pattern = "^[A-Za-z0-9_.:-]{1,128}$")]
    nonce: String,
    /// Within five minutes of the directory's clock.
    #[schema(format = DateTime)]
    timestamp: String,
    /// An agent that has delegated this intent to the sender. Sorted form only.
    #[schema(value_type = Option<schemas::BeamId>)]
    on_behalf_of: Option<String>,
    /// Ed25519 in base64, over the ordered or the sorted form. Optional with the sender's API key.
    signature: Option<String>,
}

/// Passed on exactly as the recipient sent it, so only these fields are sure of their types.
#[derive(Serialize, ToSchema)]
pub struct ResultFrame {
    #[schema(pattern = "^1$")]
    v: String,
    /// With true there is usually a `payload`; with false an `error` and an `errorCode`.
    success: bool,
    #[schema(pattern = "^[A-Za-z0-9_.:-]{1,128}$")]
    nonce: String,
    timestamp: String,
    /// Ed25519 in base64, over the sorted form.
    signature: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Delivery)]
pub struct DeliveredIntent {
    /// Always `intent`.
    r#type: String,
    frame: IntentFrame,
    /// The key that `frame` verifies against in the ordered form.
    sender_public_key: String,
    /// `directory` when that key is the directory's.
    attested_by: Option<String>,
    /// The sender's own `frame` and `senderPublicKey`, when attested.
    #[schema(value_type = Option<Object>)]
    original: (),
    /// The sender's `address`, own `frame` and `senderPublicKey`, if that frame has an address or is
    /// from another directory. `original` then has Beam IDs and no signature.
    #[schema(value_type = Option<Object>)]
    remote: (),
    on_behalf_of: Option<String>,
    /// When the directory stops waiting for the answer.
    #[schema(format = DateTime)]
    deadline: String,
    /// The W3C `traceparent` that came beside the frame.
    traceparent: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Inbox)]
pub struct FetchedIntents {
    intents: Vec<DeliveredIntent>,
}
