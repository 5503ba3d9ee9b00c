//! `presence hook`: the process around [`beam_presence::hook`].

use std::{env, ffi::OsString, io, time::Duration};

use anyhow::Result;
use beam_presence::{
    daemon::LogLevel,
    home::Home,
    hook::{self, Guard},
};
use clap::{Args, Subcommand};

use super::{Command, endpoint::Endpoint};
use crate::support::{output, variables::variable};

#[derive(Args)]
pub struct Hook {
    /// On a conflict: `warn`, also `ask` the user about git, or `off` to only report
    #[arg(long, env = "BEACON_GUARD")]
    guard: Option<String>,

    /// The guard where neither --guard nor BEACON_GUARD names one
    #[arg(long, default_value = "warn", value_name = "GUARD")]
    default_guard: Guard,

    // The default leaves 100 of the promised 350 ms for the process to start and end.
    /// When to give up and let the tool run
    #[arg(long, env = "BEACON_HOOK_TIMEOUT_MS", default_value_t = 250, value_name = "MS")]
    timeout_ms: u64,
}

impl Hook {
    pub fn run(self, endpoint: Endpoint) -> Result<()> {
        let level = variable("BEACON_LOG_LEVEL").and_then(|level| level.parse().ok());
        let guard = self.guard.as_deref().filter(|guard| !guard.trim().is_empty());
        let hook = hook::Hook {
            client: endpoint.client(),
            guard: guard.map_or(self.default_guard, Guard::from),
            patience: Duration::from_millis(self.timeout_ms),
            log: Home::from_env().ok().map(|home| (home, level.unwrap_or(LogLevel::Info))),
        };
        if let Some(line) = hook.answer(io::stdin()) {
            // Not even this may make the hook fail.
            let _ = output::write_stdout(format!("{line}\n").as_bytes());
        }
        Ok(())
    }
}

/// Whether a command line that did not parse was meant for the hook.
pub fn is_meant() -> bool {
    let args: Vec<_> = env::args_os().take_while(|arg| arg != "--").collect();
    let position = |word| args.iter().position(|arg| arg == word);
    let is_other_command = |arg: &OsString| arg.to_str().is_some_and(Command::has_subcommand);
    let between =
        position("presence").zip(position("hook")).and_then(|(from, to)| args.get(from..to));
    between.is_some_and(|between| !between.iter().any(is_other_command))
}
