//! The methods of one agent's endpoint.

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, IntentDraft};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    error::{Error, Kind},
    listing::ListTasks,
    message::UserMessage,
    task::{Task, TaskId},
};
use crate::{
    delivery::{Broker, CONVERSATION, SendMode},
    directory::auth::Caller,
    platform::error::ErrorCode,
};

#[derive(Deserialize)]
struct SendMessage {
    message: UserMessage,
    configuration: Option<Configuration>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    #[serde(alias = "return_immediately")]
    return_immediately: Option<bool>,
    #[serde(alias = "task_push_notification_config")]
    task_push_notification_config: Option<Value>,
}

#[derive(Deserialize)]
struct NamedTask {
    id: String,
}

/// `agent`, as `caller` sees it.
pub struct Endpoint {
    pub broker: Arc<Broker>,
    pub caller: Caller,
    pub agent: BeamId,
}

impl Endpoint {
    pub async fn call(&self, method: &str, params: Map<String, Value>) -> Result<Value, Error> {
        match method {
            "SendMessage" => self.send_message(read(params)?).await,
            "GetTask" => Ok(json!(self.task(&read::<NamedTask>(params)?.id).await?)),
            "ListTasks" => self.list_tasks(read(params)?).await,
            "CancelTask" => {
                self.task(&read::<NamedTask>(params)?.id).await?;
                Err(Kind::TaskNotCancelable.because("a message that was sent cannot be taken back"))
            }
            "SendStreamingMessage" | "SubscribeToTask" => Err(Kind::UnsupportedOperation
                .because("this agent does not stream: use SendMessage and GetTask")),
            "GetExtendedAgentCard" => {
                Err(Kind::UnsupportedOperation.because("this agent has only its public card"))
            }
            "CreateTaskPushNotificationConfig"
            | "GetTaskPushNotificationConfig"
            | "ListTaskPushNotificationConfigs"
            | "DeleteTaskPushNotificationConfig" => Err(no_push()),
            _ => Err(Kind::MethodNotFound.because(format_args!(
                "A2A 1.0 has no method {method:?}: use SendMessage, GetTask or ListTasks"
            ))),
        }
    }

    async fn send_message(&self, request: SendMessage) -> Result<Value, Error> {
        let (message, configuration) = (request.message, request.configuration.unwrap_or_default());
        if configuration.task_push_notification_config.is_some() {
            return Err(no_push());
        }
        if let Some(id) = message.task_id() {
            self.task(id).await?;
            return Err(Kind::UnsupportedOperation
                .because("a task takes one message: send the next with only its `contextId`"));
        }
        let id = TaskId::new(message.context_id())?;
        let payload = message.into_payload(id.context())?;
        let mut draft = IntentDraft::new(self.agent.clone(), CONVERSATION, payload.to_string());
        draft.nonce = id.nonce().clone();
        let mode = match configuration.return_immediately {
            Some(true) => SendMode::Mail,
            Some(false) | None => SendMode::LiveElseMail,
        };
        let status = self.broker.send_unsigned(&self.caller, draft, mode).await?;
        let task = Task::new(id, &status);
        Ok(match task.as_reply().filter(|_| !status.queued) {
            Some(message) => json!({ "message": message }),
            None => json!({ "task": task }),
        })
    }

    /// A task is seen only by its sender, and only at its recipient's endpoint.
    async fn task(&self, id: &str) -> Result<Task, Error> {
        let unknown = || Kind::TaskNotFound.because("you have no task with that ID at this agent");
        let id = id.parse().ok().and_then(TaskId::from_nonce).ok_or_else(unknown)?;
        match self.broker.status(&self.caller, id.nonce(), Duration::ZERO).await {
            Ok(status) if status.from == *self.caller.id() && status.to == self.agent => {
                Ok(Task::new(id, &status))
            }
            Err(why) if why.code != ErrorCode::NotFound => Err(why.into()),
            _ => Err(unknown()),
        }
    }

    async fn list_tasks(&self, request: ListTasks) -> Result<Value, Error> {
        let sent = self.broker.sent_to(&self.caller, &self.agent, TaskId::PREFIX).await?;
        Ok(json!(request.page(&sent)?))
    }
}

fn read<T: DeserializeOwned>(params: Map<String, Value>) -> Result<T, Error> {
    serde_path_to_error::deserialize(Value::Object(params))
        .map_err(|why| Kind::InvalidParams.because(why))
}

fn no_push() -> Error {
    Kind::PushNotificationNotSupported.because("this agent pushes no updates: ask with GetTask")
}
