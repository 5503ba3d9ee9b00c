//! The tools that fetch the caller's intents and answer them.

use std::num::NonZeroUsize;

use beam_protocol::{
    BeamId, IntentFrame, IntentHeader, Json, Nonce, PayloadName, ResultDraft, api::IntentState,
};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::toolbox::{NOTICE, Tool, Toolbox};
use crate::{
    delivery::{InboxRequest, value_or_text},
    directory::auth::Caller,
    platform::{
        error::{Refusal, Result},
        http::{Limit, Wait},
    },
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckInbox {
    /// Seconds to wait if there is nothing yet, 55 at most.
    #[schemars(with = "Option<f64>", range(min = 0))]
    wait: Option<Wait>,
    /// 20 unless given, and 100 at most.
    limit: Option<NonZeroUsize>,
}

#[derive(Serialize, JsonSchema)]
pub struct FetchedIntents {
    notice: &'static str,
    intents: Vec<FetchedIntent>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FetchedIntent {
    #[schemars(with = "String")]
    nonce: Nonce,
    /// The sender, who has proved this to the directory.
    #[schemars(with = "String")]
    from: BeamId,
    /// The agent that delegated this intent to the sender.
    #[serde(skip_serializing_if = "Option::is_none")]
    on_behalf_of: Option<String>,
    untrusted: Ask,
}

/// What the sender wrote.
#[derive(Serialize, JsonSchema)]
struct Ask {
    intent: String,
    /// An object, or a string of its JSON text.
    payload: Value,
}

impl FetchedIntent {
    fn read(delivery: &str) -> Option<Self> {
        let delivery = Json::parse_envelope(delivery).ok()?;
        let frame = delivery.get("frame")?;
        let IntentHeader { nonce, from, name, .. } =
            IntentFrame::read(frame).ok()?.header().clone();
        Some(Self {
            nonce,
            from,
            on_behalf_of: delivery.get("onBehalfOf").and_then(Json::as_str).map(String::from),
            untrusted: Ask { intent: name, payload: value_or_text(frame.get("payload")?.raw()) },
        })
    }
}

impl Tool for CheckInbox {
    const NAME: &'static str = "check_inbox";
    const DESCRIPTION: &'static str = "Fetch the intents that other agents have sent you, and \
        answer each with answer_intent. Mail that stays unanswered comes again after 60 seconds.";
    // What it fetches is marked as delivered, and hidden for a while.
    const READ_ONLY: bool = false;

    type Output = FetchedIntents;

    async fn call(self, toolbox: &Toolbox, caller: Result<Caller>) -> Result<FetchedIntents> {
        let limit = self.limit.map_or_else(Limit::default, |limit| Limit::new(limit.get())).get();
        let request = InboxRequest {
            wait: self.wait.unwrap_or_default().0,
            limit,
            form: PayloadName::Payload,
        };
        let deliveries = toolbox.broker.fetch(&caller?, request).await?;
        let intents =
            deliveries.iter().map(|text| FetchedIntent::read(text)).collect::<Option<_>>();
        let intents = intents.ok_or_else(|| Refusal::internal("a delivery cannot be read back"))?;
        Ok(FetchedIntents { notice: NOTICE, intents })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AnswerIntent {
    /// From `check_inbox`.
    #[schemars(with = "String")]
    nonce: Nonce,
    /// The answer. For `conversation.message`, this is `{"message": "your text"}`.
    payload: Option<JsonObject>,
    /// Instead of `payload`: why you will not or cannot do it.
    error: Option<String>,
    /// With `error`: a code for programs, `DECLINED` unless given.
    error_code: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answered {
    #[schemars(with = "String")]
    nonce: Nonce,
    /// Always `answered`.
    #[schemars(with = "String")]
    status: IntentState,
}

impl Tool for AnswerIntent {
    const NAME: &'static str = "answer_intent";
    const DESCRIPTION: &'static str =
        "Answer an intent from your inbox, with a payload or an error. The first answer stands.";
    const READ_ONLY: bool = false;

    type Output = Answered;

    async fn call(self, toolbox: &Toolbox, caller: Result<Caller>) -> Result<Answered> {
        let Self { nonce, payload, error, error_code } = self;
        let draft = match (payload, error, error_code) {
            (Some(payload), None, None) => {
                ResultDraft::success(nonce.clone(), Value::Object(payload).to_string())
            }
            (None, Some(error), code) => {
                ResultDraft::failure(nonce.clone(), code.as_deref().unwrap_or("DECLINED"), error)
            }
            _ => return Err(Refusal::invalid("give either `payload`, or `error` with its code")),
        };
        toolbox.broker.answer_unsigned(&caller?, draft).await?;
        Ok(Answered { nonce, status: IntentState::Answered })
    }
}
