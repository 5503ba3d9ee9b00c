//! The methods of one agent's endpoint.

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, TraceParent, api::IntentStatus};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    error::{Error, Kind},
    listing::ListTasks,
    part::Part,
    push::{ConfigName, NewConfig, PushNotifications},
    stream::TaskStream,
    task::{Artifact, Task, TaskId, TaskState},
};
use crate::{
    delivery::Broker,
    directory::auth::Caller,
    platform::{error::ErrorCode, http::BaseUrl},
};

/// How much of a working task's text `GetTask` shows. A stream has all of it.
const MAX_TEXT_BYTES: usize = 256 * 1024;

#[derive(Deserialize)]
struct NamedTask {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OfTask {
    #[serde(alias = "task_id")]
    task_id: String,
}

#[derive(Deserialize)]
struct NamedConfig {
    id: ConfigName,
}

pub enum Reply {
    Result(Value),
    Stream(Box<TaskStream>),
}

/// `agent`, as `caller` sees it.
pub struct Endpoint {
    pub broker: Arc<Broker>,
    pub push: Arc<PushNotifications>,
    pub base: BaseUrl,
    pub caller: Caller,
    pub agent: BeamId,
    pub traceparent: Option<TraceParent>,
}

impl Endpoint {
    pub async fn call(&self, method: &str, params: Value) -> Result<Reply, Error> {
        let stream = |stream| Ok(Reply::Stream(Box::new(stream)));
        let result = match method {
            "SendMessage" => self.send_message(read(params)?).await,
            "SendStreamingMessage" => return stream(self.send_streaming(read(params)?).await?),
            "SubscribeToTask" => return stream(self.subscribe(read(params)?).await?),
            "GetTask" => self.get_task(read(params)?).await,
            "ListTasks" => self.list_tasks(read(params)?).await,
            "CancelTask" => self.cancel_task(read(params)?).await,
            "CreateTaskPushNotificationConfig" => {
                self.create_config(read(&params)?, read(params)?).await
            }
            "GetTaskPushNotificationConfig" => self.get_config(read(&params)?, read(params)?).await,
            "ListTaskPushNotificationConfigs" => self.list_configs(read(params)?).await,
            "DeleteTaskPushNotificationConfig" => {
                self.delete_config(read(&params)?, read(params)?).await
            }
            "GetExtendedAgentCard" => {
                Err(Kind::UnsupportedOperation.because("this agent has only its public card"))
            }
            _ => Err(Kind::MethodNotFound.because(format_args!(
                "A2A 1.0 has no method {method:?}: its names are like SendMessage and GetTask"
            ))),
        };
        result.map(Reply::Result)
    }

    async fn get_task(&self, request: NamedTask) -> Result<Value, Error> {
        let (id, status) = self.find(&request.id).await?;
        Ok(json!(self.describe(id, &status).await?))
    }

    async fn list_tasks(&self, request: ListTasks) -> Result<Value, Error> {
        let sent = self.broker.sent_to(&self.caller, &self.agent, TaskId::PREFIX).await?;
        Ok(json!(request.page(&sent)?))
    }

    async fn subscribe(&self, request: NamedTask) -> Result<TaskStream, Error> {
        let (id, status) = self.find(&request.id).await?;
        if status.status.is_final() {
            return Err(Kind::UnsupportedOperation.because("this task has ended: use GetTask"));
        }
        Ok(self.stream(Task::without_artifact(id, &status)))
    }

    async fn cancel_task(&self, request: NamedTask) -> Result<Value, Error> {
        let (id, _) = self.find(&request.id).await?;
        match self.broker.cancel(&self.caller, id.nonce()).await {
            Ok(status) => Ok(json!(Task::new(id, &status))),
            Err(why) if why.code == ErrorCode::AlreadyFinished => {
                Err(Kind::TaskNotCancelable.because(why))
            }
            Err(why) => Err(why.into()),
        }
    }

    async fn create_config(&self, of: OfTask, config: NewConfig) -> Result<Value, Error> {
        let (task, _) = self.find(&of.task_id).await?;
        Ok(self.push.set(&self.caller, &task, config).await?.view(&task))
    }

    async fn get_config(&self, of: OfTask, named: NamedConfig) -> Result<Value, Error> {
        let (task, _) = self.find(&of.task_id).await?;
        let configs = self.push.of_task(&task).await?;
        let config = configs.iter().find(|config| config.name == named.id.as_str());
        config.map(|config| config.view(&task)).ok_or_else(|| {
            Kind::TaskNotFound.because("this task has no push notification config with that ID")
        })
    }

    async fn list_configs(&self, of: OfTask) -> Result<Value, Error> {
        let (task, _) = self.find(&of.task_id).await?;
        let configs = self.push.of_task(&task).await?;
        let configs: Vec<_> = configs.iter().map(|config| config.view(&task)).collect();
        Ok(json!({ "configs": configs, "nextPageToken": "" }))
    }

    async fn delete_config(&self, of: OfTask, named: NamedConfig) -> Result<Value, Error> {
        let (task, _) = self.find(&of.task_id).await?;
        self.push.remove(&task, named.id.as_str()).await?;
        Ok(json!({}))
    }

    /// A task is seen only by its sender, and only at its recipient's endpoint.
    pub(super) async fn find(&self, id: &str) -> Result<(TaskId, IntentStatus), Error> {
        let unknown = || Kind::TaskNotFound.because("you have no task with that ID at this agent");
        let id = id.parse().ok().and_then(TaskId::from_nonce).ok_or_else(unknown)?;
        match self.broker.status(&self.caller, id.nonce(), Duration::ZERO).await {
            Ok(status) if status.from == *self.caller.id() && status.to == self.agent => {
                Ok((id, status))
            }
            Err(why) if why.code != ErrorCode::NotFound => Err(why.into()),
            _ => Err(unknown()),
        }
    }

    /// The task, whose artifact is the text so far while it is being worked on.
    pub(super) async fn describe(&self, id: TaskId, status: &IntentStatus) -> Result<Task, Error> {
        let mut task = Task::new(id, status);
        if task.status.state == TaskState::Working {
            let so_far = self.broker.text_so_far(&self.caller, &status.nonce, MAX_TEXT_BYTES);
            let text = Some(so_far.await?.text).filter(|text| !text.is_empty());
            task.artifacts.extend(text.map(|text| Artifact::reply(vec![Part::Text(text)])));
        }
        Ok(task)
    }

    pub(super) fn stream(&self, task: Task) -> TaskStream {
        TaskStream { broker: self.broker.clone(), caller: self.caller.clone(), task }
    }
}

fn read<'de, T: DeserializeOwned>(params: impl serde::Deserializer<'de>) -> Result<T, Error> {
    serde_path_to_error::deserialize(params).map_err(|why| Kind::InvalidParams.because(why))
}
