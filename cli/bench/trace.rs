//! The operator looks for calls in a log that `benches/intent-log.sql` has filled.

use std::time::Instant;

use anyhow::{Result, ensure};
use chrono::{SecondsFormat, TimeDelta, Utc};
use clap::{Args, value_parser};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    figures::Figures,
    population,
    target::{Target, succeed},
    usage::Watch,
};

/// How many of the population take part in the log's calls.
const CALLERS: u32 = 997;

/// Makes the filters that find the call with a number, or others like it.
type Filters = fn(u32) -> String;

#[derive(Args)]
pub struct Trace {
    /// How many intents the log has
    #[arg(long, default_value_t = 5_000_000, value_parser = value_parser!(u32).range(1..))]
    intents: u32,
    /// Requests of each kind, one at a time
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    requests: u32,
    /// The token that the server was started with
    #[arg(long, env = "BEAM_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    admin_token: String,
}

impl Trace {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let kinds: [(&str, Filters); 6] = [
            ("by nonce", |number| {
                format!("nonce={}", &hex::encode(Sha256::digest(number.to_string()))[..36])
            }),
            ("by sender", |number| format!("from={}", population::id(number % CALLERS))),
            ("by recipient", |number| format!("to={}", population::id(number % CALLERS))),
            ("failed, by sender", |number| {
                format!("from={}&failed=true", population::id(number % CALLERS))
            }),
            ("failed", |_| "failed=true".to_owned()),
            ("by time", |number| {
                let until = Utc::now() - TimeDelta::minutes((number % 1200).into());
                format!("until={}", until.to_rfc3339_opts(SecondsFormat::Secs, true))
            }),
        ];
        let mut all = Vec::new();
        for (work, filters) in kinds {
            let (stopwatch, mut latencies) = (watch.start(), Vec::new());
            for _ in 0..self.requests {
                let path =
                    format!("/admin/intents?{}", filters(rand::random_range(1..=self.intents)));
                let started = Instant::now();
                let page: Value =
                    succeed(target.get(&path).bearer_auth(&self.admin_token)).await?.json().await?;
                latencies.push(started.elapsed());
                ensure!(
                    page["intents"][0].is_object(),
                    "{path} finds nothing: fill the log with benches/intent-log.sql"
                );
            }
            let figures =
                Figures::new(format!("calls {work}")).done(latencies.len(), &stopwatch.stop());
            all.push(figures.latencies("reply", latencies));
        }
        Ok(all)
    }
}
