//! A task as an assistant sees it: notifications while a call waits, and where it stands after.

use std::{pin::pin, time::Duration};

use beam_protocol::{
    BeamId, Nonce,
    api::{IntentState, IntentStatus, ProgressEvent},
};
use futures_util::StreamExt;
use rmcp::{
    Peer, RoleServer,
    model::{ProgressNotificationParam, ProgressToken},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::toolbox::{NOTICE, Toolbox};
use crate::{
    delivery::{ResultContent, TaskEvent, value_or_text},
    directory::auth::Caller,
    platform::error::{Refusal, Result},
};

/// More would crowd a model's context, and it comes again with each look.
const MAX_TEXT_BYTES: usize = 64 * 1024;
const STATUS_LINE_BYTES: usize = 200;
/// Events that are there at once share a notification, up to this many.
const EVENTS_PER_NOTIFICATION: usize = 64;

const HOW_TO_GO_ON: &str = "It has not ended. Do not send it again: call intent_status with this \
    nonce and `wait: 50` until it has, or call it off with cancel_intent.";

/// Waits up to `wait` for the task to end, and tells any `listener` of its progress meanwhile.
pub async fn await_end(
    toolbox: &Toolbox,
    caller: &Caller,
    nonce: &Nonce,
    wait: Duration,
    listener: Option<(Peer<RoleServer>, ProgressToken)>,
) -> Result<IntentStatus> {
    let mut status = pin!(toolbox.broker.status(caller, nonce, wait));
    if let Some((peer, token)) = listener.filter(|_| !wait.is_zero()) {
        tokio::select! {
            status = &mut status => return status,
            // If notifications fail, the result still has all that they would have said.
            _ = notify(toolbox, caller, nonce, &peer, token) => {}
        }
    }
    status.await
}

async fn notify(
    toolbox: &Toolbox,
    caller: &Caller,
    nonce: &Nonce,
    peer: &Peer<RoleServer>,
    token: ProgressToken,
) -> Result<()> {
    let events = toolbox.broker.follow(caller, nonce, 0).await?;
    let (mut batches, mut line) =
        (pin!(events.ready_chunks(EVENTS_PER_NOTIFICATION)), StatusLine::default());
    while let Some(batch) = batches.next().await {
        let mut latest = None;
        for event in batch {
            if let TaskEvent::Progress(stored) = event? {
                line.update(stored.parse()?);
                latest = Some(stored.id);
            }
        }
        if let Some(id) = latest {
            let mut notification = ProgressNotificationParam::new(token.clone(), id as f64);
            notification.message = line.message();
            peer.notify_progress(notification).await.map_err(Refusal::internal)?;
        }
    }
    Ok(())
}

/// Hosts show each notification's message in place of the one before. So it is the latest note, or
/// the end of the text if that is newer.
#[derive(Default)]
struct StatusLine {
    run: String,
    end_of_text: String,
    note: Option<String>,
}

impl StatusLine {
    fn update(&mut self, event: ProgressEvent) {
        if event.run != self.run {
            *self = Self { run: event.run, ..Self::default() };
        }
        if let Some(piece) = event.text {
            let text = format!("{}{piece}", self.end_of_text);
            let start = text.ceil_char_boundary(text.len().saturating_sub(STATUS_LINE_BYTES));
            (self.end_of_text, self.note) = (text[start..].to_owned(), None);
        }
        self.note = event.note.or(self.note.take());
    }

    fn message(&self) -> Option<String> {
        Some(self.note.as_ref().unwrap_or(&self.end_of_text).clone()).filter(|it| !it.is_empty())
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskView {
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
    /// What mail lacks that cannot be delivered as things stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting_for: Option<String>,
    /// What its sender can do while it has not ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
    /// The recipient has written more than `textSoFar` shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    text_is_cut: Option<bool>,
    untrusted: Exchange,
}

/// What the two agents wrote.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Exchange {
    intent: String,
    /// The recipient's latest word on what it is doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// The start of its answer, unless it has succeeded. It starts over if the recipient does.
    #[serde(skip_serializing_if = "Option::is_none")]
    text_so_far: Option<String>,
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

impl TaskView {
    pub async fn of(toolbox: &Toolbox, caller: &Caller, status: IntentStatus) -> Self {
        let answer = |ResultContent { success, payload, error, error_code }| ResultView {
            success,
            payload: value_or_text(payload),
            error,
            error_code,
        };
        let result = ResultContent::of(&status).map(answer);
        let has_succeeded = result.as_ref().is_some_and(|result| result.success);
        // Without its text, the status is still worth having.
        let so_far = match has_succeeded {
            true => None,
            false => toolbox.broker.text_so_far(caller, &status.nonce, MAX_TEXT_BYTES).await.ok(),
        };
        let so_far = so_far.unwrap_or_default();
        let is_open = !status.status.is_final();
        Self {
            notice: NOTICE,
            next: (is_open && status.from == *caller.id()).then_some(HOW_TO_GO_ON),
            nonce: status.nonce,
            from: status.from,
            to: status.to,
            status: status.status,
            error: status.error,
            error_code: status.error_code,
            waiting_for: status.waiting_for,
            text_is_cut: so_far.is_cut.then_some(true),
            untrusted: Exchange {
                intent: status.intent,
                note: status.note.filter(|_| !has_succeeded),
                text_so_far: Some(so_far.text).filter(|text| !text.is_empty()),
                result,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use beam_protocol::api::ProgressReport;
    use chrono::Utc;

    use super::*;

    #[test]
    fn the_status_line_is_the_newer_of_the_note_and_the_end_of_the_text() {
        let mut line = StatusLine::default();
        let mut after = |run: &str, text: Option<&str>, note: Option<&str>| {
            let mut report = ProgressReport::new(run, 1);
            (report.text, report.note) = (text.map(String::from), note.map(String::from));
            line.update(ProgressEvent::new(report, Utc::now()));
            line.message()
        };
        assert_eq!(after("a", Some("One"), None).unwrap(), "One");
        assert_eq!(after("a", None, Some("thinking")).unwrap(), "thinking");
        assert_eq!(after("a", None, None).unwrap(), "thinking");
        assert_eq!(after("a", Some(", two"), None).unwrap(), "One, two");
        assert_eq!(after("a", Some(&"€".repeat(100)), None).unwrap(), "€".repeat(66));
        assert_eq!(after("b", None, None), None);
    }
}
