//! `presence start`, `stop` and `restart`.

use std::net::TcpListener;

use anyhow::{Context, Result, bail, ensure};
use beam_presence::{
    client::Client,
    daemon::open_port,
    home::Home,
    wire::{Health, SharingStatus},
};
use clap::Args;
use serde_json::json;

use super::{
    endpoint::{Endpoint, background_daemon},
    serve::{Settings, give_port},
    sharing::{Choice, HOW_TO_STOP, Record},
    status::describe,
};
use crate::support::{
    output::{Output, Text},
    session::Session,
};

/// While hooks run, one of them can start a daemon the moment that the port is free.
const RETRIES: usize = 20;

#[derive(Args)]
pub struct Start {
    /// Changes nothing: the daemon is always detached
    #[arg(long, short, hide = true)]
    detach: bool,

    #[command(flatten)]
    settings: Settings,
}

impl Start {
    pub async fn run(self, endpoint: Endpoint, session: &Session) -> Result<()> {
        let (client, choice) = (endpoint.client(), self.settings.choice(session)?);
        let wanted = choice.as_ref().map(Choice::agent).transpose()?;
        let suits = |running: &Health| {
            running.is_ours() && wanted.as_ref().is_none_or(|it| shares_as(running, it.as_ref()))
        };
        let running = client.health().await?;
        let home = Home::from_env()?;
        let earlier = choice.as_ref().map(|_| Record::read(&home)).transpose()?;
        // Before the port is free, so that a daemon that a hook starts meanwhile follows it.
        choice.iter().try_for_each(|choice| choice.record(&home))?;
        let news = match &running {
            // One that fails to share may hold a key that has since been replaced.
            Some(it) if suits(it) && (choice.is_none() || failure(it).is_none()) => {
                "is already running, with the flags it had,"
            }
            _ => {
                if let Err(error) = replace_daemon(endpoint, &self.settings.flags()).await {
                    earlier.iter().try_for_each(|record| record.write(&home))?;
                    return Err(error);
                }
                news_of_start(running.as_ref())
            }
        };
        let health = client.settled().await?;
        if let Some(why) = failure(&health).filter(|_| choice.is_some()) {
            bail!("the daemon runs, but cannot share: {why}. It keeps trying; {HOW_TO_STOP}");
        }
        announce(news, client, &health, session.output)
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
    ensure!(Choice::typed(session, false)?.is_none(), keeps_its_flags);
    let client = endpoint.client();
    let running = client.health().await?;
    let news = if running.as_ref().is_some_and(Health::is_ours) {
        client.restart().await.context("cannot restart the daemon")?;
        "has restarted"
    } else {
        replace_daemon(endpoint, &[]).await?;
        news_of_start(running.as_ref())
    };
    announce(news, client, &client.settled().await?, session.output)
}

/// The activities of a daemon that is in the way carry over.
async fn replace_daemon(endpoint: Endpoint, flags: &[String]) -> Result<()> {
    let mut daemon = background_daemon(endpoint.port)?;
    give_port(daemon.args(flags), win_port(endpoint).await?);
    Ok(endpoint.client().start(daemon).await?)
}

async fn win_port(endpoint: Endpoint) -> Result<TcpListener> {
    let mut retries = 0..RETRIES;
    loop {
        endpoint.client().stop().await?;
        let port = open_port(endpoint.port).await;
        if port.is_ok() || retries.next().is_none() {
            return Ok(port?);
        }
    }
}

fn shares_as(daemon: &Health, agent: Option<&beam_client::Client>) -> bool {
    let actual = daemon.sharing.as_ref().map(|it| (it.machine.as_str(), it.directory.as_str()));
    actual == agent.map(|agent| (agent.id().as_str(), agent.directory().url()))
}

fn failure(daemon: &Health) -> Option<&str> {
    daemon.sharing.as_ref().and_then(|SharingStatus { error, .. }| error.as_deref())
}

fn news_of_start(predecessor: Option<&Health>) -> &'static str {
    match predecessor {
        Some(daemon) if !daemon.is_ours() => "has taken the place of agent-beacon's",
        _ => "has started",
    }
}

fn announce(news: &str, client: Client, health: &Health, output: Output) -> Result<()> {
    let url = client.url();
    let text = Text::new().line(format_args!("The daemon {news} at {url}"));
    let text = text.field("Sharing", health.sharing.as_ref().map(describe));
    output.show(&json!({ "url": url, "sharing": health.sharing }), text)
}
