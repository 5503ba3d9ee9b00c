//! Checks of everything that a server depends on, each with its cure. None changes anything.

mod database;
mod disk;
mod embeddings;
mod federation;
mod host;
mod network;

use std::fmt::Display;

use serde::Serialize;

use super::with_causes;
use crate::platform::config::Config;

/// How a check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Nothing needs doing.
    Ok,
    /// The directory runs, but less well than it could.
    Warning,
    /// The directory, or a part of it, does not work.
    Failed,
    /// There was nothing to check.
    Skipped,
}

/// What one check found.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// What was checked, such as `database`.
    pub check: &'static str,
    /// How it ended.
    pub verdict: Verdict,
    /// What was seen, and what to do if that is not well.
    pub detail: String,
}

/// Checks what a server with these settings would depend on. One may be running.
pub async fn examine(config: &Config) -> Vec<Finding> {
    crate::platform::tls::install_provider();
    let (database, disk, dns, nats, embeddings, federation) = tokio::join!(
        database::examine(config),
        disk::examine(config),
        network::dns(config),
        network::nats(config),
        embeddings::examine(config),
        federation::examine(config)
    );
    let mut findings = vec![host::settings(config), host::open_files(config)];
    findings.extend(database.into_iter().chain([disk, dns]).chain(nats).chain([embeddings]));
    findings.extend(federation);
    findings
}

/// The name of a check, from which its finding is made.
#[derive(Clone, Copy)]
struct Check(&'static str);

impl Check {
    fn found(self, verdict: Verdict, detail: impl Display) -> Finding {
        Finding { check: self.0, verdict, detail: detail.to_string() }
    }

    fn failed(self, error: &anyhow::Error) -> Finding {
        self.found(Verdict::Failed, with_causes(error))
    }
}
