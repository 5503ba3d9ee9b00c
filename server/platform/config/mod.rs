//! The settings of `serve`: each one a flag and a variable.

mod values;

use std::{ffi::OsString, net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::Context;
use beam_federation::DirectoryUrl;
use beam_protocol::REPLAY_WINDOW;
use bytesize::ByteSize;
use clap::{ArgAction, Args, Command, FromArgMatches, ValueEnum, builder::BoolishValueParser};

pub use self::values::{Networks, Secret};
use self::values::{dns_server, memory_size, socket_address, span};
use super::{origins::Origins, public_url::PublicUrl};

/// How a directory runs.
#[derive(Debug, Clone, Args)]
#[non_exhaustive]
pub struct Config {
    /// Address and port to listen on
    #[arg(long, env = "BEAM_LISTEN", default_value = "127.0.0.1:3100", value_name = "ADDRESS", value_parser = socket_address)]
    pub listen: SocketAddr,

    /// URL that callers use, if a proxy stands in front; A2A cards point to it
    #[arg(long, env = "BEAM_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<PublicUrl>,

    /// Also take Beacon envelopes by UDP, at this address and port (38400 by convention)
    #[arg(long, env = "BEAM_BEACON_UDP", value_name = "ADDRESS", value_parser = socket_address)]
    pub beacon_udp: Option<SocketAddr>,

    /// Folder of the private Postgres, which runs when there is no database URL
    #[arg(long, env = "BEAM_DATA_DIR", default_value = "beam-data", value_name = "DIR")]
    pub data_dir: PathBuf,

    /// URL of a Postgres to use, version 14 or later
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: Option<Secret>,

    /// Connections to Postgres for requests and delivery; searches get half as many again
    #[arg(long, env = "BEAM_DATABASE_CONNECTIONS", default_value_t = 12, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(2..=1000))]
    pub database_connections: u32,

    /// NATS servers, separated by commas; needed when several nodes share one database
    #[arg(long, env = "NATS_URL", value_name = "URL", hide_env_values = true)]
    pub nats_url: Option<Secret>,

    /// The operator's bearer token; without it /admin and /metrics are closed
    #[arg(long, env = "BEAM_ADMIN_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub admin_token: Option<Secret>,

    /// Who may register
    #[arg(long, env = "BEAM_REGISTRATION", default_value = "open", ignore_case = true)]
    pub registration: Registration,

    /// Deliver to bare sockets of agents that never proved one; for trusted networks only
    #[arg(long, env = "BEAM_ALLOW_UNPROVEN", value_parser = BoolishValueParser::new())]
    pub allow_unproven: bool,

    /// DNS server to ask instead of the system's
    #[arg(long, env = "BEAM_DNS_SERVER", value_name = "HOST:PORT", value_parser = dns_server)]
    pub dns_server: Option<SocketAddr>,

    /// Networks of the proxies whose X-Forwarded-For is believed, separated by commas
    #[arg(
        long,
        env = "BEAM_TRUSTED_PROXIES",
        default_value = "",
        value_name = "NETWORKS",
        hide_default_value = true
    )]
    pub trusted_proxies: Networks,

    /// Private networks that webhooks may point into, separated by commas
    #[arg(
        long,
        env = "BEAM_WEBHOOK_ALLOW",
        default_value = "",
        value_name = "NETWORKS",
        hide_default_value = true
    )]
    pub webhook_allow: Networks,

    /// Origins whose pages may call the API and /mcp, separated by commas
    #[arg(
        long,
        env = "BEAM_CORS_ORIGINS",
        default_value = "",
        value_name = "ORIGINS",
        hide_default_value = true
    )]
    pub cors_origins: Origins,

    /// Which other directories to deal with; needs a public URL
    #[arg(
        long,
        env = "BEAM_FEDERATION",
        help_heading = "Federation",
        default_value = "off",
        ignore_case = true
    )]
    pub federation: FederationMode,

    /// Private networks where other directories may be, also over plain HTTP, separated by commas
    #[arg(
        long,
        env = "BEAM_FEDERATION_ALLOW",
        help_heading = "Federation",
        default_value = "",
        value_name = "NETWORKS",
        hide_default_value = true
    )]
    pub federation_allow: Networks,

    /// Most bytes to hold for the directories of one registrable domain
    #[arg(
        long,
        env = "BEAM_MAX_PEER_BYTES",
        help_heading = "Federation",
        default_value = "1GiB",
        value_name = "SIZE"
    )]
    pub max_peer_bytes: ByteSize,

    /// Most bytes to hold for all other directories
    #[arg(
        long,
        env = "BEAM_MAX_FEDERATED_BYTES",
        help_heading = "Federation",
        default_value = "5GiB",
        value_name = "SIZE"
    )]
    pub max_federated_bytes: ByteSize,

    /// An OpenAI-compatible API, such as http://127.0.0.1:11434/v1, by which search ranks by meaning
    #[arg(
        long,
        env = "BEAM_EMBEDDINGS_URL",
        help_heading = "Search",
        value_name = "URL",
        hide_env_values = true
    )]
    pub embeddings_url: Option<Secret>,

    /// The embedding model to ask it for
    #[arg(long, env = "BEAM_EMBEDDINGS_MODEL", help_heading = "Search", value_name = "NAME")]
    pub embeddings_model: Option<String>,

    /// Its API key, if it needs one
    #[arg(
        long,
        env = "BEAM_EMBEDDINGS_KEY",
        help_heading = "Search",
        value_name = "KEY",
        hide_env_values = true
    )]
    pub embeddings_key: Option<Secret>,

    /// "off" lifts the rates, and callers' shares of storage, memory and the database
    #[arg(long, env = "BEAM_RATE_LIMITS", help_heading = "Limits", default_value = "on", value_name = "on|off", action = ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub rate_limits: bool,

    /// Most bytes of mail, results and records to hold for the agent that wrote them
    #[arg(
        long,
        env = "BEAM_MAX_SENDER_BYTES",
        help_heading = "Limits",
        default_value = "256MiB",
        value_name = "SIZE"
    )]
    pub max_sender_bytes: ByteSize,

    /// Most bytes of mail, results and records to hold in all
    #[arg(
        long,
        env = "BEAM_MAX_STORED_BYTES",
        help_heading = "Limits",
        default_value = "20GiB",
        value_name = "SIZE"
    )]
    pub max_stored_bytes: ByteSize,

    /// Most bytes for the log of intents; past it, the heaviest senders' oldest entries go early
    #[arg(
        long,
        env = "BEAM_MAX_LOG_BYTES",
        help_heading = "Limits",
        default_value = "20GiB",
        value_name = "SIZE"
    )]
    pub max_log_bytes: ByteSize,

    /// Most bytes in one file
    #[arg(
        long,
        env = "BEAM_MAX_FILE_BYTES",
        help_heading = "Limits",
        default_value = "100MiB",
        value_name = "SIZE"
    )]
    pub max_file_bytes: ByteSize,

    /// Most bytes of files to hold for the agent that uploaded them
    #[arg(
        long,
        env = "BEAM_MAX_AGENT_FILE_BYTES",
        help_heading = "Limits",
        default_value = "1GiB",
        value_name = "SIZE"
    )]
    pub max_agent_file_bytes: ByteSize,

    /// Most bytes of files to hold in all
    #[arg(
        long,
        env = "BEAM_MAX_STORED_FILE_BYTES",
        help_heading = "Limits",
        default_value = "20GiB",
        value_name = "SIZE"
    )]
    pub max_stored_file_bytes: ByteSize,

    /// Most memory for requests, sockets, webhooks and caches on this node
    #[arg(long, env = "BEAM_MAX_MEMORY", help_heading = "Limits", default_value = "1GiB", value_name = "SIZE", value_parser = memory_size)]
    pub max_memory: ByteSize,

    /// Most memory for the search index; past it, profiles are found by fewer of their words
    #[arg(
        long,
        env = "BEAM_MAX_INDEX_BYTES",
        help_heading = "Limits",
        default_value = "1GiB",
        value_name = "SIZE"
    )]
    pub max_index_bytes: ByteSize,

    /// Most open connections, sockets included
    #[arg(long, env = "BEAM_MAX_CONNECTIONS", help_heading = "Limits", default_value_t = 100_000, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_connections: u32,

    /// Most connections from one address that have shown no proof [default: 1024]
    #[arg(long, env = "BEAM_MAX_UNPROVEN_PER_ADDRESS", help_heading = "Limits", value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_unproven_per_address: Option<u32>,

    /// How long a live intent without a timeout waits for its result, and the shortest back-off of mail
    #[arg(long, env = "BEAM_INTENT_TIMEOUT", help_heading = "Times", default_value = "60s", value_name = "TIME", value_parser = span)]
    pub intent_timeout: Duration,

    /// The longest timeout that a live intent may ask for
    #[arg(long, env = "BEAM_MAX_INTENT_TIMEOUT", help_heading = "Times", default_value = "1h", value_name = "TIME", value_parser = span)]
    pub max_intent_timeout: Duration,

    /// How long an HTTP client may idle, or take to send its headers or its body
    #[arg(long, env = "BEAM_HTTP_TIMEOUT", help_heading = "Times", default_value = "30s", value_name = "TIME", value_parser = span)]
    pub http_timeout: Duration,

    /// Time between pings on a socket; one that misses two is dropped
    #[arg(long, env = "BEAM_PING_INTERVAL", help_heading = "Times", default_value = "25s", value_name = "TIME", value_parser = span)]
    pub ping_interval: Duration,

    /// How long a shutdown waits for the intents in flight
    #[arg(long, env = "BEAM_SHUTDOWN_GRACE", help_heading = "Times", default_value = "15s", value_name = "TIME", value_parser = span)]
    pub shutdown_grace: Duration,

    /// How long mail waits for an answer before it expires, and files are kept
    #[arg(long, env = "BEAM_MAIL_LIFETIME", help_heading = "Times", default_value = "7d", value_name = "TIME", value_parser = span)]
    pub mail_lifetime: Duration,

    /// How long past the replay window the result of a live intent is kept
    #[arg(long, env = "BEAM_KEEP_LIVE_RESULTS", help_heading = "Times", default_value = "10m", value_name = "TIME", value_parser = span)]
    pub keep_live_results: Duration,

    /// How long the result of mail is kept
    #[arg(long, env = "BEAM_KEEP_MAIL_RESULTS", help_heading = "Times", default_value = "7d", value_name = "TIME", value_parser = span)]
    pub keep_mail_results: Duration,

    /// How long the log of who sent what, and how it ended, is kept
    #[arg(long, env = "BEAM_KEEP_INTENT_LOG", help_heading = "Times", default_value = "30d", value_name = "TIME", value_parser = span)]
    pub keep_intent_log: Duration,

    /// How long the audit log, closed reports and dissolved accords are kept
    #[arg(long, env = "BEAM_KEEP_AUDIT_LOG", help_heading = "Times", default_value = "365d", value_name = "TIME", value_parser = span)]
    pub keep_audit_log: Duration,
}

