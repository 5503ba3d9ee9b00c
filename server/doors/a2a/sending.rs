//! The two methods that send a message.

use std::time::Duration;

use beam_protocol::{IntentDraft, api::IntentStatus};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    attachment::Uploads,
    endpoint::Endpoint,
    error::{Error, Kind},
    message::{Content, UserMessage},
    push::NewConfig,
    stream::TaskStream,
    task::{Task, TaskId},
};
use crate::{
    delivery::{CONVERSATION, SendMode},
    platform::{
        call,
        error::{ErrorCode, Refusal, Result},
        http::CALL_BYTES,
    },
};

/// A task without reports times out at the very moment when a blocking call stops waiting.
const TIME_OUT_COMMITS_WITHIN: Duration = Duration::from_secs(2);
/// In the draft, in its frame, and in what is parsed and stored of that.
const PAYLOAD_COPIES: usize = 4;

#[derive(Deserialize)]
pub struct SendMessage {
    message: UserMessage,
    configuration: Option<Configuration>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    #[serde(alias = "return_immediately")]
    return_immediately: Option<bool>,
    #[serde(alias = "task_push_notification_config")]
    task_push_notification_config: Option<NewConfig>,
}

impl Endpoint {
    pub(super) async fn send_message(&self, request: SendMessage) -> Result<Value, Error> {
        let configuration = request.configuration.unwrap_or_default();
        let mode = match configuration.return_immediately {
            Some(true) => SendMode::Mail,
            Some(false) | None => SendMode::LiveElseMail,
        };
        let push = configuration.task_push_notification_config;
        // A notification is about a task, so its receiver needs the task's ID.
        let wants_task = push.is_some();
        let (id, mut status) = self.start_task(request.message, push, mode).await?;
        if !status.queued && !status.status.is_final() {
            status = self.broker.status(&self.caller, id.nonce(), TIME_OUT_COMMITS_WITHIN).await?;
        }
        let task = self.describe(id, &status).await?;
        Ok(match task.as_reply().filter(|_| !status.queued && !wants_task) {
            Some(message) => json!({ "message": message }),
            None => json!({ "task": task }),
        })
    }

    /// As mail, so that the task outlives its stream, its worker's socket and this node.
    pub(super) async fn send_streaming(&self, request: SendMessage) -> Result<TaskStream, Error> {
        let push = request.configuration.and_then(|it| it.task_push_notification_config);
        let (id, status) = self.start_task(request.message, push, SendMode::Mail).await?;
        Ok(self.stream(Task::submitted(id, &status)))
    }

    /// What goes with the message is stored first, so that no refusal can come once it is sent.
    async fn start_task(
        &self,
        message: UserMessage,
        push: Option<NewConfig>,
        mode: SendMode,
    ) -> Result<(TaskId, IntentStatus), Error> {
        if let Some(id) = message.task_id() {
            self.find(id).await?;
            return Err(Kind::UnsupportedOperation
                .because("a task takes one message: send the next with only its `contextId`"));
        }
        let id = TaskId::new(message.context_id())?;
        let content = message.into_content(id.context())?;
        let config = match push {
            Some(config) => Some(self.push.set(&self.caller, &id, config).await?),
            None => None,
        };
        let mut uploads = Uploads::new(&self.broker, &self.caller, &self.base);
        match self.send(&id, content, &mut uploads, mode).await {
            Ok(status) => Ok((id, status)),
            Err(why) if self.may_be_sent(&id, &why).await => Err(why.into()),
            Err(why) => {
                // What cannot be removed now expires, and the caller needs the first refusal.
                let _ = uploads.remove().await;
                if let Some(config) = config {
                    let _ = self.push.remove(&id, &config.name).await;
                }
                Err(why.into())
            }
        }
    }

    /// A commit can go through unconfirmed, and the wait that follows it can be refused.
    async fn may_be_sent(&self, id: &TaskId, why: &Refusal) -> bool {
        let in_ledger = self.broker.status_for_sender(self.caller.account.id, id.nonce());
        matches!(why.code, ErrorCode::Unavailable | ErrorCode::Internal)
            || !matches!(in_ledger.await, Ok(None))
    }

    async fn send(
        &self,
        id: &TaskId,
        Content { mut payload, attachments }: Content,
        uploads: &mut Uploads<'_>,
        mode: SendMode,
    ) -> Result<IntentStatus> {
        let mut files = Vec::new();
        for attachment in attachments {
            files.push(uploads.add(attachment).await?);
        }
        if !files.is_empty() {
            payload["files"] = files.into();
        }
        let mut draft = IntentDraft::new(self.agent.clone(), CONVERSATION, payload.to_string());
        draft.nonce = id.nonce().clone();
        draft.traceparent = self.traceparent;
        drop(payload);
        // A live message is waited for, and the request's files may have been megabytes.
        call::shrink_to(CALL_BYTES + PAYLOAD_COPIES * draft.payload.len());
        self.broker.send_unsigned(&self.caller, draft, mode).await
    }
}
