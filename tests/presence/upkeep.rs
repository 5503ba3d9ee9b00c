//! `start`, `stop`, `restart`, `status` and `logs`.

use std::{fs, process::Stdio, time::Duration};

use axum::Router;
use serde_json::Value;
use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tokio_util::task::AbortOnDropHandle;

use super::desk::Desk;
use crate::cli::terminal::{assert_has, succeed};

impl Desk {
    async fn status(&self) -> Value {
        self.run(&["status", "--json"]).await.parse().unwrap()
    }
}

#[tokio::test]
async fn the_daemon_keeps_its_flags_and_activities_through_a_restart() {
    let desk = Desk::new().await;
    assert_eq!(desk.status().await["running"], false);
    assert_has(&desk.run(&["start", "-d", "--ttl-ms", "777000"]).await, "has started");
    assert_has(&desk.run(&["start"]).await, "already running");
    desk.run(&["report", "--actor", "ann\u{1b}[2J", "--target", "before"]).await;

    assert_has(&desk.run(&["restart"]).await, "has restarted");

    assert_eq!(desk.run(&["logs"]).await.matches("listening on").count(), 2);
    desk.run(&["report", "--target", "after"]).await;
    assert_eq!(desk.activities().await.iter().map(|a| a.ttl_ms).collect::<Vec<_>>(), [777_000; 2]);
    assert_has(&desk.run(&["status"]).await, "ann [2J");

    assert_has(&desk.run(&["stop"]).await, "has stopped");
    assert_eq!(desk.status().await["running"], false);
    assert_has(&desk.run(&["restart"]).await, "has started");
}

#[tokio::test]
async fn the_port_stays_open_through_a_restart_so_no_hook_starts_a_rival() {
    let desk = Desk::new().await;
    succeed(desk.command(&["start"]).env("BEACON_LOG_LEVEL", "WARNING")).await;
    let pid = async || desk.client().health().await.unwrap().unwrap().pid.unwrap();
    let first = pid().await;
    let knocking = async {
        while TcpStream::connect(desk.port.address).await.is_ok() {
            sleep(Duration::from_millis(1)).await;
        }
    };
    let restarting = async {
        for _ in 0..5 {
            desk.run(&["restart"]).await;
        }
    };

    tokio::select! {
        () = knocking => panic!("a connection was refused"),
        () = restarting => {}
    }

    assert_eq!(pid().await, first);
    desk.run(&["stop"]).await;
    assert!(TcpStream::connect(desk.port.address).await.is_err());
}

#[tokio::test]
async fn port_0_is_the_default_port_to_a_client() {
    let desk = Desk::new().await;

    desk.run(&["init", "--port", "0"]).await;

    let settings = fs::read_to_string(desk.home.join(".claude/settings.json")).unwrap();
    assert_has(&settings, "presence hook --default-guard ask\"");
}

#[tokio::test]
async fn stop_spares_the_process_in_a_stale_pid_file() {
    let desk = Desk::new().await;
    let mut stranger = desk.program("cat").stdin(Stdio::piped()).spawn().unwrap();
    fs::create_dir(desk.home.join(".beacon")).unwrap();
    fs::write(desk.home.join(".beacon/daemon.pid"), stranger.id().unwrap().to_string()).unwrap();

    assert_has(&desk.run(&["stop"]).await, "No daemon runs");

    assert!(stranger.wait().await.unwrap().success());
}

#[tokio::test]
async fn another_program_on_the_port_is_not_taken_for_the_daemon() {
    let desk = Desk::new().await;
    let listener = TcpListener::bind(desk.port.address).await.unwrap();
    let agreeable = axum::serve(listener, Router::new().fallback(async || "{}")).into_future();
    let _serving = AbortOnDropHandle::new(tokio::spawn(agreeable));

    for command in ["start", "stop", "restart", "status"] {
        let (code, error) = desk.outcome(&[command]).await;
        assert_eq!(code, 1);
        assert_has(&error, "does not answer as a presence daemon does");
    }
}

#[tokio::test]
async fn logs_are_shown_and_deleted_by_day() {
    let desk = Desk::new().await;
    let dir = desk.home.join(".beacon/logs");
    assert_eq!(desk.run(&["logs", "--path"]).await.trim(), dir.to_str().unwrap());
    fs::create_dir_all(&dir).unwrap();
    for (name, text) in [("beacon-2026-01-01.log", "old\n"), ("beacon-2026-01-02.log", "a\nb\nc\n")]
    {
        fs::write(dir.join(name), text).unwrap();
    }

    assert_eq!(desk.run(&["logs", "--tail", "2"]).await, "b\nc\n");
    assert_eq!(desk.run(&["logs", "--date", "2026-01-01"]).await, "old\n");
    desk.run(&["logs", "--clear", "--date", "2026-01-02"]).await;
    assert_eq!(desk.run(&["logs"]).await, "old\n");
    desk.run(&["logs", "--clear"]).await;
    assert_has(&desk.run(&["logs"]).await, "There is no log");
}
