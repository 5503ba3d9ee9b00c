//! The settings, and the limits of this machine.

use nix::sys::resource::{Resource, getrlimit};

use super::{Check, Finding, Verdict};
use crate::platform::config::{Config, Secret};

const SHORTEST_SAFE_TOKEN: usize = 16;

/// For Postgres, webhooks and DNS, beside the connections.
const SPARE_FILES: u64 = 2048;

pub(super) fn settings(config: &Config) -> Finding {
    let check = Check("settings");
    if let Err(conflict) = config.check() {
        return check.failed(&conflict);
    }
    if let Some(warning) = config.quoted_settings().next() {
        return check.found(Verdict::Warning, warning);
    }
    let warning = match Secret::reveal(&config.admin_token) {
        _ if config.allow_unproven => {
            "anyone can read the intents of an agent that never proved a socket: unset \
             BEAM_ALLOW_UNPROVEN unless the network is trusted"
        }
        None => "/admin and /metrics are closed: set BEAM_ADMIN_TOKEN to `openssl rand -hex 32`",
        Some(token) if token.len() < SHORTEST_SAFE_TOKEN => {
            "BEAM_ADMIN_TOKEN is short enough to guess: set it to `openssl rand -hex 32`"
        }
        Some(_) => return check.found(Verdict::Ok, "consistent, and the operator has a token"),
    };
    check.found(Verdict::Warning, warning)
}

pub(super) fn open_files(config: &Config) -> Finding {
    let check = Check("open files");
    let connections = config.max_connections;
    let needed = u64::from(connections) + SPARE_FILES;
    // The server raises its soft limit to the hard one.
    match getrlimit(Resource::RLIMIT_NOFILE) {
        Ok((_, limit)) if limit >= needed => {
            check.found(Verdict::Ok, format_args!("enough for {connections} connections"))
        }
        Ok((_, limit)) => check.found(
            Verdict::Warning,
            format_args!(
                "{limit} are too few for {connections} connections: raise the hard limit to \
                 {needed} (LimitNOFILE, or Docker's --ulimit or default-ulimits), or lower \
                 BEAM_MAX_CONNECTIONS"
            ),
        ),
        Err(error) => check.found(Verdict::Warning, format_args!("cannot read the limit: {error}")),
    }
}
