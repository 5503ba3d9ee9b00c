//! `presence serve`: the process around a [`Daemon`].

use std::{
    env,
    fs::File,
    io,
    net::TcpListener,
    os::{
        fd::{AsFd, OwnedFd},
        unix::process::CommandExt,
    },
    path::Path,
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use beam_presence::{
    daemon::{Config, Daemon, Ending, LogLevel, MAX_TTL},
    home::Home,
};
use clap::Args;

use super::{
    endpoint::Endpoint,
    sharing::{self, Choice},
};
use crate::support::{output, session::Session, signals::Interrupt};

/// The flag of a daemon that another command has started.
pub const DETACHED: &str = "--detached";
const PORT_ON_STDIN: &str = "--port-on-stdin";
const FIRST_AFTER_STDERR: i32 = 3;

#[derive(Args)]
pub struct Serve {
    /// Let go of the files that the starter had open
    #[arg(long, hide = true)]
    detached: bool,

    /// Serve on the listener that is open as stdin
    #[arg(long, hide = true)]
    port_on_stdin: bool,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
pub struct Settings {
    /// How long an activity lasts if its report does not say
    #[arg(long = "ttl-ms", env = "BEACON_TTL_MS", value_name = "MS", value_parser = lifetime)]
    #[arg(default_value = "900000")]
    default_ttl: Duration,

    /// Least severe level to log: error, warn, info or debug
    #[arg(long, env = "BEACON_LOG_LEVEL", value_name = "LEVEL", value_parser = level)]
    #[arg(default_value = "info")]
    log_level: LogLevel,

    /// Stop sharing, until --url and --identity ask for it again
    #[arg(long)]
    no_sharing: bool,
}

impl Settings {
    /// What the command line says about sharing, if anything.
    pub fn choice(&self, session: &Session) -> Result<Option<Choice>> {
        Choice::typed(session, self.no_sharing)
    }

    /// The flags for a daemon in the background, which learns about sharing from its home.
    pub fn flags(&self) -> [String; 2] {
        let ttl_ms = self.default_ttl.as_millis();
        [format!("--ttl-ms={ttl_ms}"), format!("--log-level={}", self.log_level)]
    }
}

impl Serve {
    pub async fn run(self, endpoint: Endpoint, session: &Session) -> Result<()> {
        // Now, because an upgrade may have replaced the file by the time of a restart.
        let program = env::current_exe().context("cannot find this program's file")?;
        let port = self.port_on_stdin.then(take_port_from_stdin).transpose()?;
        if self.detached {
            // It would hold a caller's `flock` for good. The starter cannot see to this, since the
            // command of a `run` must inherit such files, and only an exec closes them safely.
            close_fds::set_fds_cloexec_threadsafe(FIRST_AFTER_STDERR, &[]);
            return start_over(&program, port);
        }
        let mut interrupt = Interrupt::watch()?;
        let (home, choice) = (Home::from_env()?, self.settings.choice(session)?);
        let config = Config {
            home: home.clone(),
            port: endpoint.port,
            default_ttl: self.settings.default_ttl,
            log_level: self.settings.log_level,
            share_as: choice
                .as_ref()
                .map_or_else(|| sharing::recorded_agent(&home), Choice::agent)?,
        };
        let reach = match &config.share_as {
            Some(agent) => format!("sharing paths as {}", agent.id()),
            None => "for this machine only".to_owned(),
        };
        let daemon = match port {
            Some(port) => Daemon::take_over(port, config).await?,
            None => Daemon::start(config).await?,
        };
        choice.iter().try_for_each(|choice| choice.record(&home))?;
        output::note(format_args!("listening on http://{}, {reach}", daemon.address()));

        let ending = interrupt.unless(daemon.asked_to_end()).await.unwrap_or(Ending::Shutdown);
        match ending {
            Ending::Shutdown => daemon.stop().await,
            Ending::Restart => start_over(&program, Some(daemon.hand_over().await))?,
        }
        Ok(())
    }
}

/// Replaces this process with `program`, under the same command line.
fn start_over(program: &Path, port: Option<TcpListener>) -> Result<()> {
    let mut successor = Command::new(program);
    successor.args(env::args_os().skip(1).filter(|it| it != DETACHED && it != PORT_ON_STDIN));
    if let Some(port) = port {
        give_port(&mut successor, port);
    }
    Err(successor.exec()).context("cannot restart")
}

/// It travels as stdin, the one inherited file that a program can take without unsafe code.
pub fn give_port(daemon: &mut Command, port: TcpListener) {
    daemon.arg(PORT_ON_STDIN).stdin(OwnedFd::from(port));
}

/// Leaves nothing behind that would keep the port open after a stop.
fn take_port_from_stdin() -> Result<TcpListener> {
    let stdin = io::stdin().as_fd().try_clone_to_owned()?;
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    Ok(stdin.into())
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
