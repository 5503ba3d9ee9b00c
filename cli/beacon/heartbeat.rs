//! `beacon heartbeat`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use beam_client::{
    Account, Scope,
    beacon::{AgentRef, Draft, Heartbeat, Peer, Status},
};
use clap::{Args, Subcommand};
use tokio::time::{Instant, sleep};

use super::{Keys, agent::Acting, choice, route::Route};
use crate::support::{
    input::{self, Paging},
    output::{self, Text},
    session::Session,
    signals::Interrupt,
};

#[derive(Subcommand)]
pub enum Command {
    /// Say that this agent is alive
    Send(Beat),
    /// Show when an agent was last heard from
    Status {
        /// A bcn_ ID or a Beam ID [default: this agent]
        agent: Option<AgentRef>,
    },
    /// List the agents that have gone quiet
    Silent(Paging),
    /// Be told by intent when an agent goes silent
    Watch {
        /// A bcn_ ID or a Beam ID
        agent: AgentRef,
    },
    /// Stop watching an agent
    Unwatch {
        /// A bcn_ ID or a Beam ID
        agent: AgentRef,
    },
    /// List the agents that this one watches
    #[command(visible_alias = "peers")]
    Watches(Paging),
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let output = session.output;
        match self {
            Self::Send(beat) => beat.run(session, keys).await,
            Self::Status { agent } => {
                let agent = keys.or_own(session, Acting::AsSender, agent).await?;
                let peer = session.directory()?.peer(&agent).await?;
                let peer = peer.with_context(|| format!("the directory does not know {agent}"))?;
                output.show(&peer, table(std::slice::from_ref(&peer), ""))
            }
            Self::Silent(paging) => {
                let page = session.directory()?.silent_peers(paging.cursor.as_deref()).await?;
                let text = table(&page.items, "Nobody has gone silent.");
                output.show(&page, text.more(page.next_cursor.as_deref()))
            }
            Self::Watch { agent } => {
                let watch = async |own: &Account| own.watch(&agent).await;
                keys.with_account(session, Scope::Full, watch).await?;
                let peer = session.directory()?.peer(&agent).await?;
                if peer.is_some_and(|peer| peer.beats == 0 && peer.last_heartbeat_at.is_none()) {
                    output::note("warning: it cannot go silent until it has sent a heartbeat");
                }
                output.done(format_args!("An intent will tell when {agent} goes silent."))
            }
            Self::Unwatch { agent } => {
                let unwatch = async |own: &Account| own.unwatch(&agent).await;
                keys.with_account(session, Scope::Full, unwatch).await?;
                output.done(format_args!("{agent} is no longer watched."))
            }
            Self::Watches(paging) => {
                let list = async |own: &Account| own.watches(paging.cursor.as_deref()).await;
                let page = keys.with_account(session, Scope::Run, list).await?;
                let text = table(&page.items, "This agent watches nobody.");
                output.show(&page, text.more(page.next_cursor.as_deref()))
            }
        }
    }
}

fn table(peers: &[Peer], if_empty: &str) -> Text {
    let heading = ["ID", "AGENT", "ASSESSMENT", "BEATS", "LAST HEARD"];
    Text::table(&heading, peers, if_empty, |text, peer| {
        let id = peer.agent_id.map_or("-".to_owned(), |id| id.to_string());
        let heard = peer.last_heartbeat_at.map_or("-".to_owned(), output::time);
        text.row(&[&id, &peer.beam_id, &output::name(peer.assessment), &peer.beats, &heard])
    })
}

#[derive(Args)]
pub struct Beat {
    /// How it is doing
    #[arg(long, default_value_t, value_parser = choice::<Status>(), ignore_case = true)]
    status: Status,
    /// Its display name, which a directory takes at first contact; a card changes it later
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
    /// Keep beating at this interval, such as 5m, and say shutting_down on Ctrl-C
    #[arg(long, value_name = "TIME", value_parser = input::span)]
    every: Option<Duration>,
    #[command(flatten)]
    route: Route,
}

impl Beat {
    async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let (key, started) = (keys.secret(session)?, Instant::now());
        let mut beat_count = 0;
        let mut send = async |status| {
            beat_count += 1;
            let (name, uptime_s) = (self.name.clone(), started.elapsed().as_secs());
            let draft = Draft::from(Heartbeat { name, status, beat_count, uptime_s });
            self.route.deliver(session, keys, &draft.sign(&key)?, "The heartbeat").await
        };
        let Some(interval) = self.every else { return send(self.status).await };
        ensure!(interval >= Duration::from_secs(1), "--every must be a second or more");

        let mut interrupt = Interrupt::watch()?;
        // The first failure is most likely a wrong address, and later ones an outage.
        send(self.status).await?;
        while interrupt.unless(sleep(interval)).await.is_ok() {
            match send(self.status).await {
                Err(error) if error.is::<beam_client::Error>() => session.output.fail(&error),
                outcome => outcome?,
            }
        }
        send(Status::ShuttingDown).await
    }
}
