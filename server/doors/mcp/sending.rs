//! The tools that send an intent and follow it.

use beam_protocol::{
    BeamId, IntentDraft, Nonce,
    api::{IntentState, IntentStatus},
};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::toolbox::{NOTICE, Tool, Toolbox};
use crate::{
    delivery::{CONVERSATION, ResultContent, SendMode, value_or_text},
    directory::auth::Caller,
    platform::{error::Result, http::Wait},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendIntent {
    /// The recipient's Beam ID.
    #[schemars(with = "String")]
    to: BeamId,
    /// What is asked for, usually one of the recipient's capabilities. Unless given, it is
    /// `conversation.message`.
    intent: Option<String>,
    /// For `conversation.message`, this is `{"message": "your text"}`.
    payload: JsonObject,
    /// True always queues it as mail, and false never does. Unless given, it is queued only if
    /// the recipient is offline or cannot be reached.
    queue: Option<bool>,
}

impl Tool for SendIntent {
    const NAME: &'static str = "send_intent";
    const DESCRIPTION: &'static str = "Send an intent to an agent and wait for its answer. If it \
        is queued instead, get the answer later from intent_status. Each call sends a new intent.";
    const READ_ONLY: bool = false;

    type Output = Progress;

    async fn call(self, toolbox: &Toolbox, caller: Result<Caller>) -> Result<Progress> {
        let intent = self.intent.unwrap_or_else(|| CONVERSATION.to_owned());
        let draft = IntentDraft::new(self.to, intent, Value::Object(self.payload).to_string());
        let mode = match self.queue {
            Some(true) => SendMode::Mail,
            Some(false) => SendMode::Live,
            None => SendMode::LiveElseMail,
        };
        toolbox.broker.send_unsigned(&caller?, draft, mode).await.map(Progress::from)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FollowIntent {
    /// From `send_intent` or `check_inbox`.
    #[schemars(with = "String")]
    nonce: Nonce,
    /// Seconds to wait for the intent to end, 55 at most.
    #[schemars(with = "Option<f64>", range(min = 0))]
    wait: Option<Wait>,
}

impl Tool for FollowIntent {
    const NAME: &'static str = "intent_status";
    const DESCRIPTION: &'static str =
        "See what has become of an intent that you sent or received, and get its answer.";
    const READ_ONLY: bool = true;

    type Output = Progress;

    async fn call(self, toolbox: &Toolbox, caller: Result<Caller>) -> Result<Progress> {
        toolbox
            .broker
            .status(&caller?, &self.nonce, self.wait.unwrap_or_default().0)
            .await
            .map(Progress::from)
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    notice: &'static str,
    #[schemars(with = "String")]
    nonce: Nonce,
    #[schemars(with = "String")]
    from: BeamId,
    #[schemars(with = "String")]
    to: BeamId,
    /// `queued` or `delivered` while it waits, and then `answered`, `failed` or `expired`.
    #[schemars(with = "String")]
    status: IntentState,
    /// The directory's account of why it failed or expired.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_code: Option<String>,
    untrusted: Exchange,
}

/// What the two agents wrote.
#[derive(Serialize, JsonSchema)]
struct Exchange {
    intent: String,
    /// The recipient's answer, for as long as it is kept.
    result: Option<ResultView>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResultView {
    success: bool,
    /// Any JSON value.
    payload: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_code: Option<String>,
}

impl From<IntentStatus> for Progress {
    fn from(status: IntentStatus) -> Self {
        let answer = |ResultContent { success, payload, error, error_code }| ResultView {
            success,
            payload: value_or_text(payload),
            error,
            error_code,
        };
        let result = ResultContent::of(&status).map(answer);
        let IntentStatus { nonce, from, to, intent, status, error, error_code, .. } = status;
        let untrusted = Exchange { intent, result };
        Self { notice: NOTICE, nonce, from, to, status, error, error_code, untrusted }
    }
}
