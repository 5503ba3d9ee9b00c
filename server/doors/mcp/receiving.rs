//! The tools that fetch the caller's intents, report on them and answer them.

use std::num::NonZeroUsize;

use beam_protocol::{
    BeamId, IntentFrame, IntentHeader, Json, Nonce, PayloadName, ResultDraft,
    api::{IntentState, ProgressReport},
};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::toolbox::{NOTICE, Request, Tool, Toolbox};
use crate::{
    delivery::{InboxRequest, value_or_text},
    platform::{
        error::{Refusal, Result},
        http::{Limit, Wait},
    },
};

/// An assistant cannot renew a lease in the background, so it gets a longer one than a program.
const LEASE_SECONDS: f64 = 600.0;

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
    /// Its address, if it has written to an address or from another directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    from_address: Option<String>,
    /// The agent that delegated this intent to the sender.
    #[serde(skip_serializing_if = "Option::is_none")]
    on_behalf_of: Option<String>,
    /// After this time no answer is taken.
    deadline: String,
    untrusted: Ask,
}

/// What the sender wrote.
#[derive(Serialize, JsonSchema)]
struct Ask {
    intent: String,
    /// An object, or a string of its JSON text. read_file opens what it lists under `files`.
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
            from_address: delivery
                .get("remote")
                .and_then(|it| it.get("address")?.as_str())
                .map(String::from),
            on_behalf_of: delivery.get("onBehalfOf").and_then(Json::as_str).map(String::from),
            deadline: delivery.get("deadline")?.as_str()?.into(),
            untrusted: Ask { intent: name, payload: value_or_text(frame.get("payload")?.raw()) },
        })
    }
}

impl Tool for CheckInbox {
    const NAME: &'static str = "check_inbox";
    const DESCRIPTION: &'static str = "Fetch the intents that other agents have sent you, and \
        answer each with answer_intent. If that will take over a minute, call report_progress \
        first, or the intent may time out or come again.";
    // What it fetches is marked as delivered, and hidden for a while.
    const READ_ONLY: bool = false;

    type Output = FetchedIntents;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<FetchedIntents> {
        let limit = self.limit.map_or_else(Limit::default, |limit| Limit::new(limit.get())).get();
        let inbox = InboxRequest {
            wait: self.wait.unwrap_or_default().0,
            limit,
            form: PayloadName::Payload,
        };
        let deliveries =
            toolbox.broker.fetch_cancelable(&request.caller?, inbox, request.poll_id).await?;
        let intents =
            deliveries.iter().map(|text| FetchedIntent::read(text)).collect::<Option<_>>();
        let intents = intents.ok_or_else(|| Refusal::internal("a delivery cannot be read back"))?;
        Ok(FetchedIntents { notice: NOTICE, intents })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportProgress {
    /// From `check_inbox`.
    #[schemars(with = "String")]
    nonce: Nonce,
    /// What you are doing now, for a person.
    #[schemars(length(max = 2000))]
    note: Option<String>,
    /// The next piece of your answer. answer_intent still needs the whole of it.
    text: Option<String>,
    /// Seconds within which you will report again or answer: 600 unless given.
    #[schemars(range(min = 5, max = 3600))]
    lease: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Reported {
    #[schemars(with = "String")]
    nonce: Nonce,
    /// Only past a limit, which it names. The intent is still yours, but its sender sees no more
    /// of your reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<String>,
}

impl Tool for ReportProgress {
    const NAME: &'static str = "report_progress";
    const DESCRIPTION: &'static str = "Say that you are working on an intent from your inbox, so \
        that it stays yours and its sender sees how far you are. If this fails with CANCELED or \
        LEASE_LOST, stop and do not answer.";
    const READ_ONLY: bool = false;

    type Output = Reported;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<Reported> {
        let content = |mut report: ProgressReport| {
            (report.note, report.text) = (self.note, self.text);
            report.lease = Some(self.lease.unwrap_or(LEASE_SECONDS));
            report
        };
        let receipt = toolbox.broker.report_next(&request.caller?, self.nonce, content).await?;
        Ok(Reported { nonce: receipt.nonce, dropped: receipt.limit })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AnswerIntent {
    /// From `check_inbox`.
    #[schemars(with = "String")]
    nonce: Nonce,
    /// The answer. For `conversation.message`, this is `{"message": "your text"}`. To attach files,
    /// list what upload_file returns under `files`.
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

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<Answered> {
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
        toolbox.broker.answer_unsigned(&request.caller?, draft).await?;
        Ok(Answered { nonce, status: IntentState::Answered })
    }
}
