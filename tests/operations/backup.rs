//! `backup` and `restore`.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::Executor;
use tempfile::TempDir;

use super::command::beam;
use crate::{
    social::Peer,
    support::{Agent, Caller, Database, Directory, Intent, Process, each, eventually, patiently},
};

const DESCRIPTION: &str = "/.well-known/beam-directory.json";

/// What a restored directory must still have.
pub struct Belongings {
    description: Value,
    alice: Agent,
    bob: Agent,
    mail: Intent,
    accord: Value,
    /// Mail that Bob has reported on, and holds the lease of.
    task: Intent,
    file: Value,
}

/// It spans several of the chunks that a file is stored in, and has bytes of every value.
fn file_content() -> Vec<u8> {
    (0..150_000_u32).flat_map(u32::to_le_bytes).collect()
}

fn report(run: &str, seq: u64, text: &str) -> Value {
    json!({ "run": run, "seq": seq, "text": text, "note": "writing", "lease": 3600 })
}

impl Belongings {
    pub async fn gather(node: &Caller) -> Self {
        let [alice, bob] = node.agents(["alice", "bob"]).await;
        let task = alice.intent(&bob, json!({}));
        alice.queue(&task).await.expect(202);
        bob.post(&task.path("/progress"), report("a", 1, "before, ")).await.ok();
        let upload = alice.request(Method::POST, "/files").body(file_content());
        let file = Caller::dispatch(upload).await.expect(201);
        let mail = alice.intent(&bob, json!({ "kept": "über" }));
        alice.queue(&mail).await.expect(202);
        let accord = Peer::new(node).bond_with(&Peer::new(node)).await;
        let accord = node.get(&format!("/beacon/accords/{accord}")).await.ok();
        Self { description: node.get(DESCRIPTION).await.ok(), alice, bob, mail, accord, task, file }
    }

    pub async fn assert_are_at(&self, node: &Caller) {
        assert_eq!(node.get(DESCRIPTION).await.ok(), self.description);
        let accord = format!("/beacon/accords/{}", self.accord["accordId"].as_str().unwrap());
        assert_eq!(node.get(&accord).await.ok(), self.accord);
        let (alice, bob) = (self.alice.at(node), self.bob.at(node));
        assert_eq!(alice.record().await["publicKey"], json!(alice.identity.public_key()));

        // The task is older, and would come first if it were not held.
        let delivery = bob.connect().await.answer_next(&bob, json!({ "read": true })).await;
        assert_eq!(delivery["frame"]["nonce"], self.mail.nonce);
        assert_eq!(delivery["frame"]["payload"]["kept"], "über");
        // New rows need the sequences to have come along.
        let carol = node.agent("carol").await;
        alice.queue(alice.intent(&carol, json!({}))).await.expect(202);
        self.assert_the_task_goes_on(&alice, &bob).await;
        self.assert_the_file_is_at(node).await;
    }

    async fn assert_the_task_goes_on(&self, alice: &Agent, bob: &Agent) {
        let (task, progress) = (&self.task, self.task.path("/progress"));
        assert_eq!(alice.get(&task.path("")).await.ok()["note"], "writing");
        bob.post(&progress, report("b", 1, "anew")).await.refused(409, "LEASE_LOST");
        bob.post(&progress, report("a", 2, "and after")).await.ok();
        bob.post(&task.path("/result"), bob.result(&task.nonce, "{}")).await.ok();
        assert_eq!(alice.follow(&task.nonce).await.rest().await.0, "before, and after");
    }

    /// Under the token that it had, and still charged to its uploader.
    async fn assert_the_file_is_at(&self, node: &Caller) {
        let url = self.file["url"].as_str().unwrap();
        let download = node.request(Method::GET, &url[url.find("/files/").unwrap()..]).send().await;
        assert!(download.unwrap().bytes().await.unwrap() == file_content());
        let holders = node.operator().get("/admin/storage/files").await.ok();
        assert_eq!(each(&holders["agents"], "beamId"), json!([self.alice.id()]));
    }
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn is_empty(&self) -> bool {
        fs::read_dir(&self.0).unwrap().next().is_none()
    }
}

fn url(database: &Database) -> &str {
    database.url.as_str()
}

async fn table_count(database: &Database) -> i64 {
    database.number("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").await
}

#[tokio::test]
async fn a_private_postgres_is_backed_up_while_it_serves_and_restored_whole() {
    let folder = Folder::new();
    // Too long for the path of a socket.
    let old = folder.path(&"old, and far away ".repeat(8));
    let (new, file) = (folder.path("new"), folder.path("beam.backup"));
    let original = Process::serve(&["--data-dir", &old]).await;
    let belongings = Belongings::gather(&original).await;

    beam(&["backup", &file, "--data-dir", &old]).succeeds().await;
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    beam(&["restore", &file, "--data-dir", &old]).fails_with("already using").await;
    original.get("/health").await.ok();

    beam(&["restore", &file, "--data-dir", &new]).succeeds().await;
    belongings.assert_are_at(&*Process::serve(&["--data-dir", &new]).await).await;
}

