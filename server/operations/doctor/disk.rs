//! Room on the disk under Postgres.

use bytesize::ByteSize;
use sqlx::{Connection, Executor};

use super::{Check, Finding, Verdict};
use crate::platform::{
    config::{Config, Secret},
    database::{DatabaseUrl, connect_to},
    disk::free_bytes,
};

const DISK: Check = Check("disk");
/// Postgres writes its log in files of 16 MiB, and stops if it cannot begin the next.
const LEAST_FREE: ByteSize = ByteSize::mib(32);
const COMFORTABLY_FREE: ByteSize = ByteSize::gib(1);
const CURE: &str = "free some space, or see who stores most with `admin storage` and its `--files`";
const ALLOWED_FOR: &str = "the limits on mail, files and the log add up to";
/// Makes Postgres write a temporary file of some megabytes, which goes with the statement.
const WRITE_AND_FORGET: &str =
    "SET work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 500000)";

pub(super) async fn examine(config: &Config) -> Finding {
    let allowed = allowed_bytes(config);
    match (Secret::reveal(&config.database_url), free_bytes(config)) {
        (Some(url), _) => examine_outside(url, allowed).await,
        (None, Some(free)) => judge(ByteSize(free), allowed),
        (None, None) => DISK.found(Verdict::Skipped, "the data folder's disk cannot be measured"),
    }
}

/// What the settings let agents store. Few directories come near it, so a smaller disk is no fault.
fn allowed_bytes(config: &Config) -> ByteSize {
    let limits = [config.max_stored_bytes, config.max_stored_file_bytes, config.max_log_bytes];
    ByteSize(limits.iter().map(ByteSize::as_u64).fold(0, u64::saturating_add))
}

fn judge(free: ByteSize, allowed: ByteSize) -> Finding {
    if free >= COMFORTABLY_FREE {
        return DISK.found(Verdict::Ok, format_args!("{free} is free; {ALLOWED_FOR} {allowed}"));
    }
    let verdict = if free < LEAST_FREE { Verdict::Failed } else { Verdict::Warning };
    DISK.found(verdict, format_args!("only {free} is free for the data folder: {CURE}"))
}

/// Postgres does not say how much is free, but it shows whether it can write.
async fn examine_outside(url: &str, allowed: ByteSize) -> Finding {
    let connect = async { connect_to(&DatabaseUrl::parse(url)?).await };
    let Ok((mut connection, _)) = connect.await else {
        return DISK.found(Verdict::Skipped, "there is no database to ask");
    };
    let written = connection.execute(WRITE_AND_FORGET).await;
    let _ = connection.close().await;
    match written {
        Ok(_) => DISK.found(
            Verdict::Ok,
            format_args!(
                "Postgres can write; watch its free space where it runs: {ALLOWED_FOR} {allowed}"
            ),
        ),
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("53100") => {
            DISK.found(Verdict::Failed, format_args!("the disk of Postgres is full: {CURE}"))
        }
        Err(error) => DISK.found(Verdict::Skipped, format_args!("a test write failed: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_fails_before_postgres_would_stop() {
        let verdicts =
            [20, 500, 5000].map(|free| judge(ByteSize::mib(free), ByteSize::gib(60)).verdict);
        assert_eq!(verdicts, [Verdict::Failed, Verdict::Warning, Verdict::Ok]);
    }
}
