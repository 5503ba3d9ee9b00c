//! An activity that lasts as long as a command runs.

use std::{
    convert::Infallible,
    io, mem,
    process::{Command, ExitStatus},
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::{Handle, SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::Origin,
};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

use crate::{
    client::{self, Client},
    phrase,
    wire::{Activity, Filter, Lease, Report, Reported},
};

/// So that one lost renewal does not end the activity.
const RENEWALS_PER_LIFETIME: u32 = 3;

/// A renewal may be far off, and would take the lease anew without showing that it was gone.
const LEASE_CHECK_INTERVAL: Duration = Duration::from_secs(2);

const LEASE_LOST: &str =
    "the lease was lost while the command ran: somebody ended it, or it expired";

/// How a run ended.
#[derive(Debug)]
pub enum Outcome {
    /// The command ran.
    Exited(ExitStatus),
    /// The command was not started, because somebody else holds the lease that was asked for.
    LeaseRefused,
    /// The command was not started, because the daemon did not take the request for a lease.
    RequestRefused(client::Error),
}

/// A command's activity.
pub struct Run<F> {
    client: Client,
    report: Report,
    lifetime: Duration,
    warn: F,
    last_warning: Option<String>,
    holds_lease: bool,
}

impl<F: FnMut(&str)> Run<F> {
    /// The activity outlasts a killed process by at most `lifetime`. `warn` hears of conflicts and
    /// of trouble with the daemon, each time they change.
    ///
    /// The report's actor serves as the label. Each run is an actor of its own, or two with one
    /// name would hold one lease.
    pub fn new(client: Client, report: Report, lifetime: Duration, warn: F) -> Self {
        let report = Report {
            actor: format!("run:{:016x}", rand::random::<u64>()),
            actor_label: report.actor_label.or(Some(report.actor)),
            ttl_ms: lifetime.as_millis().try_into().ok(),
            ..report
        };
        Self { client, report, lifetime, warn, last_warning: None, holds_lease: false }
    }

    /// Runs `command`, with or without a daemon, and passes this process's signals on to it.
    pub async fn around(mut self, command: Command) -> io::Result<Outcome> {
        let answer = match self.client.report(&self.report).await {
            Err(refusal @ client::Error::Refused(_)) if self.report.exclusive => {
                return Ok(Outcome::RequestRefused(refusal));
            }
            answer => answer,
        };
        let outcome = match self.take_in(answer) {
            Some(Lease::Refused) => Ok(Outcome::LeaseRefused),
            _ => tokio::select! {
                status = supervise(command) => status.map(Outcome::Exited),
                never = self.keep_renewing() => match never {},
            },
        };
        // If this fails it expires.
        let finished = self.client.finish(&self.report).await;
        if finished.is_ok_and(|finished| finished.ended == Some(false)) {
            self.lose_lease();
        }
        outcome
    }

    async fn keep_renewing(&mut self) -> Infallible {
        loop {
            let _ =
                timeout(self.lifetime / RENEWALS_PER_LIFETIME, self.keep_checking_lease()).await;
            self.check_lease().await;
            let answer = self.client.report(&self.report).await;
            // A lost lease only warns: a deployment that is cut short does more harm.
            self.take_in(answer);
        }
    }

    async fn keep_checking_lease(&mut self) -> Infallible {
        loop {
            sleep(LEASE_CHECK_INTERVAL).await;
            self.check_lease().await;
        }
    }

    async fn check_lease(&mut self) {
        let is_lease =
            |activity: &Activity| activity.actor == self.report.actor && activity.exclusive;
        if self.holds_lease
            && let Ok(listed) = self.client.not_launching().activities(&Filter::default()).await
            && !listed.iter().any(is_lease)
        {
            self.lose_lease();
        }
    }

    fn lose_lease(&mut self) {
        if mem::take(&mut self.holds_lease) {
            (self.warn)(LEASE_LOST);
        }
    }

    fn take_in(&mut self, answer: Result<Reported, client::Error>) -> Option<Lease> {
        let (warning, lease) = match answer {
            Ok(reported) => (phrase::caution(&reported), reported.lease),
            Err(error) => (Some(format!("going on unannounced: {error}")), None),
        };
        if let Some(lease) = lease {
            self.holds_lease = lease != Lease::Refused;
        }
        if warning != self.last_warning {
            warning.iter().for_each(|warning| (self.warn)(warning));
            self.last_warning = warning;
        }
        lease
    }
}

async fn supervise(command: Command) -> io::Result<ExitStatus> {
    let mut signals = Signals::catch_terminate()?;
    let mut child = tokio::process::Command::from(command).spawn()?;
    // Only now, so that a signal which `nohup` or `&` had this process ignore stays ignored there.
    [SIGHUP, SIGINT, SIGQUIT]
        .into_iter()
        .try_for_each(|signal| signals.handle.add_signal(signal))?;
    loop {
        tokio::select! {
            status = child.wait() => return status,
            Some(origin) = signals.caught.recv() => pass_on(&origin, child.id()),
        }
    }
}

fn pass_on(origin: &Origin, child: Option<u32>) {
    // The terminal sends its keys to the command as well, and to many a second Ctrl-C means "kill".
    let is_keystroke = origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
    if !is_keystroke && let (Some(child), Ok(signal)) = (child, Signal::try_from(origin.signal)) {
        // It may just have exited. Its ID is still its own, since it has not been waited for.
        let _ = kill(Pid::from_raw(child.cast_signed()), signal);
    }
}

/// Signals with their senders, which tokio's own listeners do not tell.
struct Signals {
    handle: Handle,
    caught: mpsc::Receiver<Origin>,
}

impl Signals {
    fn catch_terminate() -> io::Result<Self> {
        let mut signals = SignalsInfo::<WithOrigin>::new([SIGTERM])?;
        let (handle, (sender, caught)) = (signals.handle(), mpsc::channel(1));
        thread::Builder::new()
            .spawn(move || signals.forever().try_for_each(|origin| sender.blocking_send(origin)))?;
        Ok(Self { handle, caught })
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.handle.close();
    }
}