impl Config {
    /// The defaults overridden by `flags`, as `serve` takes them. The environment is ignored.
    pub fn from_flags(
        flags: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    ) -> Result<Self, clap::Error> {
        let command = Self::augment_args(Command::new("serve"))
            .no_binary_name(true)
            .args_override_self(true)
            .mut_args(|arg| arg.env(None));
        Self::from_arg_matches(&command.try_get_matches_from(flags)?)
    }

    /// `max_intent_timeout`, held between the default and what the log covers.
    pub(crate) fn longest_intent_timeout(&self) -> Duration {
        self.max_intent_timeout.min(self.keep_intent_log).max(self.intent_timeout)
    }

    /// A warning for each setting that has quotes around it. They stay, since a token or a folder
    /// may have been in use with them.
    pub(crate) fn quoted_settings(&self) -> impl Iterator<Item = String> {
        let is_quoted = |value: &str| {
            ['"', '\''].into_iter().any(|quote| value.starts_with(quote) && value.ends_with(quote))
        };
        let settings = [
            ("BEAM_ADMIN_TOKEN", Secret::reveal(&self.admin_token)),
            ("BEAM_DATA_DIR", self.data_dir.to_str()),
        ];
        settings.into_iter().filter(move |(_, value)| value.is_some_and(is_quoted)).map(
            |(name, _)| {
                format!(
                    "{name} has quotes around it, and they count as part of it: `docker run \
                 --env-file` keeps quotes, so write it there without them"
                )
            },
        )
    }

