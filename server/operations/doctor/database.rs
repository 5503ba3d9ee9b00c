//! Postgres, whether it can be backed up, and this machine's clock against its clock.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use sqlx::{Connection, PgConnection};

use super::{Check, Finding, Verdict};
use crate::{
    operations::store::major_version,
    platform::{
        config::{Config, Secret},
        database::{DatabaseUrl, connect_checked, connect_to},
        postgres::{Programs, Survey, pg_dump_for},
    },
};

const DATABASE: Check = Check("database");
const BACKUP: Check = Check("backup");
const CLOCK: Check = Check("clock");

/// Nodes read each other's deadlines from the database, so seconds matter between them.
const TOLERATED_SKEW: TimeDelta = TimeDelta::seconds(2);

#[derive(sqlx::FromRow)]
struct DatabaseFacts {
    version: String,
    is_standby: bool,
    is_durable: bool,
    may_create_tables: bool,
    /// Only the first migration needs `pg_trgm`.
    is_new: bool,
    offers_trigrams: bool,
    /// It is installed where this role can use it, or this role can install it.
    may_use_trigrams: bool,
    connection_limit: i64,
    time: DateTime<Utc>,
}

pub(super) async fn examine(config: &Config) -> Vec<Finding> {
    let examined = match Secret::reveal(&config.database_url) {
        Some(url) => examine_outside(config, url).await,
        None => examine_private(config).await,
    };
    examined.unwrap_or_else(|error| {
        let clock = CLOCK.found(Verdict::Skipped, "there is no database to compare it with");
        vec![DATABASE.failed(&error), clock]
    })
}

async fn examine_outside(config: &Config, url: &str) -> Result<Vec<Finding>> {
    let (connection, _) = connect_to(&DatabaseUrl::parse(url)?).await?;
    let backup = judge_backup(major_version(&connection)?);
    let (report, skew) = ask(connection).await?;
    Ok(vec![judge(&report, config), backup, judge_clock(skew)])
}

async fn examine_private(config: &Config) -> Result<Vec<Finding>> {
    let at_rest = |programs: Programs, state| {
        let (version, folder) = (programs.major_version(), config.data_dir.display());
        let detail = format_args!("the private Postgres {version} {state} in {folder}");
        (DATABASE.found(Verdict::Ok, detail), version)
    };
    let (database, version) = match Survey::of(&config.data_dir).await? {
        Survey::Running(doorway) => {
            let connection = connect_checked(&doorway.connect_options()).await?;
            let version = major_version(&connection)?;
            (judge(&ask(connection).await?.0, config), version)
        }
        Survey::Stopped(programs) => at_rest(programs, "is stopped, with its data"),
        Survey::Absent(programs) => at_rest(programs, "has no data yet"),
    };
    let advice = "there is no other to compare it with; keep it right with NTP";
    Ok(vec![database, judge_backup(version), CLOCK.found(Verdict::Skipped, advice)])
}

/// Also returns how far the clocks are apart at the least, however long the query took.
async fn ask(mut connection: PgConnection) -> Result<(DatabaseFacts, TimeDelta)> {
    let asked_at = Utc::now();
    let report: DatabaseFacts = sqlx::query_as(
        "SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
                pg_is_in_recovery() AS is_standby,
                current_setting('fsync') = 'on'
                    AND current_setting('synchronous_commit') <> 'off' AS is_durable,
                coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)
                    AS may_create_tables,
                to_regclass('directory') IS NULL AS is_new,
                EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm')
                    AS offers_trigrams,
                coalesce((SELECT has_schema_privilege(extnamespace, 'USAGE')
                          FROM pg_extension WHERE extname = 'pg_trgm'),
                         has_database_privilege(current_database(), 'CREATE')) AS may_use_trigrams,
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
    } else if report.is_new && !report.offers_trigrams {
        (Verdict::Failed, "lacks the extension pg_trgm: install its contrib package")
    } else if report.is_new && !report.may_use_trigrams {
        (
            Verdict::Failed,
            "keeps pg_trgm from this role: have its owner CREATE EXTENSION pg_trgm, and GRANT \
             USAGE on the extension's schema",
        )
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

fn judge_backup(server_version: u32) -> Finding {
    match pg_dump_for(server_version) {
        Ok(program) => BACKUP.found(Verdict::Ok, format_args!("by {}", program.display())),
        Err(missing) => BACKUP.found(Verdict::Warning, format_args!("none can be made: {missing}")),
    }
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
