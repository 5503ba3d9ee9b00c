//! `listen`.

use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use beam_client::{Failure, Handlers, Intent, ProgressReport, SocketOptions, Task};
use clap::Args;
use serde_json::{Value, json, value::RawValue};
use tokio::sync::mpsc;

use crate::{
    inbox::IntentJson,
    support::{
        exec::{Exec, Program},
        input,
        output::{self, Output, Text},
        session::Session,
        signals::Interrupt,
    },
};

#[derive(Args)]
#[command(after_help = "\
With --exec, the command runs once for each intent:
  stdin      the payload, a JSON object on one line
  stdout     the answer: a JSON object, or any other text, which is sent as {\"message\": TEXT}
  exit code  anything but 0 is a failure, with stdout as its reason
  \"$@\"       with --files, the paths of the files that came with it
  variables  BEAM_INTENT, BEAM_FROM, BEAM_TO, BEAM_NONCE, BEAM_TIMESTAMP, BEAM_ON_BEHALF_OF

It is killed when the sender cancels. It inherits every other variable but BEAM_ADMIN_TOKEN,
BEAM_API_KEY, DATABASE_URL and NATS_URL.

Without --exec, each intent is printed and answered with {\"received\": true}.")]
pub struct Listen {
    #[command(flatten)]
    exec: Exec,

    /// How many intents to work on at once
    #[arg(long, default_value = "8", value_name = "COUNT")]
    concurrency: NonZeroUsize,

    /// How long a running command's intent stays with this listener after it has died
    #[arg(long, default_value = "60s", value_name = "TIME", value_parser = lease)]
    lease: Duration,

    /// Share the agent's intents with other listeners that say so, instead of replacing them
    #[arg(long)]
    shared: bool,

    /// Publish an encryption key, and answer plain intents with SEALING_REQUIRED
    #[arg(long)]
    sealed: bool,
}

impl Listen {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let client = if self.sealed { client.into_sealed().await? } else { client };
        let (broken, mut output_broken) = mpsc::channel(1);
        let log = Log { output: session.output, broken };
        let handlers = match self.exec.program(client.id()).map(Arc::new) {
            Some(program) => {
                Handlers::new().on_task("*", move |task| log.clone().run(program.clone(), task))
            }
            None => Handlers::new().otherwise(move |intent| log.clone().acknowledge(intent)),
        };
        let options = SocketOptions::default()
            .shared(self.shared)
            .concurrency(self.concurrency)
            .lease(self.lease);

        output::log_warnings();
        let mut interrupt = Interrupt::watch()?;
        let connection = interrupt.unless(client.connect_with(handlers, options)).await??;
        let (id, url) = (client.id(), client.directory().url());
        output::note(format_args!("Listening as {id} at {url}. Ctrl-C stops."));

        let outcome = tokio::select! {
            error = connection.ended() => Err(error.into()),
            Some(error) = output_broken.recv() => Err(error),
            () = interrupt.received() => Ok(()),
        };
        interrupt.unless(connection.close()).await?;
        outcome
    }
}

fn lease(text: &str) -> Result<Duration> {
    let (lease, allowed) = (input::span(text)?, ProgressReport::LEASE_SECONDS);
    let (shortest, longest) = (allowed.start(), allowed.end());
    ensure!(allowed.contains(&lease.as_secs_f64()), "a lease has {shortest} to {longest} seconds");
    Ok(lease)
}

/// Prints each intent before it is answered.
#[derive(Clone)]
struct Log {
    output: Output,
    broken: mpsc::Sender<anyhow::Error>,
}

impl Log {
    async fn acknowledge(self, intent: Intent) -> Result<Value, Failure> {
        self.record(&intent).await;
        Ok(json!({ "received": true }))
    }

    async fn run(self, program: Arc<Program>, task: Task) -> Result<Box<RawValue>, Failure> {
        self.record(task.intent()).await;
        program.answer(&task).await.inspect_err(|failure| {
            output::note(format_args!("{} failed: {failure}", task.nonce()));
        })
    }

    async fn record(&self, intent: &Intent) {
        if let Err(error) = self.print(intent) {
            // A full channel means that the listener is stopping already.
            let _ = self.broken.try_send(error);
            // Any answer would be final, and nobody has seen this intent. As mail, it comes again.
            std::future::pending().await
        }
    }

    fn print(&self, intent: &Intent) -> Result<()> {
        let sent = output::time(intent.sent_at());
        let text = Text::new().row(&[
            &sent,
            &intent.sender_name(),
            &intent.name(),
            &intent.payload_json(),
        ]);
        self.output.show(&IntentJson::new(intent)?, text)
    }
}
