use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    process::Command,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, getpgid, getpgrp},
};
use sqlx::{Connection, PgConnection};
use tempfile::tempdir;
use tokio::time::{sleep, timeout};

use super::{postmaster::PidFile, *};

const DATA: &str = "postgres/data";

async fn connect(postgres: &PrivatePostgres) -> sqlx::Result<PgConnection> {
    PgConnection::connect_with(&postgres.connect_options()).await
}

async fn ask(postgres: &PrivatePostgres, query: &'static str) -> String {
    let mut connection = connect(postgres).await.unwrap();
    sqlx::query_scalar(query).fetch_one(&mut connection).await.unwrap()
}

async fn execute(postgres: &PrivatePostgres, statement: &'static str) {
    let mut connection = connect(postgres).await.unwrap();
    sqlx::query(statement).execute(&mut connection).await.unwrap();
}

async fn write_note(postgres: &PrivatePostgres) {
    execute(postgres, "CREATE TABLE notes AS SELECT 'kept' AS note").await;
}

async fn assert_note_survived(postgres: &PrivatePostgres) {
    assert_eq!(ask(postgres, "SELECT note FROM notes").await, "kept");
}

fn postmaster_pid(data_dir: &Path) -> Option<Pid> {
    PidFile::read(&data_dir.join(DATA)).map(|file| file.pid)
}

#[tokio::test]
async fn is_durable_private_and_knows_unicode() {
    let dir = tempdir().unwrap();
    let postgres = PrivatePostgres::start(dir.path()).await.unwrap();

    assert_eq!(ask(&postgres, "SHOW fsync").await, "on");
    assert_eq!(ask(&postgres, "SHOW synchronous_commit").await, "on");
    assert_eq!(ask(&postgres, "SHOW listen_addresses").await, "");
    execute(&postgres, "CREATE EXTENSION pg_trgm").await;
    assert_eq!(ask(&postgres, "SELECT similarity('ПОЧТА', 'почта')::text").await, "1");

    let home = fs::metadata(dir.path().join("postgres")).unwrap();
    assert_eq!(home.mode() & 0o777, 0o700);
    assert_ne!(home.uid(), 0);
    assert_ne!(getpgid(postmaster_pid(dir.path())).unwrap(), getpgrp());
    assert!(postgres.programs().path("pg_dump").is_file());
}

#[tokio::test]
async fn stops_when_told_or_dropped_and_keeps_its_data() {
    let dir = tempdir().unwrap();
    let postgres = PrivatePostgres::start(dir.path()).await.unwrap();
    write_note(&postgres).await;
    let _idle_client = connect(&postgres).await.unwrap();
    postgres.stop().await;
    assert_eq!(postmaster_pid(dir.path()), None);

    let postgres = PrivatePostgres::start(dir.path()).await.unwrap();
    assert_note_survived(&postgres).await;
    drop(postgres);
    assert_eq!(postmaster_pid(dir.path()), None);
}

#[tokio::test]
async fn runs_on_a_long_odd_relative_path_under_a_closed_parent() {
    let dir = tempdir().unwrap();
    fs::set_permissions(dir.path(), Permissions::from_mode(0o700)).unwrap();
    let up_to_the_root: PathBuf = env::current_dir().unwrap().iter().map(|_| "..").collect();
    let data_dir = up_to_the_root
        .join(dir.path().strip_prefix("/").unwrap())
        .join("it's, \"odd\" $päth ".repeat(8));

    let postgres = PrivatePostgres::start(&data_dir).await.unwrap();

    assert_eq!(ask(&postgres, "SHOW server_encoding").await, "UTF8");
}

#[tokio::test]
async fn refuses_a_second_server_and_leaves_the_first_alone() {
    let dir = tempdir().unwrap();
    let first = PrivatePostgres::start(dir.path()).await.unwrap();
    write_note(&first).await;
    let pid = postmaster_pid(dir.path());

    let refusal = PrivatePostgres::start(dir.path()).await.unwrap_err();

    assert!(matches!(refusal, PostgresError::InUse(_)), "{refusal}");
    assert_eq!(postmaster_pid(dir.path()), pid);
    assert_note_survived(&first).await;
}

