//! `presence serve`: the process around a [`Daemon`].

use std::{env, os::unix::process::CommandExt, process::Command, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use beam_client::Client;
use beam_presence::{
    daemon::{Config, Daemon, Ending, LogLevel, MAX_TTL},
    home::Home,
};
use clap::{Args, CommandFactory, parser::ValueSource};

use super::endpoint::Endpoint;
use crate::{Cli, output, session::Session, signals::Interrupt};

#[derive(Args)]
pub struct Serve {
    /// How long an activity lasts if its report does not say
    #[arg(long = "ttl-ms", env = "BEACON_TTL_MS", value_name = "MS", value_parser = lifetime)]
    #[arg(default_value = "900000")]
    default_ttl: Duration,

    /// Least severe level to log: error, warn, info or debug
    #[arg(long, env = "BEACON_LOG_LEVEL", value_name = "LEVEL", value_parser = level)]
    #[arg(default_value = "info")]
    log_level: LogLevel,
}

impl Serve {
    pub async fn run(self, endpoint: Endpoint, session: &Session) -> Result<()> {
        // Now, because an upgrade may have replaced the file by the time of a restart.
        let program = env::current_exe().context("cannot find this program's file")?;
        let mut interrupt = Interrupt::watch()?;
        let config = Config {
            home: Home::from_env()?,
            port: endpoint.port,
            default_ttl: self.default_ttl,
            log_level: self.log_level,
            share_as: agent_to_share_as(session)?,
        };
        let reach = match &config.share_as {
            Some(agent) => format!("sharing paths as {}", agent.id()),
            None => "for this machine only".to_owned(),
        };
        let daemon = Daemon::start(config).await?;
        output::note(format_args!("listening on http://{}, {reach}", daemon.address()));

        let ending = interrupt.unless(daemon.asked_to_end()).await.unwrap_or(Ending::Shutdown);
        daemon.stop().await;
        match ending {
            Ending::Shutdown => Ok(()),
            Ending::Restart => Err(Command::new(program).args(env::args_os().skip(1)).exec())
                .context("cannot restart"),
        }
    }
}

/// Only flags on the command line turn sharing on. A daemon that a hook has started inherits
/// `BEAM_URL` and `BEAM_IDENTITY` from a shell in which they were set for some other purpose.
pub fn agent_to_share_as(session: &Session) -> Result<Option<Client>> {
    let arguments = Cli::command().get_matches();
    let is_typed = |flag| arguments.value_source(flag) == Some(ValueSource::CommandLine);
    match (is_typed("url") && session.names_a_directory(), is_typed("identity")) {
        (true, true) => session.client().map(Some),
        (false, false) => Ok(None),
        _ => bail!("sharing needs both --url and --identity, on the command line"),
    }
}

/// As in a report, 0 means the default. So does a variable that is set to nothing.
fn lifetime(text: &str) -> Result<Duration> {
    let ttl = match text.trim() {
        "" | "0" => Config::DEFAULT_TTL,
        milliseconds => Duration::from_millis(milliseconds.parse()?),
    };
    ensure!(ttl <= MAX_TTL, "expected {} at most, which is a week", MAX_TTL.as_millis());
    Ok(ttl)
}

fn level(text: &str) -> Result<LogLevel> {
    match text.trim() {
        "" => Ok(LogLevel::Info),
        name => name.parse().context("expected error, warn, info or debug"),
    }
}
