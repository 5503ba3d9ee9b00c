//! `report` and `run`.

use std::{fs, process::Stdio};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use super::desk::{Desk, feed};
use crate::{
    cli::terminal::assert_has,
    support::{eventually, patiently},
};

/// Not a shell, which could not trap SIGINT if the tests were started with that signal ignored.
const DEPLOYMENT: &str = "import signal, sys
signal.signal(signal.SIGINT, lambda *_: sys.exit(5))
open('ready', 'w').close()
sys.stdin.read()";

impl Desk {
    /// A `run` whose command waits for its stdin to close, returned once it has renewed its record.
    async fn deploying(&self, flags: &[&str]) -> Child {
        self.run(&["start"]).await;
        let mut run = self.command(&["run", "deploying", "svc://shop", "--ttl", "6"]);
        let run = run.args(flags).args(["--", "python3", "-c", DEPLOYMENT]).stdin(Stdio::piped());
        let run = run.spawn().unwrap();
        let is_renewed = async || {
            let renewed = self.activities().await.iter().any(|a| a.heartbeat > a.started_at);
            renewed && self.shop.join("ready").exists()
        };
        eventually("the record is renewed", is_renewed).await;
        run
    }
}

#[tokio::test]
async fn report_tells_of_overlaps_on_stderr_and_succeeds() {
    let desk = Desk::new().await;
    desk.edited_by("ann", &desk.file("src/a.rs")).await;
    let report = ["report", "--actor", "bob", "--action", "editing", "--target", "src/a.rs"];
    let with = |flag| [&report[..], &[flag]].concat();

    let overlap = "warning: this overlaps with ann (editing shop/src/a.rs)\n".to_owned();
    assert_eq!(desk.outcome(&report).await, (0, overlap));
    assert_eq!(desk.outcome(&with("--quiet")).await, (0, String::new()));
    let reported: Value = desk.run(&with("--json")).await.parse().unwrap();
    assert_eq!(reported["conflicts"][0]["actor"], "ann");

    let done = ["report", "--done", "--action", "editing", "--target", "./src/a.rs"];
    assert_has(&desk.outcome(&done).await.1, "nothing has ended");
    assert_eq!(desk.outcome(&[&done[..], &["--actor", "bob"]].concat()).await, (0, String::new()));
    assert_eq!(desk.activities().await.len(), 1);
    let (code, error) = desk.outcome(&["report", "--actor", " "]).await;
    assert_eq!(code, 1);
    assert_has(&error, "actor");
}

#[tokio::test]
async fn run_passes_on_the_streams_and_the_exit_code() {
    let desk = Desk::new().await;
    desk.run(&["report", "--actor", "bob", "--target", "svc://db"]).await;

    let mut run = desk.command(&["run", "migrating", "svc://db", "--", "sh", "-c", "cat; exit 7"]);
    let output = feed(&mut run, "rows").await;

    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"rows"[..]));
    assert_has(&String::from_utf8(output.stderr).unwrap(), "overlaps with bob");
    let (code, error) = desk.outcome(&["run", "a", "b", "--", "./absent"]).await;
    assert_eq!(code, 127);
    assert_has(&error, "./absent was not run");
    assert_eq!(desk.activities().await.len(), 1);
}

#[tokio::test]
async fn run_passes_on_signals_and_then_clears_its_record() {
    let interrupted = async |signal, expected| {
        let desk = Desk::new().await;
        let mut run = desk.deploying(&[]).await;
        let _stdin = run.stdin.take();

        kill(Pid::from_raw(run.id().unwrap().cast_signed()), signal).unwrap();

        assert_eq!(patiently("it ends", run.wait()).await.unwrap().code(), Some(expected));
        assert_eq!(desk.activities().await, []);
    };
    tokio::join!(interrupted(Signal::SIGTERM, 143), interrupted(Signal::SIGINT, 5));
}

#[tokio::test]
async fn an_exclusive_run_does_not_start_while_another_has_the_lease() {
    let desk = Desk::new().await;
    let mut first = desk.deploying(&["--exclusive", "--actor", "ann"]).await;
    let second =
        ["run", "deploying", "svc://shop", "--exclusive", "--actor=ann", "--", "touch", "ran"];

    let (code, error) = desk.outcome(&second).await;

    assert_eq!(code, 75);
    assert_has(&error, "the lease is someone else's, and this overlaps with ann");
    assert!(!desk.shop.join("ran").exists());
    assert_eq!(desk.activities().await.len(), 1);

    patiently("the first ends", first.wait()).await.unwrap();
    assert_eq!(desk.outcome(&second).await, (0, String::new()));
    assert!(desk.shop.join("ran").exists());
}

#[tokio::test]
async fn a_run_says_that_its_lease_was_ended_while_it_runs_or_else_at_its_end() {
    let desk = Desk::new().await;
    for exits_at_once in [false, true] {
        let mut run = desk.command(&["run", "a", "b", "--exclusive", "--ttl=1h", "--"]);
        run.args(["sh", "-c", "echo started >&2; cat"]);
        let mut run = run.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut warnings = BufReader::new(run.stderr.take().unwrap()).lines();
        patiently("it starts", warnings.next_line()).await.unwrap();

        desk.client().clear(&desk.activities().await[0].actor).await.unwrap();
        run.stdin.take_if(|_| exits_at_once);

        let warning = patiently("it warns", warnings.next_line()).await.unwrap();
        assert_has(&warning.unwrap(), "the lease was lost");
        assert!(patiently("it ends", run.wait()).await.unwrap().success());
        assert_eq!(warnings.next_line().await.unwrap(), None);
    }
}

#[tokio::test]
async fn an_exclusive_run_does_not_start_if_the_daemon_refuses_its_report() {
    let desk = Desk::new().await;

    let (code, error) = desk.outcome(&["run", "a", "", "--exclusive", "--", "touch", "ran"]).await;

    assert_eq!(code, 125);
    assert_has(&error, "touch was not run: the presence daemon refused: target");
    assert!(!desk.shop.join("ran").exists());
}

#[tokio::test]
async fn scripts_go_on_without_a_daemon() {
    let desk = Desk::new().await;
    fs::write(desk.home.join(".beacon"), "not a directory").unwrap();

    for (arguments, expected) in [(&["report"][..], 0), (&["run", "a", "b", "--", "false"], 1)] {
        let (code, warning) = desk.outcome(arguments).await;
        assert_eq!(code, expected);
        assert_has(&warning, "the presence daemon did not start: cannot use");
    }
}
