//! The functions that answer intents, by name.

use std::{collections::HashMap, fmt, panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, Intent, Message, client::CONVERSATION};

const ANY_INTENT: &str = "*";

type Outcome = Result<Box<RawValue>, Failure>;
type Handler = Arc<dyn Fn(Intent) -> BoxFuture<'static, Outcome> + Send + Sync>;

/// A recipient's reason for not doing what was asked. The sender sees all of it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message} ({code})")]
#[non_exhaustive]
pub struct Failure {
    /// For programs, such as `OUT_OF_STOCK`.
    pub code: String,
    /// For people.
    pub message: String,
}

impl Failure {
    /// A failure with a code of the agent's own choosing.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    /// A failure with the code that every Beam client gives to a handler that broke.
    pub fn handler_error(message: impl ToString) -> Self {
        Self::new("INTENT_HANDLER_ERROR", message.to_string())
    }
}

/// Lets a handler that calls other agents use `?`.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::handler_error(error)
    }
}

/// What an agent does with the intents that it gets. Cheap to clone.
#[derive(Clone, Default)]
#[must_use]
pub struct Handlers(HashMap<String, Handler>);

impl Handlers {
    /// Answers everything with the failure `INTENT_NOT_FOUND`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers the intents called `name` with what `handler` returns.
    pub fn on<F, Answer, Payload>(mut self, name: impl Into<String>, handler: F) -> Self
    where
        F: Fn(Intent) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Payload, Failure>> + Send + 'static,
        Payload: Serialize,
    {
        let erased = move |intent| {
            let answer = handler(intent);
            async { to_raw_value(&answer.await?).map_err(Failure::handler_error) }.boxed()
        };
        self.0.insert(name.into(), Arc::new(erased));
        self
    }

    /// Answers the intents that have no handler of their own.
    pub fn otherwise<F, Answer, Payload>(self, handler: F) -> Self
    where
        F: Fn(Intent) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Payload, Failure>> + Send + 'static,
        Payload: Serialize,
    {
        self.on(ANY_INTENT, handler)
    }

    /// Answers what [`Client::talk`](crate::Client::talk) sends, in the same thread.
    pub fn on_talk<F, Answer>(self, handler: F) -> Self
    where
        F: Fn(Message, Intent) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Message, Failure>> + Send + 'static,
    {
        self.on(CONVERSATION, move |intent| {
            let heard = intent.payload::<Message>();
            let turn = heard.map(|heard| (heard.thread_id.clone(), handler(heard, intent)));
            async {
                let (thread_id, answer) = turn?;
                Ok(Message { thread_id, ..answer.await? })
            }
        })
    }

    /// Runs the handler for `intent`. A [`Connection`](crate::Connection) calls this itself; it is
    /// public for intents from an inbox or a webhook. A panic becomes a failure.
    pub async fn handle(&self, intent: Intent) -> Result<Box<RawValue>, Failure> {
        let Some(handler) = self.0.get(intent.name()).or_else(|| self.0.get(ANY_INTENT)) else {
            let message = format!("this agent has no handler for {:?}", intent.name());
            return Err(Failure::new("INTENT_NOT_FOUND", message));
        };
        let outcome = AssertUnwindSafe(async { handler(intent).await }).catch_unwind().await;
        outcome.unwrap_or_else(|_| Err(Failure::handler_error("the handler panicked")))
    }
}

impl fmt::Debug for Handlers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
