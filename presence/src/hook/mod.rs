//! The hook for Claude Code: it reports what a tool is about to do, and warns of conflicts.
//!
//! It is advisory. Whatever goes wrong, the tool runs as if there were no hook.

mod event;
mod warning;

use std::{
    collections::BTreeSet,
    error::Error,
    io::Read,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use self::{
    event::{Event, News},
    warning::Warning,
};
use crate::{
    client::{self, Client},
    daemon::{LogLevel, log::Log},
    home::Home,
    phrase::{MAX_CAUSE_CHARS, one_line},
    wire::Filter,
};

/// How long it may take to log that patience has run out.
const LOG_PATIENCE: Duration = Duration::from_millis(30);

/// What the hook does about a conflict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// Tells the user and the model.
    Warn,
    /// Also has the user confirm a git command.
    Ask,
    /// Nothing. Others are still warned about this session.
    Off,
}

impl From<&str> for Guard {
    /// A misspelt setting must not silence the warnings.
    fn from(setting: &str) -> Self {
        match setting.trim().to_lowercase().as_str() {
            "ask" => Self::Ask,
            "off" => Self::Off,
            _ => Self::Warn,
        }
    }
}

/// How the hook is set up.
#[derive(Debug)]
pub struct Hook {
    /// Its way to the daemon.
    pub client: Client,
    /// What it does about a conflict.
    pub guard: Guard,
    /// How long it may take.
    pub patience: Duration,
    /// Where it logs its failures, since it prints none.
    pub log: Option<(Home, LogLevel)>,
}

impl Hook {
    /// Handles the event in `input`, and returns the line to print, if any.
    ///
    /// The work is done on a thread that is abandoned when patience runs out, wherever it is stuck,
    /// and whose panic goes no further. The process should exit soon after.
    pub fn answer(self, input: impl Read + Send + 'static) -> Option<String> {
        let Self { client, guard, patience, log } = self;
        let log = Arc::new(log.map(|(home, level)| Log::new(&home, level).signed("hook")));
        let workers_log = log.clone();
        let (warnings, is_finished) = within(patience, move |warnings| {
            if let (Err(error), Some(log)) = (handle(input, client, warnings), &*workers_log) {
                let cause = one_line(&error.to_string(), MAX_CAUSE_CHARS);
                log.warn(format_args!("nothing was checked: {cause}"));
            }
        });
        if !is_finished {
            // The disk may be what hangs.
            within::<()>(LOG_PATIENCE, move |_| {
                if let Some(log) = &*log {
                    log.warn(format_args!("gave up after {patience:?}: a warning may be missing"));
                }
            });
        }
        // One command can have several steps. The first that can lose work matters most.
        warnings.into_iter().min_by_key(|warning| !warning.is_about_git())?.output(guard)
    }
}

/// What `work` has sent before `patience` ran out, and whether it has ended.
fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce(&Sender<T>) + Send + 'static,
) -> (Vec<T>, bool) {
    let (started, (sender, receiver), mut sent) = (Instant::now(), mpsc::channel(), Vec::new());
    // A thread that cannot be started drops its sender, like one that has ended.
    let _ = thread::Builder::new().spawn(move || work(&sender));
    loop {
        match receiver.recv_timeout(patience.saturating_sub(started.elapsed())) {
            Ok(item) => sent.push(item),
            Err(end) => return (sent, end == RecvTimeoutError::Disconnected),
        }
    }
}

fn handle(
    input: impl Read,
    client: Client,
    warnings: &Sender<Warning>,
) -> Result<(), Box<dyn Error>> {
    let event = Event::read(input)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ending = match event.news() {
        News::Steps(steps) => {
            for step in steps {
                let conflicts = runtime.block_on(client.report(&step.report))?.conflicts;
                if !conflicts.is_empty() {
                    warnings.send(Warning { work: step.work, conflicts })?;
                }
            }
            return Ok(());
        }
        News::Ended => runtime.block_on(client.clear(&event.actor())).map(drop),
        News::AllEnded => runtime.block_on(end_session(&event, client.not_launching())),
        News::Nothing => return Ok(()),
    };
    match ending {
        Ok(()) | Err(client::Error::Absent(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Actor by actor, which every daemon understands, however old.
async fn end_session(event: &Event, client: Client) -> Result<(), client::Error> {
    client.clear(&event.actor()).await?;
    let actors = client.activities(&Filter::default()).await?.into_iter().map(|it| it.actor);
    for subagent in actors.filter(|actor| event.is_parent_of(actor)).collect::<BTreeSet<_>>() {
        client.clear(&subagent).await?;
    }
    Ok(())
}
