//! Running `pg_dump` and `pg_restore`.

use std::{
    path::PathBuf,
    process::{Output, Stdio},
};

use anyhow::{Result, ensure};
use sqlx::postgres::PgSslMode;
use tokio::process::Command;

use super::store::{Store, major_version};
use crate::platform::{
    database::host_of,
    postgres::{newest_pg_restore, pg_dump_for},
};

const MAX_COMPLAINT_LINES: usize = 10;

/// Aimed at `store`. The password is no argument, since every account can read a command line.
pub(super) fn pg_dump(store: &Store) -> Result<Command> {
    let mut command = quiet(pg_dump_for(major_version(&store.connection)?)?);
    command.arg("--no-password").arg("--dbname").arg(connection_string(store));
    command.envs(store.url.get("password").map(|password| ("PGPASSWORD", password)));
    Ok(command)
}

/// Aimed at no database: it reads an archive from its input.
pub(super) fn pg_restore() -> Result<Command> {
    let mut command = quiet(newest_pg_restore()?);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(command)
}

fn quiet(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    // Only its words tell one failure from another, so they must be English.
    command.env("LC_ALL", "C").kill_on_drop(true);
    command
}

/// The parameters that `serve` follows, and no others: `pg_dump` refuses any that it does not know.
fn connection_string(store: &Store) -> String {
    let (options, url) = (&store.options, &store.url);
    let (mode, verifies) = match options.get_ssl_mode() {
        PgSslMode::Disable | PgSslMode::Allow => ("disable", false),
        PgSslMode::Prefer => ("prefer", false),
        PgSslMode::Require => ("require", false),
        PgSslMode::VerifyCa => ("verify-ca", true),
        PgSslMode::VerifyFull => ("verify-full", true),
    };
    // By their file, because only version 16 and later know the system's roots by name.
    let roots = verifies.then(|| url.root_certificates().or(openssl_probe::probe().cert_file));
    let roots = roots.map(|file| file.map_or("system".to_owned(), |it| it.display().to_string()));
    let (host, port) = (host_of(options), options.get_port().to_string());
    let parameters = [
        ("host", Some(host.as_str())),
        ("port", Some(&port)),
        ("user", Some(options.get_username())),
        ("dbname", options.get_database()),
        ("options", options.get_options()),
        ("sslmode", Some(mode)),
        ("sslrootcert", roots.as_deref()),
    ];
    let as_given = ["hostaddr", "sslcert", "sslkey"].map(|name| (name, url.get(name)));
    let pairs = parameters.into_iter().chain(as_given).filter_map(|(name, value)| {
        Some(format!("{name}='{}' ", value?.replace('\\', r"\\").replace('\'', r"\'")))
    });
    pairs.collect()
}

/// Returns what the program printed, or its failure in its own words.
pub(super) fn succeeded(name: &str, output: Output) -> Result<Vec<u8>> {
    let cause = cause_in(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{name} failed ({}): {cause}", output.status);
    Ok(output.stdout)
}

/// Warnings may come before the error, and its details and its hint come after.
fn cause_in(complaint: &str) -> String {
    let lines: Vec<_> = complaint.lines().collect();
    let first = lines.iter().position(|line| line.contains(": error: "));
    let from_first = &lines[first.unwrap_or(lines.len().saturating_sub(MAX_COMPLAINT_LINES))..];
    match &from_first[..from_first.len().min(MAX_COMPLAINT_LINES)] {
        [] => "it gave no reason".to_owned(),
        shown => shown.join("\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_does_not_hide_the_error() {
        let complaint = "WARNING:  collation version mismatch\npg_dump: warning: a loop\n\
            pg_dump: error: permission denied\npg_dump: detail: LOCK TABLE\n";
        assert_eq!(
            cause_in(complaint),
            "pg_dump: error: permission denied\npg_dump: detail: LOCK TABLE"
        );
        assert_eq!(cause_in("no such library\nlibpq.so"), "no such library\nlibpq.so");
    }
}
