//! Backups between Postgres's major versions.

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use beam_directory::PrivatePostgres;
use sqlx::{ConnectOptions, Executor, postgres::PgConnectOptions};

use super::{
    backup::{Belongings, Folder},
    command::beam,
};
use crate::support::{Database, Directory, Process};

const BIN: &str = "BEAM_POSTGRES_BIN";

/// From version 17 on, `pg_restore` begins with a setting that earlier servers refuse.
#[tokio::test]
async fn a_setting_that_only_a_newer_server_has_is_left_out() {
    let (folder, directory, empty) =
        (Folder::new(), Directory::start().await, Database::create().await);
    let (belongings, file) = (Belongings::gather(&directory).await, folder.path("beam.backup"));
    beam(&["backup", &file]).env("DATABASE_URL", directory.database.url.as_str()).succeeds().await;
    let installed = PrivatePostgres::start(Path::new(&folder.path("data"))).await.unwrap();
    let newer = format!(
        "#!/bin/sh\ncase \"$*\" in *--file*) echo 'SET transaction_timeout = 0;';; esac\nexec '{}' \"$@\"\n",
        installed.programs().path("pg_restore").display()
    );
    fs::write(folder.path("pg_restore"), newer).unwrap();
    fs::set_permissions(folder.path("pg_restore"), Permissions::from_mode(0o755)).unwrap();

    let restore = beam(&["restore", &file]).env("DATABASE_URL", empty.url.as_str());
    restore.env(BIN, folder.path("")).succeeds().await;

    belongings.assert_are_at(&*Process::serve(&["--database-url", empty.url.as_str()]).await).await;
}

async fn serve_on(programs: &Path, data: &str) -> Process {
    let mut command = Process::command();
    command.env(BIN, programs);
    Process::try_serve_with(command, &["--data-dir", data]).await.unwrap()
}

#[tokio::test]
#[ignore = "needs BEAM_TEST_POSTGRES_BINS: the folders of several versions' programs, oldest first"]
async fn the_newest_programs_move_a_directory_from_each_version_to_each() {
    let versions: Vec<PathBuf> =
        env::split_paths(&env::var("BEAM_TEST_POSTGRES_BINS").unwrap()).collect();
    let (oldest, newest) = (&versions[0], versions.last().unwrap());
    for (from, to) in versions.iter().flat_map(|from| versions.iter().map(move |to| (from, to))) {
        let folder = Folder::new();
        let (old, new, file) = (folder.path("old"), folder.path("new"), folder.path("backup"));
        let original = serve_on(from, &old).await;
        let belongings = Belongings::gather(&original).await;
        let url = |data: &str, name: &str| format!("postgres://beam@/{name}?host={data}/postgres");
        let backup = || beam(&["backup", &file]).env("DATABASE_URL", url(&old, "postgres"));
        if from != oldest {
            backup().env(BIN, oldest).fails_with("or later was not found").await;
        }
        backup().env(BIN, newest).succeeds().await;

        // A server of that version, with an empty database beside the one that it uses.
        let _host = serve_on(to, &new).await;
        let options = PgConnectOptions::new().socket(format!("{new}/postgres"));
        let mut connection = options.username("beam").database("postgres").connect().await.unwrap();
        connection.execute("CREATE DATABASE target").await.unwrap();
        let target = url(&new, "target");
        let restore = || beam(&["restore", &file]).env("DATABASE_URL", &target);
        restore().env(BIN, oldest).fails_with("a newer pg_dump wrote this backup").await;
        restore().env(BIN, newest).succeeds().await;
        belongings.assert_are_at(&*Process::serve(&["--database-url", &target]).await).await;
    }
}
