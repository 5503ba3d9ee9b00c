//! `listen`.

use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use anyhow::Result;
use beam_client::{Failure, Handlers, Intent, SocketOptions};
use clap::Args;
use serde_json::{json, value::RawValue};
use tokio::sync::mpsc;

use crate::{
    inbox::IntentJson,
    support::{
        exec::Program,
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
  variables  BEAM_INTENT, BEAM_FROM, BEAM_TO, BEAM_NONCE, BEAM_TIMESTAMP, BEAM_ON_BEHALF_OF

It inherits every other variable but BEAM_ADMIN_TOKEN, BEAM_API_KEY, DATABASE_URL and NATS_URL.

Without --exec, each intent is printed and answered with {\"received\": true}.")]
pub struct Listen {
    /// The shell command that answers; nothing that a sender wrote becomes part of it
    #[arg(long, value_name = "CMD")]
    exec: Option<String>,

    /// How long the command may run for one intent
    #[arg(long, default_value = "55s", value_name = "TIME", value_parser = input::span)]
    timeout: Duration,

    /// How many intents to work on at once
    #[arg(long, default_value = "8", value_name = "COUNT")]
    concurrency: NonZeroUsize,

    /// Share the agent's intents with other listeners that say so, instead of replacing them
    #[arg(long)]
    shared: bool,
}

impl Listen {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let program = self.exec.map(|command| Program::new(command, client.id(), self.timeout));
        let (broken, mut output_broken) = mpsc::channel(1);
        let agent = Arc::new(Agent { program, output: session.output, broken });
        let handlers = Handlers::new().otherwise(move |intent| agent.clone().answer(intent));
        let options = SocketOptions::default().shared(self.shared).concurrency(self.concurrency);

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

struct Agent {
    program: Option<Program>,
    output: Output,
    broken: mpsc::Sender<anyhow::Error>,
}

impl Agent {
    async fn answer(self: Arc<Self>, intent: Intent) -> Result<Box<RawValue>, Failure> {
        if let Err(error) = self.print(&intent) {
            // A full channel means that the listener is stopping already.
            let _ = self.broken.try_send(error);
            // Any answer would be final, and nobody has seen this intent. As mail, it comes again.
            return std::future::pending().await;
        }
        match &self.program {
            Some(program) => program.answer(&intent).await.inspect_err(|failure| {
                output::note(format_args!("{} failed: {failure}", intent.nonce()));
            }),
            None => serde_json::value::to_raw_value(&json!({ "received": true }))
                .map_err(Failure::handler_error),
        }
    }

    fn print(&self, intent: &Intent) -> Result<()> {
        let sent = output::time(intent.sent_at());
        let text =
            Text::new().row(&[&sent, intent.sender(), &intent.name(), &intent.payload_json()]);
        self.output.show(&IntentJson::new(intent)?, text)
    }
}
