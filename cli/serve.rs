//! `serve`: the process around a [`Server`], with its log, limits and signals.

use std::io::{self, IsTerminal};

use beam_directory::{Config, Server};
use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::support::{open_files, signals::Interrupt};

#[derive(Args)]
pub struct Serve {
    /// Least severe level to log; debug adds a line for each request
    #[arg(long, env = "BEAM_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,

    /// Shape of the log lines on stderr
    #[arg(long, env = "BEAM_LOG_FORMAT", default_value = "text", ignore_case = true)]
    log_format: LogFormat,

    #[command(flatten)]
    config: Config,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    pub async fn run(self) -> anyhow::Result<()> {
        self.start_logging();
        open_files::raise_limit();
        // Before the start, so that an early signal still ends in an orderly stop.
        let mut interrupt = Interrupt::watch()?;
        let server = Server::start(self.config).await?;
        let has_failed = tokio::select! {
            _ = interrupt.received() => false,
            () = server.failed() => true,
        };
        server.stop().await;
        anyhow::ensure!(!has_failed, "the server has failed: its log says why");
        Ok(())
    }

    fn start_logging(&self) {
        // Libraries stay quiet at any level: their debug lines quote frames, URLs and queries.
        let levels = Targets::new()
            .with_target("beam_directory", self.log)
            .with_target("postgres", self.log)
            .with_default(self.log.min(LevelFilter::ERROR));
        let log = tracing_subscriber::registry().with(levels);
        let lines = fmt::layer().with_writer(io::stderr).with_target(false);
        match self.log_format {
            LogFormat::Text => log.with(lines.with_ansi(io::stderr().is_terminal())).init(),
            LogFormat::Json => {
                log.with(lines.json().flatten_event(true).with_span_list(false)).init()
            }
        }
    }
}
