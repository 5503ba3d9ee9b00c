//! The reasons for which a directory says no.

use serde::{Deserialize, Serialize};

/// Why a request was refused, for programs.
///
/// A later directory may send a code that is not listed, so clients keep the text and parse it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[cfg_attr(
    feature = "sqlx",
    derive(sqlx::Type),
    sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ErrorCode {
    /// The request is malformed.
    InvalidRequest,
    /// The key is no Ed25519 public key.
    InvalidPublicKey,
    /// The intent is malformed, stale or badly signed.
    InvalidIntent,
    /// The result is malformed or badly signed.
    InvalidResult,
    /// A proof is missing or wrong.
    Unauthorized,
    /// The proof is good, and does not allow this.
    Forbidden,
    /// The name is the directory's own.
    Reserved,
    /// The org has an owner, whose invitation is needed.
    OrgClaimed,
    /// The directory is by invitation only.
    InvitationRequired,
    /// There is no such agent, intent, record or route.
    NotFound,
    /// The route takes another method.
    MethodNotAllowed,
    /// The request's body came too slowly.
    RequestTimeout,
    /// The ID belongs to another key.
    IdTaken,
    /// The intent is still waiting for its result.
    InProgress,
    /// The nonce belongs to another frame.
    NonceReused,
    /// This frame was accepted before, and cannot be sent this way again.
    AlreadySent,
    /// The intent has ended.
    AlreadyFinished,
    /// The key has been declared compromised.
    KeyRevoked,
    /// A newer socket has taken this one's place.
    Replaced,
    /// The mail was not answered in time.
    Expired,
    /// The recipient threw the mail away.
    Discarded,
    /// The message is larger than the directory reads.
    TooLarge,
    /// The frame is larger than the recipient's socket takes.
    TooLargeForRecipient,
    /// The caller is too fast, or has too much under way.
    RateLimited,
    /// The agent has as many of these as it may.
    LimitReached,
    /// The agent's storage, or the directory's, is full.
    StorageFull,
    /// Too much mail waits for the recipient.
    MailboxFull,
    /// The recipient is too far behind to take a live intent.
    RecipientBusy,
    /// The directory has a fault.
    Internal,
    /// The intent set off, and the recipient may or may not have acted on it.
    DeliveryFailed,
    /// The recipient has no socket, poll or webhook.
    Offline,
    /// The node is overloaded, shutting down or without its database.
    Unavailable,
    /// The recipient did not answer a live intent in time.
    Timeout,
    /// The sender has cancelled the task.
    Canceled,
    /// Another run has the task.
    LeaseLost,
    /// A report before this one is missing.
    OutOfOrder,
    /// The range lies outside the file.
    RangeNotSatisfiable,
    /// The recipient takes only sealed intents, or has no key to seal to. Only SDKs say this.
    SealingRequired,
    /// What should be sealed is plain, or cannot be opened. Only SDKs say this.
    SealingFailed,
    /// The other agent's keys are not the pinned ones. Only SDKs say this.
    KeyChanged,
}

impl ErrorCode {
    /// The code as it is written in `errorCode`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The HTTP status of a refusal with this code.
    pub fn http_status(self) -> u16 {
        use ErrorCode::*;
        match self {
            InvalidRequest | InvalidPublicKey | InvalidIntent | InvalidResult | SealingFailed => {
                400
            }
            Unauthorized => 401,
            Forbidden | Reserved | OrgClaimed | InvitationRequired | SealingRequired => 403,
            NotFound => 404,
            MethodNotAllowed => 405,
            RequestTimeout => 408,
            IdTaken | InProgress | NonceReused | AlreadySent | AlreadyFinished | KeyRevoked
            | Replaced | Canceled | LeaseLost | OutOfOrder | KeyChanged => 409,
            Expired | Discarded => 410,
            TooLarge | TooLargeForRecipient => 413,
            RangeNotSatisfiable => 416,
            RateLimited | LimitReached | StorageFull | MailboxFull | RecipientBusy => 429,
            Internal => 500,
            DeliveryFailed => 502,
            Offline | Unavailable => 503,
            Timeout => 504,
        }
    }
}
