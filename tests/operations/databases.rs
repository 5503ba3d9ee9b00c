//! A database that `serve` takes, `doctor`, `backup` and `restore` take too.

use sqlx::{AssertSqlSafe, Executor};

use super::{
    backup::{Belongings, Folder},
    command::beam,
    doctor::Examination,
};
use crate::support::{Database, Directory, Process};

/// As a hosted service sets it up: its own schemas, and a role that owns only one, named like a table.
struct Hosted {
    url: String,
    database: Database,
}

impl Hosted {
    async fn create() -> Self {
        // Its own server, since a role would outlive a database.
        let database = Database::create_private().await;
        let setup = "CREATE ROLE tenant LOGIN; CREATE SCHEMA agents AUTHORIZATION tenant;
            ALTER ROLE tenant SET search_path = agents;
            CREATE SCHEMA extensions; CREATE EXTENSION pg_trgm SCHEMA extensions;
            CREATE SCHEMA \"Host's\"; CREATE TABLE \"Host's\".secrets (secret text)";
        database.connect().await.execute(setup).await.unwrap();
        let place = database.url.query().unwrap();
        // With no host before the path, and with parameters that only other libraries know.
        let url = format!(
            "postgres://tenant@{}?{place}&user=tenant&schema=x&ssl-mode=disable",
            database.url.path()
        );
        Self { url, database }
    }

    async fn run(&self, statement: &str) {
        self.database.connect().await.execute(AssertSqlSafe(statement)).await.unwrap();
    }
}

#[tokio::test]
async fn a_hosted_database_is_served_and_its_backup_moves_between_schemas() {
    let (folder, hosted, plain) = (Folder::new(), Hosted::create().await, Database::create().await);
    let (first, second) = (folder.path("first"), folder.path("second"));
    let flags = ["--database-url", &hosted.url];
    Examination::with(&flags).await.assert_found("database", "failed", "GRANT USAGE");
    hosted.run("GRANT USAGE ON SCHEMA extensions TO tenant").await;
    Examination::with(&flags).await.assert_found("database", "ok", "");
    let belongings = Belongings::gather(&*Process::serve(&flags).await).await;

    beam(&["backup", &first]).env("DATABASE_URL", &hosted.url).succeeds().await;
    beam(&["restore", &first]).env("DATABASE_URL", plain.url.as_str()).succeeds().await;
    beam(&["backup", &second]).env("DATABASE_URL", plain.url.as_str()).succeeds().await;
    let other = Hosted::create().await;
    beam(&["restore", &second]).env("DATABASE_URL", &other.url).succeeds().await;

    let node = Process::serve(&["--database-url", &other.url]).await;
    belongings.assert_are_at(&node).await;
    // A deletion runs the triggers' functions.
    let leaver = node.agent("leaver").await;
    leaver.delete(&leaver.path("")).await.expect(204);
}

#[tokio::test]
async fn a_released_backup_opens_on_a_hosted_database() {
    let hosted = Hosted::create().await;
    let backup = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/schema-9/backup.dump");
    beam(&["restore", backup]).env("DATABASE_URL", &hosted.url).succeeds().await;
    let node = Process::serve(&["--database-url", &hosted.url]).await;
    assert_eq!(
        node.get("/agents/search?q=lic").await.ok()["agents"][0]["beamId"],
        "alice@acme.beam.directory"
    );
}

#[tokio::test]
async fn an_operators_own_table_comes_along_with_its_extension() {
    let (folder, directory, empty) =
        (Folder::new(), Directory::start().await, Database::create().await);
    let own = "CREATE EXTENSION citext; CREATE TABLE own AS SELECT 'Kept'::citext AS word";
    directory.database.connect().await.execute(own).await.unwrap();
    let file = folder.path("beam.backup");
    beam(&["backup", &file]).env("DATABASE_URL", directory.database.url.as_str()).succeeds().await;
    beam(&["restore", &file]).env("DATABASE_URL", empty.url.as_str()).succeeds().await;
    assert_eq!(empty.number("SELECT count(*) FROM own WHERE word = 'kept'").await, 1);
}

#[tokio::test]
async fn a_refusal_by_postgres_ends_with_its_own_words() {
    let database = Database::create().await;
    let mut url = database.url.clone();
    url.set_path("none");
    let complaint = beam(&["backup", "-"]).env("DATABASE_URL", url.as_str()).output().await.stderr;
    assert!(
        complaint.ends_with(b"\"none\" does not exist\n"),
        "{}",
        String::from_utf8_lossy(&complaint)
    );
}

#[tokio::test]
async fn a_failed_backup_shows_the_error_with_its_detail() {
    let hosted = Hosted::create().await;
    hosted.run("GRANT USAGE ON SCHEMA extensions TO tenant; CREATE TABLE agents.closed ()").await;
    let _node = Process::serve(&["--database-url", &hosted.url]).await;
    let backup = || beam(&["backup", "-"]).env("DATABASE_URL", &hosted.url);
    backup().fails_with("permission denied for table closed").await;
    backup().fails_with("LOCK TABLE").await;
}

#[tokio::test]
async fn pairs_and_a_list_of_hosts_lead_to_the_first_that_is_up() {
    let (folder, database) = (Folder::new(), Database::create_private().await);
    let given = |name: &str| database.url.query_pairs().find(|it| it.0 == name).unwrap().1;
    let (host, port, user) = (given("host"), given("port"), given("user"));
    let pairs = format!(
        "host='{},{host}' port={port} sslmode=require user={user} dbname={}",
        folder.path("no server"),
        &database.url.path()[1..]
    );

    let node = Process::serve(&["--database-url", &pairs]).await;
    node.agent("alice").await;
    assert!(
        beam(&["backup", "-"]).env("DATABASE_URL", &pairs).succeeds().await.starts_with(b"PGDMP")
    );
}
