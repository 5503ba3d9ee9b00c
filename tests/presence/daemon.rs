//! `presence serve` as a process. The crate's own tests cover its routes and rules.

use std::fs;

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::json;

use super::laptop::{Laptop, last_announced, listening, serve};
use crate::{
    cli::terminal::{IDENTITY_FILE, Terminal, assert_has},
    support::{Directory, eventually, patiently},
};

async fn refusal(terminal: &Terminal, flags: &[&str]) -> String {
    let output = patiently("it gives up", serve(terminal, flags).output()).await.unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn activities_outlast_a_kill_and_a_restart() {
    let mut laptop = Laptop::alone().await;
    laptop.edit("src/a.ts").await;
    let before = laptop.activities().await;
    laptop.crash_and_start(&["--ttl-ms", "600000"]).await;
    assert_eq!(laptop.activities().await, before);

    laptop.post("/restart", "{}").await.ok();
    let is_back = async || laptop.daemon.log().matches("this machine only\n").count() == 2;
    eventually("it listens again", is_back).await;
    let successor = last_announced(&laptop.daemon.log());
    assert_eq!(successor.get("/activity").await.ok()["activities"], json!(before));
    assert_eq!(successor.get("/settings").await.ok()["ttlMs"], 600_000);
}

#[tokio::test]
async fn it_stops_when_asked_or_signalled_and_takes_its_pid_file_along() {
    for is_signalled in [false, true] {
        let mut laptop = Laptop::alone().await;
        let pid_file = laptop.terminal.path("home/daemon.pid");
        let pid = fs::read_to_string(&pid_file).unwrap().parse().unwrap();
        if is_signalled {
            kill(Pid::from_raw(pid), Signal::SIGTERM).unwrap();
        } else {
            laptop.post("/shutdown", "{}").await.ok();
        }
        assert!(laptop.daemon.exited().await.success());
        assert!(!pid_file.exists());
    }
}

#[tokio::test]
async fn a_port_that_is_taken_is_named() {
    let laptop = Laptop::alone().await;
    let port = laptop.address.port().to_string();
    let error = refusal(&laptop.terminal, &["--port", &port]).await;
    assert_has(&error, &format!("cannot listen on 127.0.0.1:{port}"));
    assert!(laptop.terminal.path("home/daemon.pid").exists());
}

#[tokio::test]
async fn variables_alone_never_turn_sharing_on() {
    let directory = Directory::start().await;
    let terminal = Terminal::of(&directory.agent("alice").await);
    let half_asked = refusal(&terminal, &["--identity", IDENTITY_FILE]).await;
    assert_has(&half_asked, "both --url and --identity");

    let mut inheriting = serve(&terminal, &[]);
    inheriting.env("BEAM_IDENTITY", IDENTITY_FILE).env("BEACON_TTL_MS", "");
    let (_daemon, client) = listening(&mut inheriting).await;
    assert_eq!(client.get("/health").await.ok().get("sharing"), None);
}
