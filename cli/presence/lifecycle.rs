//! `presence start`, `stop` and `restart`.

use std::{env, process::Command};

use anyhow::{Context, Result, ensure};
use beam_presence::{client::Client, wire::Health};
use clap::Args;
use serde_json::json;

use super::{
    endpoint::{Endpoint, local_daemon},
    serve::{Serve, agent_to_share_as},
};
use crate::{
    output::{Output, Text},
    session::Session,
};

#[derive(Args)]
pub struct Start {
    /// Changes nothing: the daemon is always detached
    #[arg(long, short, hide = true)]
    detach: bool,

    /// Be the daemon. Added to the same command line, it passes on every flag as it was typed.
    #[arg(long, hide = true)]
    foreground: bool,

    #[command(flatten)]
    serve: Serve,
}

impl Start {
    pub async fn run(self, endpoint: Endpoint, session: &Session) -> Result<()> {
        if self.foreground {
            return self.serve.run(endpoint, session).await;
        }
        ensure!(endpoint.port != 0, "a daemon in the background needs a port that clients know");
        let client = endpoint.client();
        let wanted = agent_to_share_as(session)?.map(|agent| agent.id().to_string());
        let suits = |running: &Health| {
            let machine = running.sharing.as_ref().map(|sharing| &sharing.machine);
            wanted.is_none() || machine == wanted.as_ref()
        };
        if client.health().await?.as_ref().is_some_and(suits) {
            return announce("is already running, with the flags it had,", client, session.output)
                .await;
        }
        // Often a hook has started one that does not share. Its activities carry over.
        client.stop().await?;
        let mut daemon = Command::new(env::current_exe()?);
        daemon.args(env::args_os().skip(1).filter(|arg| arg != "--")).arg("--foreground");
        client.start(daemon).await?;
        let has_won = client.health().await?.as_ref().is_some_and(suits);
        ensure!(has_won, "a daemon that does not share took the port first: try again");
        announce("has started", client, session.output).await
    }
}

pub async fn stop(endpoint: Endpoint, output: Output) -> Result<()> {
    let client = endpoint.client();
    let stopped = client.stop().await.context("cannot stop the daemon")?;
    let line = match stopped {
        true => "The daemon has stopped.".to_owned(),
        false => format!("No daemon runs at {}.", client.url()),
    };
    output.show(&json!({ "stopped": stopped }), Text::new().line(line))
}

pub async fn restart(endpoint: Endpoint, session: &Session) -> Result<()> {
    let keeps_its_flags = "a restart keeps the daemon's flags: to share, use `presence start`";
    ensure!(agent_to_share_as(session)?.is_none(), keeps_its_flags);
    let client = endpoint.client();
    if client.restart().await.context("cannot restart the daemon")? {
        return announce("has restarted", client, session.output).await;
    }
    client.start(local_daemon(endpoint.port)?).await?;
    announce("has started", client, session.output).await
}

async fn announce(news: &str, client: Client, output: Output) -> Result<()> {
    let (url, sharing) = (client.url(), client.health().await?.and_then(|health| health.sharing));
    let text = Text::new().line(format_args!("The daemon {news} at {url}"));
    let text = text.field("Sharing as", sharing.as_ref().map(|sharing| &sharing.machine));
    output.show(&json!({ "url": url, "sharing": sharing }), text)
}