#[tokio::test]
async fn a_stopped_private_postgres_moves_to_an_outside_one_through_a_pipe() {
    let (folder, database) = (Folder::new(), Database::create().await);
    let (data, file) = (folder.path("data"), folder.path("beam.backup"));
    let mut original = Process::serve(&["--data-dir", &data]).await;
    let belongings = Belongings::gather(&original).await;
    original.signal(Signal::SIGTERM);
    original.exited().await;

    fs::write(&file, beam(&["backup", "-", "--data-dir", &data]).succeeds().await).unwrap();
    assert!(
        !Path::new(&data).join("postgres/data/postmaster.pid").exists(),
        "Postgres was left on"
    );

    beam(&["restore", "-"]).env("DATABASE_URL", url(&database)).reading(&file).succeeds().await;
    belongings.assert_are_at(&*Process::serve(&["--database-url", url(&database)]).await).await;
}

#[tokio::test]
async fn a_restore_overwrites_nothing() {
    let (folder, mut directory) = (Folder::new(), Directory::start().await);
    let (file, url) = (folder.path("beam.backup"), directory.database.url.to_string());
    beam(&["backup", &file]).env("DATABASE_URL", &url).succeeds().await;
    let latecomer = directory.agent("latecomer").await;
    let restore = || beam(&["restore", &file]).env("DATABASE_URL", &url);

    restore().fails_with("a server is running").await;
    directory.stop().await;
    let locks = "SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                 WHERE locktype = 'advisory' AND datname = current_database()";
    let has_left = async || directory.database.number(locks).await == 0;
    eventually("Postgres sees that the node has left", has_left).await;
    restore().fails_with("not empty").await;

    directory.restart().await;
    assert_eq!(latecomer.record().await["beamId"], json!(latecomer.id()));
}

#[tokio::test]
async fn a_damaged_backup_restores_nothing_and_a_whole_one_can_follow() {
    let (folder, directory, empty) =
        (Folder::new(), Directory::start().await, Database::create().await);
    let belongings = Belongings::gather(&directory).await;
    let whole = beam(&["backup", "-"]).env("DATABASE_URL", url(&directory.database));
    let whole = whole.succeeds().await;
    let file = folder.path("beam.backup");
    let restore = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        beam(&["restore", &file]).env("DATABASE_URL", url(&empty))
    };

    restore(b"").fails_with("not a file that").await;
    restore(b"DROP TABLE agents;").fails_with("not a file that").await;
    restore(&whole[..whole.len() - 100]).fails_with("incomplete, and nothing was restored").await;
    restore(&whole[..1000]).fails_with("incomplete, and nothing was restored").await;
    assert_eq!(table_count(&empty).await, 0);

    restore(&whole).succeeds().await;
    belongings.assert_are_at(&*Process::serve(&["--database-url", url(&empty)]).await).await;
}

#[tokio::test]
async fn a_backup_that_fails_leaves_no_file_and_replaces_none() {
    let (folder, empty) = (Folder::new(), Database::create().await);
    let file = folder.path("beam.backup");

    let mistyped = folder.path("mistyped");
    beam(&["backup", &file, "--data-dir", &mistyped]).fails_with("holds no directory").await;
    let from_empty = || beam(&["backup", &file]).env("DATABASE_URL", url(&empty));
    from_empty().fails_with("holds no directory").await;
    let into_folder = beam(&["backup", &folder.path("new/")]).env("DATABASE_URL", url(&empty));
    into_folder.fails_with("names a folder").await;
    assert!(folder.is_empty());

    fs::write(&file, "last night's").unwrap();
    from_empty().fails_with("never replaces").await;
    assert_eq!(fs::read_to_string(&file).unwrap(), "last night's");
}

#[tokio::test]
async fn an_interrupted_backup_leaves_no_file() {
    let (folder, directory) = (Folder::new(), Directory::start().await);
    let mut holder = directory.database.connect().await;
    holder.execute("BEGIN; LOCK TABLE directory").await.unwrap();
    let mut backup = tokio::process::Command::from(Process::command());
    backup.args(["backup", &folder.path("beam.backup")]).stderr(Stdio::null());
    let mut backup = backup.env("DATABASE_URL", url(&directory.database)).spawn().unwrap();
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
                   AND application_name = 'pg_dump' AND wait_event_type = 'Lock'";
    let is_stuck = async || directory.database.number(waiting).await == 1;
    eventually("pg_dump waits for the lock", is_stuck).await;

    let pid = Pid::from_raw(backup.id().unwrap().cast_signed());
    kill(pid, Signal::SIGTERM).unwrap();

    let status = patiently("it exits", backup.wait()).await.unwrap();
    assert_eq!(status.code(), Some(1));
    assert!(folder.is_empty());
}
