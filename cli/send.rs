//! `send`.

use std::time::Duration;

use anyhow::Result;
use beam_client::{BeamId, Client, Nonce};
use clap::Args;

use crate::support::{
    input,
    output::{self, Text},
    session::Session,
};

#[derive(Args)]
pub struct Send {
    /// The recipient; echo@beam.directory answers anything
    to: BeamId,

    /// What is asked for, such as greet
    intent: String,

    /// A JSON object, or - to read one from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    payload: String,

    /// Leave it in the recipient's mailbox instead of waiting for the answer
    #[arg(long)]
    queue: bool,

    /// Speak for an agent that has delegated this intent
    #[arg(long, value_name = "ID")]
    on_behalf_of: Option<BeamId>,

    /// The intent's name for `status` [default: a random one]
    #[arg(long)]
    nonce: Option<Nonce>,

    /// How long to wait for the answer
    #[arg(long, default_value = "65s", value_name = "TIME", value_parser = input::span)]
    timeout: Duration,
}

impl Send {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?.with_timeout(self.timeout);
        let mut draft = Client::draft(&self.to, &self.intent, &input::payload(&self.payload)?)?;
        draft.on_behalf_of = self.on_behalf_of;
        draft.nonce = self.nonce.unwrap_or(draft.nonce);

        if self.queue {
            let queued = client.queue_draft(&draft).await?;
            let text = Text::new()
                .line(format_args!("Queued until {}.", output::time(queued.expires_at)))
                .line(format_args!("Follow it with: beam-directory status {}", queued.nonce));
            return session.output.show(&queued, text);
        }
        let reply = client.send_draft(&draft).await?;
        let payload = reply.payload_json();
        let text = payload.iter().fold(Text::new(), Text::line);
        session.output.show(&reply, text)?;
        Ok(payload.map(drop)?)
    }
}
