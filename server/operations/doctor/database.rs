//! Postgres, and this machine's clock against its clock.

use anyhow::{Result, anyhow};
use chrono::{DateTime, TimeDelta, Utc};
use sqlx::{Connection, postgres::PgConnectOptions};

use super::{Check, Finding, Verdict};
use crate::platform::{
    config::{Config, Secret},
    database::{as_the_directory, connect_checked, parse_url},
    postgres::Survey,
};

const DATABASE: Check = Check("database");
const CLOCK: Check = Check("clock");

/// Nodes read each other's deadlines from the database, so seconds matter between them.
const TOLERATED_SKEW: TimeDelta = TimeDelta::seconds(2);

#[derive(sqlx::FromRow)]
struct DatabaseFacts {
    version: String,
    is_standby: bool,
    is_durable: bool,
    may_create_tables: bool,
    has_trigrams: bool,
    connection_limit: i64,
    time: DateTime<Utc>,
}

pub(super) async fn examine(config: &Config) -> [Finding; 2] {
    let examined = match Secret::reveal(&config.database_url) {
        Some(url) => examine_outside(config, url).await,
        None => examine_private(config).await.map(|database| {
            let advice = "there is no other to compare it with; keep it right with NTP";
            [database, CLOCK.found(Verdict::Skipped, advice)]
        }),
    };
    examined.unwrap_or_else(|error| {
        let clock = CLOCK.found(Verdict::Skipped, "there is no database to compare it with");
        [DATABASE.found(Verdict::Failed, error), clock]
    })
}

async fn examine_outside(config: &Config, url: &str) -> Result<[Finding; 2]> {
    // Only the root cause, since the error between them repeats it.
    let options = parse_url(url).map_err(|error| {
        let cure = "percent-encode any / ? # or @ in the password, such as %2F for /";
        anyhow!("{error} ({}): {cure}", error.root_cause())
    })?;
    let (report, skew) = ask(options).await?;
    Ok([judge(&report, config), judge_clock(skew)])
}

async fn examine_private(config: &Config) -> Result<Finding> {
    let (programs, state) = match Survey::of(&config.data_dir).await? {
        Survey::Running(doorway) => {
            return Ok(judge(&ask(doorway.connect_options()).await?.0, config));
        }
        Survey::Stopped(programs) => (programs, "is stopped, with its data"),
        Survey::Absent(programs) => (programs, "has no data yet"),
    };
    let (version, folder) = (programs.major_version(), config.data_dir.display());
    let detail = format_args!("the private Postgres {version} {state} in {folder}");
    Ok(DATABASE.found(Verdict::Ok, detail))
}

/// Also returns how far the clocks are apart at the least, however long the query took.
async fn ask(options: PgConnectOptions) -> Result<(DatabaseFacts, TimeDelta)> {
    let mut connection = connect_checked(&as_the_directory(options)).await?;
    let asked_at = Utc::now();
    let report: DatabaseFacts = sqlx::query_as(
        "SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
                pg_is_in_recovery() AS is_standby,
                current_setting('fsync') = 'on'
                    AND current_setting('synchronous_commit') <> 'off' AS is_durable,
                coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)
                    AS may_create_tables,
                EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm') AS has_trigrams,
                current_setting('max_connections')::bigint
                    - current_setting('superuser_reserved_connections')::bigint AS connection_limit,
                clock_timestamp() AS time",
    )
    .fetch_one(&mut connection)
    .await?;
    let skew = (asked_at - report.time).max(report.time - Utc::now());
    connection.close().await?;
    Ok((report, skew))
}

fn judge(report: &DatabaseFacts, config: &Config) -> Finding {
    // Delivery's pool, the one for searches, and the node's own connection.
    let needed = i64::from(config.database_connections) * 3 / 2 + 1;
    let crowded = format!(
        "takes {} connections, and a node opens up to {needed}: raise max_connections, or lower \
         BEAM_DATABASE_CONNECTIONS",
        report.connection_limit
    );
    let (verdict, state) = if report.is_standby {
        (Verdict::Failed, "is a read-only standby: point DATABASE_URL at the primary")
    } else if !report.may_create_tables {
        (Verdict::Failed, "lets this role create no table: make it the owner of the database")
    } else if !report.has_trigrams {
        (Verdict::Failed, "lacks the extension pg_trgm: install its contrib package")
    } else if report.connection_limit < needed {
        (Verdict::Warning, crowded.as_str())
    } else if !report.is_durable {
        (
            Verdict::Warning,
            "can lose accepted mail in a crash: turn on fsync and synchronous_commit",
        )
    } else {
        (Verdict::Ok, "is running, and its commits are durable")
    };
    DATABASE.found(verdict, format_args!("Postgres {} {state}", report.version))
}

fn judge_clock(skew: TimeDelta) -> Finding {
    if skew <= TOLERATED_SKEW {
        return CLOCK.found(Verdict::Ok, "it agrees with the database's");
    }
    let verdict =
        if skew < beam_protocol::REPLAY_WINDOW { Verdict::Warning } else { Verdict::Failed };
    let cure = "turn on NTP on both machines (timedatectl set-ntp true)";
    let seconds = skew.num_seconds();
    CLOCK.found(verdict, format_args!("it is {seconds} seconds from the database's: {cure}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skew_fails_once_it_would_make_signatures_stale() {
        let verdicts = [0, 30, 600].map(|seconds| judge_clock(TimeDelta::seconds(seconds)).verdict);
        assert_eq!(verdicts, [Verdict::Ok, Verdict::Warning, Verdict::Failed]);
    }
}
