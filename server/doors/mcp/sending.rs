//! The tools that send an intent, follow it and cancel it.

use std::time::Duration;

use beam_protocol::{AgentName, BeamId, IntentDraft, Nonce, api::ReachableBy};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    following::{TaskView, await_end},
    toolbox::{Request, Tool, Toolbox},
};
use crate::{
    delivery::{CONVERSATION, SendMode},
    platform::{error::Result, http::Wait},
};

/// Hosts give up on a call after a minute, and the nonce would be lost with it.
const LONGEST_SEND: Duration = Duration::from_secs(50);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendIntent {
    /// The recipient's Beam ID, or its address at another directory, such as `bot@quay.example`.
    #[schemars(with = "String")]
    to: AgentName,
    /// What is asked for, usually one of the recipient's capabilities. Unless given, it is
    /// `conversation.message`.
    intent: Option<String>,
    /// For `conversation.message`, this is `{"message": "your text"}`. To attach files, list what
    /// upload_file returns under `files`.
    payload: JsonObject,
    /// True always queues it as mail, which outlasts a restart of the recipient, and false never
    /// does. Unless given, it is queued if the recipient has no socket or webhook that takes it now.
    queue: Option<bool>,
    /// Seconds to wait for the answer, 50 at most. Unless given it is 50, or 0 if `queue` is true or
    /// the recipient is offline.
    #[schemars(with = "Option<f64>", range(min = 0))]
    wait: Option<Wait>,
}

impl Tool for SendIntent {
    const NAME: &'static str = "send_intent";
    const DESCRIPTION: &'static str = "Send an intent to an agent and wait up to 50 seconds for its \
        answer. If there is none yet, the agent goes on working: get the answer from \
        intent_status. Each call sends a new intent.";
    const READ_ONLY: bool = false;

    type Output = TaskView;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<TaskView> {
        let (caller, started) = (request.caller?, toolbox.clock.instant());
        let to = toolbox.broker.federation().resolve(&self.to).await?.into_id();
        // An agent that polls may never ask again, and a live intent would then be lost.
        let awaits_poll = self.queue.is_none() && is_polling(toolbox, &to).await;
        let mode = match self.queue {
            None if awaits_poll => SendMode::Mail,
            None => SendMode::LiveElseMail,
            Some(true) => SendMode::Mail,
            Some(false) => SendMode::Live,
        };
        let intent = self.intent.unwrap_or_else(|| CONVERSATION.to_owned());
        let mut draft = IntentDraft::new(to, intent, Value::Object(self.payload).to_string());
        draft.traceparent = request.traceparent;
        let mut status = toolbox.broker.start_unsigned(&caller, draft, mode).await?;

        let wait = match self.wait {
            Some(Wait(wait)) => wait.min(LONGEST_SEND),
            None if status.queued && !awaits_poll => Duration::ZERO,
            None => LONGEST_SEND,
        };
        let wait = wait.saturating_sub(toolbox.clock.instant() - started);
        if !status.status.is_final() && !wait.is_zero() {
            // The intent is on its way, and a refusal now would hide its nonce.
            let later = await_end(toolbox, &caller, &status.nonce, wait, request.listener).await;
            status = later.unwrap_or(status);
        }
        Ok(TaskView::of(toolbox, &caller, status).await)
    }
}

async fn is_polling(toolbox: &Toolbox, agent: &BeamId) -> bool {
    let record = toolbox.agents.whole_record(agent).await;
    record.is_ok_and(|record| record.reachable_by == Some(ReachableBy::Poll))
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
    const DESCRIPTION: &'static str = "See what has become of an intent that you sent or received: \
        its answer, or what the recipient has written so far.";
    const READ_ONLY: bool = true;

    type Output = TaskView;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<TaskView> {
        let (caller, Wait(wait)) = (request.caller?, self.wait.unwrap_or_default());
        let status = await_end(toolbox, &caller, &self.nonce, wait, request.listener).await?;
        Ok(TaskView::of(toolbox, &caller, status).await)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelIntent {
    /// From `send_intent`.
    #[schemars(with = "String")]
    nonce: Nonce,
}

impl Tool for CancelIntent {
    const NAME: &'static str = "cancel_intent";
    const DESCRIPTION: &'static str = "Call off an intent that you sent and that has not ended. The \
        recipient is told to stop, but what it has done stays done.";
    const READ_ONLY: bool = false;

    type Output = TaskView;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<TaskView> {
        let caller = request.caller?;
        let status = toolbox.broker.cancel(&caller, &self.nonce).await?;
        Ok(TaskView::of(toolbox, &caller, status).await)
    }
}
