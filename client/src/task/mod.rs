//! An intent that is being worked on.

mod answer;
mod output;
mod reporter;
mod run;

use std::sync::Arc;

use beam_protocol::{AgentName, BeamId, Nonce};
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use self::output::Output;
pub(crate) use self::run::{Performed, Worker};
use crate::{
    Attachment, Client, Error, Failure, File, Intent, Result,
    retry::{PATIENCE, persist},
};

/// What a handler of [`Handlers::on_task`](crate::Handlers::on_task) gets: the intent, and the
/// means to tell its sender how the work goes. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Task(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    intent: Intent,
    /// `None` under [`Handlers::handle`](crate::Handlers::handle), which has no agent.
    client: Option<Client>,
    output: Output,
    over: CancellationToken,
}

impl Task {
    pub(crate) fn new(intent: Intent, client: Option<Client>) -> Self {
        let (output, over) = (Output::new(intent.is_sealed()), CancellationToken::new());
        Self(Arc::new(Shared { intent, client, output, over }))
    }

    /// The intent, for its name, its deadline and the rest.
    pub fn intent(&self) -> &Intent {
        &self.0.intent
    }

    /// Who asks.
    pub fn sender(&self) -> &BeamId {
        self.intent().sender()
    }

    /// The sender's address if it wrote from one or is at another directory, and else its ID.
    pub fn sender_name(&self) -> AgentName {
        self.intent().sender_name()
    }

    /// Names the task. It is the same when the task is run again after a crash.
    pub fn nonce(&self) -> &Nonce {
        self.intent().nonce()
    }

    /// The payload. In a handler, `?` tells the sender what is wrong with it.
    pub fn payload<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        self.intent().payload()
    }

    /// The files that came with it.
    pub fn files(&self) -> Vec<File> {
        self.intent().files()
    }

    /// Adds a piece to the answer's text, which followers see as it grows. It never waits: small
    /// pieces are gathered into a few reports a second. Past 64 MiB the task fails.
    pub fn write(&self, text: impl AsRef<str>) {
        self.0.output.write(text.as_ref());
    }

    /// Tells followers what the handler is doing now, in up to 2,000 characters. A note that has
    /// not left yet is replaced.
    pub fn note(&self, note: impl AsRef<str>) {
        self.0.output.note(note.as_ref());
    }

    /// Uploads a file, which the answer will list under `files`. It is sealed if the task is.
    pub async fn attach(&self, attachment: Attachment) -> Result<()> {
        let client = self.0.client.as_ref().ok_or_else(|| {
            Error::Invalid("`Handlers::handle` cannot upload files: use `Client::work_on`".into())
        })?;
        let sealed = self.intent().is_sealed();
        let upload =
            || async { client.running_account().await?.store_file(&attachment, sealed).await };
        self.0.output.add_file(persist(PATIENCE, upload).await?);
        Ok(())
    }

    /// Whether the handler has returned or been dropped. A thread that it started should ask this
    /// now and then, since dropping the handler does not stop a thread.
    pub fn is_over(&self) -> bool {
        self.0.over.is_cancelled()
    }
}
