//! Which refusals each route can answer with, for the OpenAPI document. The tests hold every refusal
//! that they get against this.

use serde_json::{Map, Value, json};
use strum::{EnumMessage, VariantArray};

use crate::platform::error::ErrorCode::{self, *};

/// The status and the meaning of every code.
pub fn codes() -> Map<String, Value> {
    let describe = |code: &ErrorCode| {
        let meaning =
            json!({ "status": code.http_status(), "description": code.get_documentation() });
        (code.as_str().to_owned(), meaning)
    };
    ErrorCode::VARIANTS.iter().map(describe).collect()
}

/// By their status.
pub fn of(path: &str, operation: &Value) -> Vec<ErrorCode> {
    let has_body = operation.get("requestBody").is_some();
    let has_parameters = operation["parameters"].as_array().is_some_and(|all| !all.is_empty());
    let proofs = operation["security"].as_array();
    let needs_proof = proofs.is_some_and(|all| !all.contains(&json!({})));
    let by_shape: [(bool, &[ErrorCode]); 6] = [
        (true, &[RateLimited, Internal, Unavailable]),
        (has_body || has_parameters, &[InvalidRequest]),
        (has_body, &[RequestTimeout, TooLarge]),
        (proofs.is_some(), &[Unauthorized]),
        (needs_proof, &[Forbidden]),
        (path.contains('{'), &[NotFound]),
    ];
    let common = by_shape.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, codes)| codes);
    let own = particular(operation["operationId"].as_str().unwrap_or_default());
    let mut codes: Vec<_> = common.chain(own).copied().collect();
    codes.sort_by_key(|code| (code.http_status(), code.as_str()));
    codes.dedup();
    codes
}

/// What does not follow from a route's shape.
fn particular(operation: &str) -> &'static [ErrorCode] {
    match operation {
        "register_agent" => &[
            InvalidPublicKey,
            Unauthorized,
            Forbidden,
            Reserved,
            OrgClaimed,
            InvitationRequired,
            IdTaken,
        ],
        "create_api_key" => &[Unauthorized, Forbidden, LimitReached],
        "create_session" | "heartbeat" => &[Unauthorized, Forbidden],
        "rotate_key" => &[InvalidPublicKey, Unauthorized, Forbidden, KeyRevoked, LimitReached],
        "revoke_key" => &[InvalidPublicKey],
        "replace_lost_key" => &[InvalidPublicKey, Reserved, KeyRevoked],
        "suspend_agent" | "restore_agent" | "remove_agent" | "claim_org" | "grant_org"
        | "create_invitation" => &[Reserved],
        "add_rule" | "add_org_rule" | "block_peer" => &[LimitReached],
        "invite_to_org" => &[Reserved, LimitReached],
        "create_delegation" => &[NotFound, LimitReached],
        "file_report" | "watch_peer" | "record_outcome" => &[NotFound, LimitReached, StorageFull],
        "send_intent" => &[
            InvalidIntent,
            Unauthorized,
            Forbidden,
            NotFound,
            AlreadySent,
            Canceled,
            InProgress,
            NonceReused,
            Discarded,
            Expired,
            KeyRevoked,
            TooLargeForRecipient,
            RecipientBusy,
            LimitReached,
            DeliveryFailed,
            Offline,
            Timeout,
        ],
        "queue_intent" => &[
            InvalidIntent,
            Unauthorized,
            Forbidden,
            NotFound,
            AlreadySent,
            NonceReused,
            MailboxFull,
            LimitReached,
            StorageFull,
        ],
        "answer_intent" => &[InvalidResult, AlreadyFinished],
        "report_progress" => &[AlreadyFinished, Canceled, LeaseLost, OutOfOrder],
        "cancel_task" => &[AlreadyFinished],
        "discard_mail" => &[AlreadyFinished, InProgress],
        "fetch_inbox" => &[Replaced, LimitReached],
        "upload_file" | "publish_knowledge" => &[StorageFull, LimitReached],
        "share_presence" => &[Replaced, LimitReached],
        "post_envelopes" | "post_envelopes_to_agent" => &[StorageFull],
        "download_file" => &[RangeNotSatisfiable, Forbidden, TooLarge],
        "start_federation" => &[IdTaken],
        "open_socket" => &[Unauthorized, Forbidden, NotFound],
        "get_agent" | "list_keys" | "resolve_did" | "uptime_history" | "explain_trust"
        | "agent_card" | "get_knowledge" => &[Forbidden],
        "publish_card" => &[
            Unauthorized,
            Forbidden,
            Reserved,
            InvitationRequired,
            NotFound,
            IdTaken,
            KeyRevoked,
            Replaced,
            StorageFull,
        ],
        _ => &[],
    }
}
