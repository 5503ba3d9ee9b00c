//! Changes reach the other nodes whatever happens around their commit, and wait for no other commit.

use serde_json::json;
use sqlx::{Executor, postgres::PgListener};
use tokio::task::JoinHandle;

use crate::support::{Agent, Database, Directory, Proxy, eventually, patiently};

const STALLED: &str = "SELECT count(*) FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND starts_with(query, 'COMMIT')";

/// A directory whose commits can be stalled at their slowest step, and a stand-in for another node.
struct Rig {
    directory: Directory,
    proxy: Proxy,
    listener: PgListener,
}

impl Rig {
    async fn start() -> Self {
        let database = Database::create_private().await;
        let (proxy, url) = Proxy::before_postgres(&database.url).await;
        let mut listener = PgListener::connect(database.url.as_str()).await.unwrap();
        listener.listen_all(["beam_changes", "beam_changes_elsewhere"]).await.unwrap();
        let flags = ["--database-url", url.as_str(), "--database-connections=16"];
        Self { directory: Directory::on(database, &flags).await, proxy, listener }
    }

    /// Commits wait for a standby that does not exist.
    async fn stall_commits(&self) {
        self.configure("ALTER SYSTEM SET synchronous_standby_names = 'absent'").await;
        let is_stalling = async || {
            let mut probe = self.directory.database.connect().await;
            let write = probe.execute("SELECT pg_logical_emit_message(true, 'probe', '')");
            tokio::time::timeout(std::time::Duration::from_millis(300), write).await.is_err()
        };
        eventually("commits stall", is_stalling).await;
    }

    async fn release_commits(&self) {
        self.configure("ALTER SYSTEM RESET synchronous_standby_names").await;
    }

    async fn configure(&self, statement: &'static str) {
        let mut connection = self.directory.database.connect().await;
        connection.execute(statement).await.unwrap();
        connection.execute("SELECT pg_reload_conf()").await.unwrap();
    }

    /// Returns once `stalled` commits wait in all.
    async fn start_registering(&self, name: &str, stalled: i64) -> JoinHandle<()> {
        let body = Agent::registration(&Agent::identity(name), json!({}));
        let url = format!("http://{}/agents/register", self.directory.address);
        let request = reqwest::Client::new().post(url).json(&body);
        let registering = tokio::spawn(async { drop(request.send().await) });
        let is_stalled = async || self.directory.database.number(STALLED).await >= stalled;
        eventually("its commit waits for the standby", is_stalled).await;
        registering
    }

    /// Returns the channel that it came on.
    async fn hear(&mut self, change: &str) -> String {
        loop {
            let notice = patiently("a change is announced", self.listener.recv()).await.unwrap();
            if notice.payload().contains(change) {
                return notice.channel().to_owned();
            }
        }
    }
}

#[tokio::test]
async fn slow_commits_overlap_and_are_announced_although_their_node_is_gone() {
    let mut rig = Rig::start().await;
    rig.stall_commits().await;
    let registering =
        [rig.start_registering("alice", 1).await, rig.start_registering("bob", 2).await];
    rig.proxy.cut();
    for request in registering {
        request.await.unwrap();
    }
    rig.release_commits().await;
    rig.hear("account ").await;
    rig.hear("account ").await;
}

#[tokio::test]
async fn a_change_is_announced_although_its_session_is_ended_right_after_the_commit() {
    let mut rig = Rig::start().await;
    rig.stall_commits().await;
    rig.start_registering("alice", 1).await;
    let end = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
        WHERE wait_event = 'SyncRep' AND starts_with(query, 'COMMIT')";
    rig.directory.database.number(end).await;
    rig.hear("account alice@").await;
    rig.release_commits().await;
    rig.directory.get(&format!("/agents/{}", Agent::identity("alice").id())).await.ok();
}

#[tokio::test]
async fn the_other_nodes_hear_of_direct_mail() {
    let mut rig = Rig::start().await;
    let [alice, bob] = rig.directory.agents(["alice", "bob"]).await;
    let _socket = bob.connect().await;
    alice.mail(&bob, "{}").await;
    assert_eq!(rig.hear(&format!("mail {}", bob.id())).await, "beam_changes_elsewhere");
}
