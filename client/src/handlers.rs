//! The functions that answer intents, by name.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    panic::AssertUnwindSafe,
    sync::Arc,
};

use futures_util::{FutureExt, future::BoxFuture};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, Intent, Message, Task, client::CONVERSATION};

const ANY_INTENT: &str = "*";

pub(crate) type Outcome = Result<Box<RawValue>, Failure>;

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
pub struct Handlers(HashMap<String, Kind>);

impl Handlers {
    /// Answers everything with the failure `INTENT_NOT_FOUND`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Works on the intents called `name`, or with `*` on all that have no handler of their own.
    ///
    /// The handler returns anything that serialises as an object, a string for `{"message": …}`, or
    /// `()`. The text that it has [written](Task::write) becomes the `message` if there is no
    /// other, and a `message` that would not fit goes as the file `message.txt`.
    ///
    /// It may take as long as its sender allows: while it runs, nobody else gets the task. It is
    /// dropped, and no result is sent, when the task is cancelled or has gone to another worker.
    pub fn on_task<F, Answer, Payload>(mut self, name: impl Into<String>, handler: F) -> Self
    where
        F: Fn(Task) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Payload, Failure>> + Send + 'static,
        Payload: Serialize,
    {
        self.0.insert(name.into(), Kind::Task(Handler::new(handler)));
        self
    }

    /// Answers the intents called `name` with the object that `handler` returns. Unlike one of
    /// [`on_task`](Self::on_task), it is never cancelled and holds no lease, so it must be quick.
    pub fn on<F, Answer, Payload>(mut self, name: impl Into<String>, handler: F) -> Self
    where
        F: Fn(Intent) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Payload, Failure>> + Send + 'static,
        Payload: Serialize,
    {
        self.0.insert(name.into(), Kind::Plain(Handler::new(handler)));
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

    /// Runs the handler for `intent`, and tells nobody how it goes: for a webhook that answers in
    /// its response. [`Client::work_on`](crate::Client::work_on) also reports progress and holds a
    /// lease. A panic becomes a failure.
    pub async fn handle(&self, intent: Intent) -> Result<Box<RawValue>, Failure> {
        match self.find(&intent) {
            Some(Kind::Plain(handler)) => handler.run(intent).await,
            Some(Kind::Task(handler)) => Task::new(intent, None).answer_with(handler).await,
            None => {
                let message = format!("this agent has no handler for {:?}", intent.name());
                Err(Failure::new("INTENT_NOT_FOUND", message))
            }
        }
    }

    /// In the order of the alphabet, so that a profile made of them stays the same.
    pub(crate) fn names(&self) -> BTreeSet<&str> {
        self.0.keys().map(String::as_str).filter(|name| *name != ANY_INTENT).collect()
    }

    pub(crate) fn find(&self, intent: &Intent) -> Option<&Kind> {
        self.0.get(intent.name()).or_else(|| self.0.get(ANY_INTENT))
    }
}

/// A handler, by what it takes.
#[derive(Clone)]
pub(crate) enum Kind {
    Plain(Handler<Intent>),
    Task(Handler<Task>),
}

#[derive(Clone)]
pub(crate) struct Handler<Input>(Arc<dyn Fn(Input) -> BoxFuture<'static, Outcome> + Send + Sync>);

impl<Input> Handler<Input> {
    fn new<Answer, Payload>(handler: impl Fn(Input) -> Answer + Send + Sync + 'static) -> Self
    where
        Answer: Future<Output = Result<Payload, Failure>> + Send + 'static,
        Payload: Serialize,
    {
        Self(Arc::new(move |input| {
            let answer = handler(input);
            async { to_raw_value(&answer.await?).map_err(Failure::handler_error) }.boxed()
        }))
    }

    pub async fn run(&self, input: Input) -> Outcome {
        let outcome = AssertUnwindSafe(async { self.0(input).await }).catch_unwind().await;
        outcome.unwrap_or_else(|_| Err(Failure::handler_error("the handler panicked")))
    }
}

impl fmt::Debug for Handlers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
