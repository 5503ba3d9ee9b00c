//! `send`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use beam_client::{
    AgentName, Attachment, BeamId, Client, ErrorCode, IntentDraft, LocalAgent, Nonce, Queued,
    Recipient, Reply, Scope, SendOptions,
};
use clap::Args;

use crate::support::{
    follow::Follower,
    input,
    output::{self, Output, Text},
    session::Session,
    signals::Interrupt,
};

/// Whoever follows a task expects long work, for which a directory's minute is too short.
const FOLLOW_TIMEOUT: Duration = Duration::from_secs(600);

/// A directory takes no frame that is over five minutes old.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(240);
const LOOKUP_PAUSE: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Send {
    /// The recipient's ID or address; echo@beam.directory answers anything
    to: Recipient,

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

    /// How long the recipient has [default: the directory's limit, or 10m with --follow alone]
    #[arg(long, value_name = "TIME", value_parser = input::span)]
    timeout: Option<Duration>,

    /// Show the answer's text and the recipient's notes as they come; with --queue, wait for them
    #[arg(long)]
    follow: bool,

    /// Upload a file and list it in the payload under `files`; repeat it for more
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,

    /// Send nothing unless it can be sealed [default: seal if the recipient has an encryption key]
    #[arg(long)]
    sealed: bool,

    /// Do not seal, nor wait to learn of a key; a key that is pinned is still used
    #[arg(long, conflicts_with = "sealed")]
    plain: bool,
}

impl Send {
    pub async fn run(self, session: &Session) -> Result<()> {
        let sealed = (self.sealed || self.plain).then_some(self.sealed);
        let (client, output) = (session.client()?.with_sealed_calls(sealed), session.output);
        let draft = self.draft(session, &client).await?;
        if self.follow {
            return self.follow(client, draft, output).await;
        }
        if self.queue {
            let queued = self.queue(&client, &draft).await?;
            let text = Text::new()
                .line(format_args!("Queued until {}.", output::time(queued.expires_at)))
                .line(format_args!("Follow it with: {}", follow_command(&queued.nonce)));
            return output.show(&queued, text);
        }
        show(&client.send_draft_within(&draft, self.timeout).await?, output)
    }

    async fn draft(&self, session: &Session, client: &Client) -> Result<IntentDraft> {
        let mut draft = Client::draft(&self.to, &self.intent, &input::payload(&self.payload)?)?;
        draft.on_behalf_of.clone_from(&self.on_behalf_of);
        draft.nonce = self.nonce.clone().unwrap_or(draft.nonce);
        if !self.attach.is_empty() {
            let account = session.account_of(client, Scope::Run).await?;
            for path in &self.attach {
                account.attach(&mut draft, &Attachment::path(path)).await?;
            }
        }
        Ok(draft)
    }

    /// Mail does not need the recipient's directory, but the first lookup of its key does.
    async fn queue(&self, client: &Client, draft: &IntentDraft) -> Result<Queued> {
        let (is_address, began) = (matches!(self.to.name(), AgentName::Address(_)), Instant::now());
        let mut has_said_why = false;
        loop {
            match client.queue_draft_within(draft, self.timeout).await {
                Err(why)
                    if is_address
                        && why.is_refusal(ErrorCode::Unavailable)
                        && began.elapsed() < LOOKUP_PATIENCE =>
                {
                    if !std::mem::replace(&mut has_said_why, true) {
                        output::note(format_args!(
                            "Waiting to learn whether {} has an encryption key, as --plain would not: {why}",
                            self.to
                        ));
                    }
                }
                outcome => return Ok(outcome?),
            }
            tokio::time::sleep(LOOKUP_PAUSE).await;
        }
    }

    /// Ctrl-C cancels a live intent, whose answer nobody would read. Mail is meant to outlast it.
    async fn follow(&self, client: Client, draft: IntentDraft, output: Output) -> Result<()> {
        let timeout = self.timeout.or((!self.queue).then_some(FOLLOW_TIMEOUT));
        let options = SendOptions::new().live(!self.queue).timeout(timeout);
        let (agent, nonce) = (LocalAgent::from_client(client).await?, draft.nonce.clone());
        let mut follower = Follower::new(output);
        let following = async {
            let mut call = agent.send_draft(draft, options).await?;
            follower.show_progress(&mut call).await?;
            let reply = call.result().await?;
            match reply.failure() {
                Some(_) => show(&reply, output),
                None => follower.show_the_rest(&reply).await,
            }
        };
        let outcome = Interrupt::watch()?.unless(following).await;
        follower.end_line()?;
        match outcome {
            Ok(outcome) => outcome,
            Err(_) if self.queue => bail!("interrupted; it goes on: {}", follow_command(&nonce)),
            Err(_) => {
                agent.account().cancel(&nonce).await?;
                bail!("interrupted, and the task is cancelled")
            }
        }
    }
}

/// A failure is printed for scripts, and is the command's error too.
fn show(reply: &Reply, output: Output) -> Result<()> {
    let payload = reply.payload_json();
    output.show(reply, payload.iter().fold(Text::new(), Text::line))?;
    Ok(payload.map(drop)?)
}

fn follow_command(nonce: &Nonce) -> String {
    format!("beam-directory status {nonce} --follow")
}