#[tokio::test]
async fn restarts_a_killed_postgres() {
    let dir = tempdir().unwrap();
    let postgres = PrivatePostgres::start(dir.path()).await.unwrap();
    write_note(&postgres).await;

    kill(postmaster_pid(dir.path()).unwrap(), Signal::SIGKILL).unwrap();

    let reconnected = async {
        while connect(&postgres).await.is_err() {
            sleep(Duration::from_millis(50)).await;
        }
    };
    timeout(Duration::from_secs(60), reconnected).await.unwrap();
    assert_note_survived(&postgres).await;
}

#[tokio::test]
async fn takes_over_from_a_postgres_that_outlived_its_server() {
    let dir = tempdir().unwrap();
    let cluster = DataDirectory::open(dir.path()).unwrap();
    let mut orphan = cluster.launch().unwrap();
    // All that `kill -9` does to the server's side: its lock is freed, and nothing is stopped.
    drop(cluster);

    let postgres = PrivatePostgres::start(dir.path()).await.unwrap();

    assert!(!orphan.is_running());
    assert_eq!(ask(&postgres, "SELECT current_user::text").await, SUPERUSER);
}

#[tokio::test]
async fn spares_a_process_that_reuses_the_id_of_a_dead_postgres() {
    let dir = tempdir().unwrap();
    PrivatePostgres::start(dir.path()).await.unwrap().stop().await;
    let data = dir.path().join(DATA);
    let account = account::SystemUser::for_cluster(&data).unwrap();
    let mut bystander = account.command(Path::new("/bin/sleep")).arg("60").spawn().unwrap();
    fs::write(data.join("postmaster.pid"), format!("{}\n", bystander.id())).unwrap();

    let started = PrivatePostgres::start(dir.path()).await;

    let bystander_exit = bystander.try_wait().unwrap();
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert_eq!(bystander_exit, None);
    assert!(started.is_ok(), "{started:?}");
}

#[tokio::test]
async fn starts_afresh_after_an_interrupted_initdb() {
    let dir = tempdir().unwrap();
    let unfinished = dir.path().join("postgres/data.new");
    fs::create_dir_all(unfinished.join("base")).unwrap();
    fs::write(unfinished.join("PG_VERSION"), "14\n").unwrap();

    let postgres = PrivatePostgres::start(dir.path()).await.unwrap();

    assert_eq!(ask(&postgres, "SELECT current_database()::text").await, DATABASE);
    assert!(!unfinished.exists());
}

#[tokio::test]
async fn runs_on_a_copy_that_lost_its_owner() {
    let dir = tempdir().unwrap();
    let (original, copy) = (dir.path().join("original"), dir.path().join("copy"));
    let postgres = PrivatePostgres::start(&original).await.unwrap();
    write_note(&postgres).await;
    postgres.stop().await;
    assert!(Command::new("cp").arg("-R").args([&original, &copy]).status().unwrap().success());

    assert_note_survived(&PrivatePostgres::start(&copy).await.unwrap()).await;
}

#[tokio::test]
async fn leaves_the_data_of_another_version_untouched() {
    let dir = tempdir().unwrap();
    let data = dir.path().join(DATA);
    fs::create_dir_all(&data).unwrap();
    fs::write(data.join("PG_VERSION"), "9.6\n").unwrap();
    let changed_at = || fs::metadata(&data).map(|data| (data.ctime(), data.ctime_nsec())).unwrap();
    let before = changed_at();

    let refusal = PrivatePostgres::start(dir.path()).await.unwrap_err().to_string();

    assert!(refusal.contains("written by Postgres 9.6"), "{refusal}");
    assert!(refusal.contains("beam-directory backup"), "{refusal}");
    assert_eq!(changed_at(), before);
}

#[tokio::test]
async fn quotes_postgres_when_it_cannot_start() {
    let dir = tempdir().unwrap();
    PrivatePostgres::start(dir.path()).await.unwrap().stop().await;
    fs::write(dir.path().join(DATA).join("postgresql.conf"), "no_such_setting = 1").unwrap();

    let failure = PrivatePostgres::start(dir.path()).await.unwrap_err().to_string();

    assert!(failure.contains("no_such_setting"), "{failure}");
}
