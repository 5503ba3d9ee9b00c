//! Which daemon `start` and the clients leave running, and whether it shares.

use std::{
    fs::{self, File},
    sync::Arc,
};

use axum::{
    Json, Router,
    routing::{get, post},
};
use serde_json::json;
use tokio::{net::TcpListener, sync::Notify};
use tokio_util::task::AbortOnDropHandle;

use super::{
    desk::Desk,
    hosted::{members, seen_by},
};
use crate::{
    cli::terminal::{assert_has, succeed},
    operations::daemon::Port,
    support::{Agent, Directory, eventually},
};

impl Desk {
    /// The exit code and stderr of a `start` that shares as `agent`.
    async fn start_sharing(&self, agent: &Agent, url: &str) -> (i32, String) {
        fs::write(self.file("me.json"), serde_json::to_string(&agent.identity).unwrap()).unwrap();
        self.outcome(&["start", "--url", url, "--identity", "me.json"]).await
    }

    async fn shares_as(&self) -> Option<String> {
        Some(self.client().health().await.unwrap().unwrap().sharing?.machine)
    }

    /// Answers as the daemon of agent-beacon does while `ann` has asked for a lease.
    async fn agent_beacon_daemon(&self) -> AbortOnDropHandle<std::io::Result<()>> {
        let conflict = json!({
            "id": "1", "actor": "ann", "actorLabel": "ann", "action": "deploying", "target": "shop",
            "detail": "", "cwd": "", "exclusive": true, "state": "active",
            "startedAt": 1, "heartbeat": 1, "ttlMs": 1,
        });
        let (stop, stopped) = (Arc::new(Notify::new()), json!({ "ok": true }));
        let asked_to_stop = stop.clone().notified_owned();
        let shutdown = async move || {
            stop.notify_one();
            Json(stopped)
        };
        let routes = Router::new()
            .route("/health", get(Json(json!({ "ok": true, "version": "0.7.3", "count": 1 }))))
            .route("/activity", get(Json(json!({ "activities": [conflict] }))))
            .route("/report", post(Json(json!({ "id": "2", "conflicts": [conflict] }))))
            .route("/shutdown", post(shutdown));
        let listener = TcpListener::bind(self.port.address).await.unwrap();
        let serving = axum::serve(listener, routes).with_graceful_shutdown(asked_to_stop);
        AbortOnDropHandle::new(tokio::spawn(serving.into_future()))
    }
}

#[tokio::test]
async fn sharing_holds_for_every_later_daemon_until_it_is_turned_off() {
    let (desk, directory) = (Desk::new().await, Directory::start().await);
    let [alice] = members(&directory, ["alice"]).await;
    succeed(desk.program("git").args(["remote", "add", "origin", "git.example.com:shop"])).await;
    let lease = ["report", "--actor", "ann", "--target", "a.rs", "--exclusive"];
    desk.run(&lease).await;

    let with_key = directory.url(&format!("/k/{}", alice.api_key()));
    assert_eq!(desk.start_sharing(&alice, &with_key).await, (0, String::new()));
    assert_eq!(seen_by(&alice).await.len(), 1);
    let record = fs::read_to_string(desk.home.join(".beacon/sharing.json")).unwrap();
    assert!(!record.contains("/k/"), "{record}");
    assert_has(&desk.run(&["restart"]).await, alice.id().as_str());

    desk.run(&["stop"]).await;
    desk.run(&[&lease[..], &["--done"]].concat()).await;
    eventually("the directory hears of the end", async || seen_by(&alice).await.is_empty()).await;

    desk.run(&["stop"]).await;
    fs::remove_file(desk.file("me.json")).unwrap();
    assert_has(&desk.outcome(&["start"]).await.1, "--no-sharing");
    desk.run(&["start", "--no-sharing"]).await;
    desk.run(&["restart"]).await;
    assert_eq!(desk.shares_as().await, None);
}

#[tokio::test]
async fn start_fails_while_sharing_does_and_takes_each_correction() {
    let (desk, directory) = (Desk::new().await, Directory::start().await);
    let [outsider] = directory.agents(["outsider"]).await;
    let [alice] = members(&directory, ["alice"]).await;

    let (code, error) = desk.start_sharing(&outsider, &directory.url("")).await;
    assert_eq!(code, 1);
    assert_has(&error, "no member");
    assert_eq!(desk.start_sharing(&alice, &directory.url("")).await.0, 0);
    assert_eq!(desk.start_sharing(&alice, &directory.url("/wrong")).await.0, 1);
    assert_eq!(desk.start_sharing(&alice, &directory.url("")).await.0, 0);

    assert_has(&desk.run(&["start"]).await, "already running");
    assert_eq!(desk.shares_as().await, Some(alice.id().to_string()));
    desk.run(&["start", "--no-sharing"]).await;
    assert_eq!(desk.shares_as().await, None);
}

#[tokio::test]
async fn a_start_that_leaves_no_daemon_leaves_the_record_of_sharing_alone() {
    let (desk, directory, other) = (Desk::new().await, Directory::start().await, Port::reserve());
    let [alice] = members(&directory, ["alice"]).await;
    assert_eq!(desk.start_sharing(&alice, &directory.url("")).await.0, 0);

    let port = other.address.port().to_string();
    assert_has(&desk.outcome(&["start", "--port", &port, "--no-sharing"]).await.1, "another port");

    desk.run(&["restart"]).await;
    assert_eq!(desk.shares_as().await, Some(alice.id().to_string()));
}

#[tokio::test]
async fn agent_beacons_daemon_is_named_its_leases_count_and_start_replaces_it() {
    let desk = Desk::new().await;
    let _original = desk.agent_beacon_daemon().await;
    assert_has(&desk.run(&["status"]).await, "agent-beacon 0.7.3");
    let run = ["run", "deploying", "shop", "--exclusive", "--", "true"];
    assert_eq!(desk.outcome(&run).await.0, 75);

    assert_has(&desk.run(&["start"]).await, "has taken the place of agent-beacon's");

    assert!(desk.client().health().await.unwrap().unwrap().is_ours());
}

#[tokio::test]
async fn a_callers_open_files_reach_the_command_of_a_run_but_not_the_daemon() {
    let desk = Desk::new().await;
    let script = r#"exec 7>my.lock && flock 7 && "$0" presence run a b -- sh -c 'echo ran >&7'"#;

    succeed(desk.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_beam-directory")])).await;

    assert!(desk.client().health().await.unwrap().is_some());
    assert_eq!(fs::read_to_string(desk.file("my.lock")).unwrap(), "ran\n");
    File::open(desk.file("my.lock")).unwrap().try_lock().unwrap();
}