    pub(crate) fn federates(&self) -> bool {
        self.federation != FederationMode::Off
    }

    /// The public URL as other directories name it, if it is fit for that.
    pub(crate) fn federation_url(&self) -> anyhow::Result<DirectoryUrl> {
        let url = self.public_url.as_ref().context(
            "BEAM_FEDERATION needs BEAM_PUBLIC_URL, which is where other directories find this one",
        )?;
        url.to_string().parse().context("BEAM_PUBLIC_URL does not suit BEAM_FEDERATION")
    }

    /// Refuses settings that are fine alone, but lose data or cannot work together.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        if self.federates() {
            self.federation_url()?;
        }
        let replayable = (REPLAY_WINDOW * 2).to_std()?;
        let needed = self.mail_lifetime.max(self.intent_timeout).max(replayable);
        anyhow::ensure!(
            self.keep_intent_log >= needed,
            "BEAM_KEEP_INTENT_LOG must be at least {}: the log is what recognises a replay and \
             tracks waiting mail",
            humantime::format_duration(needed)
        );
        Ok(())
    }
}

/// Who may register a new ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Registration {
    /// Anyone, except in a claimed org
    Open,
    /// Only holders of an invitation
    Token,
}

/// Which other directories this one deals with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FederationMode {
    /// None
    Off,
    /// Those that the operator has allowed
    Peers,
    /// Any that the operator has not denied
    Open,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_must_outlast_the_mail() {
        assert!(Config::from_flags(["--keep-intent-log", "1d"]).unwrap().check().is_err());
        assert!(Config::from_flags(["--keep-intent-log", "8d"]).unwrap().check().is_ok());
    }

    #[test]
    fn the_longest_timeout_gives_way_to_the_default_and_to_the_log() {
        let minutes = |flags: &[&str]| {
            Config::from_flags(flags).unwrap().longest_intent_timeout().as_secs() / 60
        };
        assert_eq!(minutes(&[]), 60);
        assert_eq!(minutes(&["--intent-timeout", "2h"]), 120);
        assert_eq!(minutes(&["--keep-intent-log", "20m", "--mail-lifetime", "1m"]), 20);
    }

    #[test]
    fn secrets_stay_out_of_debug_output() {
        let config = Config::from_flags(["--admin-token", "hunter2"]).unwrap();
        assert!(!format!("{config:?}").contains("hunter2"));
    }
}
