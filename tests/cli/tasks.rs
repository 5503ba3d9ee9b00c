//! Long work: `send --follow`, `--timeout` and `--attach`, `cancel`, `status --follow`, and
//! `listen --stream` and `--files`.

use std::{fs, path::Path};

use beam_client::Attachment;
use nix::{sys::signal::kill, unistd::Pid};
use serde_json::{Value, json};

use super::{
    Terminal,
    listen::listen,
    terminal::{Background, assert_has},
};
use crate::{
    client::local,
    support::{Directory, MINUTE, eventually},
};

const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.05; done";

#[tokio::test]
async fn a_programs_output_reaches_the_senders_terminal_as_it_comes() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, worker, id) = (Terminal::of(&alice), Terminal::of(&bob), bob.id().as_str());
    // It stops in the middle of an é.
    let program = format!(r"printf 'one\n\033[2Jcaf\303'; {UNTIL_GO}; printf '\251 two'");
    let _listener = listen(&worker, &["--exec", &program, "--stream"]).await;

    let mut send = sender.command(&["send", id, "write", "--follow", "--nonce=n1"]);
    let mut following = Background::start(&mut send, "caf").await;
    fs::write(worker.path("go"), "").unwrap();
    assert!(following.exited().await.success(), "{}", following.log());
    let shown = "one\n\\u001b[2Jcafé two\n";
    assert_eq!(following.log(), shown);

    let status = sender.run(&["status", "n1", "--follow"]).await;
    assert!(status.starts_with(shown) && status.contains("answered"), "{status}");
    let lines = sender.run(&["send", id, "write", "--follow", "--queue", "--json"]).await;
    let mut lines: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    let result = lines.pop().unwrap();
    let text: String =
        lines.iter().map(|line| line["progress"]["text"].as_str().unwrap()).collect();
    assert_eq!(text, "one\n\x1b[2Jcafé two");
    assert_eq!(result["payload"], json!({ "message": text }));
}

#[tokio::test]
async fn following_an_agent_that_reports_nothing_prints_its_answer() {
    let directory = Directory::start().await;
    let [alice, away] = directory.agents(["alice", "away"]).await;
    let terminal = Terminal::of(&alice);
    let echoed = terminal.run(&["send", "echo@beam.directory", "x", r#"{"n":1.0}"#, "--follow"]);
    assert_eq!(echoed.await, "{\"n\":1.0}\n");
    assert_has(&terminal.fail(&["send", away.id().as_str(), "x", "--follow"]).await, "--queue");
}

#[tokio::test]
async fn a_cancel_and_ctrl_c_each_end_the_program() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, worker, id) = (Terminal::of(&alice), Terminal::of(&bob), bob.id().as_str());
    let _listener = listen(&worker, &["--exec", "echo $$ runs; sleep 600", "--stream"]).await;
    let ends = async |follower: &Background| {
        let pid = Pid::from_raw(follower.log().split(' ').next().unwrap().parse().unwrap());
        eventually("the program is gone", async || kill(pid, None).is_err()).await;
    };

    let mut queued = sender.command(&["send", id, "work", "--follow", "--queue", "--nonce=n1"]);
    let mut follower = Background::start(&mut queued, "runs").await;
    assert_eq!(sender.run(&["cancel", "n1"]).await, "n1 is cancelled.\n");
    assert_eq!(follower.exited().await.code(), Some(1));
    assert_has(&follower.log(), "CANCELED");
    ends(&follower).await;

    let mut live = sender.command(&["send", id, "work", "--follow", "--nonce=n2"]);
    let mut follower = Background::start(&mut live, "runs").await;
    follower.interrupt();
    assert_eq!(follower.exited().await.code(), Some(1));
    assert_eq!(sender.json(&["status", "n2"]).await["errorCode"], "CANCELED");
    ends(&follower).await;
}

#[tokio::test]
async fn the_senders_timeout_replaces_the_directorys() {
    let directory = Directory::with_flags(&["--intent-timeout=1"]).await;
    let bob = directory.agent("bob").await;
    let (terminal, id) = (Terminal::of(&bob), bob.id().as_str());
    let _listener = listen(&terminal, &["--exec", "sleep 2; echo slept"]).await;

    let (hurried, patient) = (["send", id, "nap"], ["send", id, "nap", "--timeout", "2m"]);
    let (hurried, patient) = tokio::join!(terminal.fail(&hurried), terminal.run(&patient));
    assert_has(&hurried, "raise --timeout");
    assert_eq!(patient, "{\"message\":\"slept\"}\n");
}

#[tokio::test]
async fn a_follower_is_told_when_another_listener_takes_over() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (first_home, second_home) = (Terminal::of(&bob), Terminal::of(&bob));
    // It ends with its listener, since nobody is left to kill it.
    let program = "printf first; while kill -0 $PPID; do sleep 0.05; done";
    let mut first = listen(&first_home, &["--exec", program, "--stream"]).await;
    let sender = Terminal::of(&alice);
    let mut send = sender.command(&["send", bob.id().as_str(), "work", "--queue", "--follow"]);
    let mut follower = Background::start(&mut send, "first").await;

    first.kill().await;
    let _second = listen(&second_home, &["--exec", "printf second", "--stream"]).await;
    directory.clock.advance(2 * MINUTE);
    assert!(follower.exited().await.success(), "{}", follower.log());
    assert_eq!(follower.log(), "first\n[the work has begun anew: drop the text above]\nsecond\n");
}

#[tokio::test]
async fn files_reach_a_program_as_paths_that_their_sender_did_not_choose() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, worker, id) = (Terminal::of(&alice), Terminal::of(&bob), bob.id().as_str());
    let program = r#"for path; do echo "$path"; cat "$path"; echo; done"#;
    let _listener = listen(&worker, &["--exec", program, "--files"]).await;
    fs::write(sender.path("a.txt"), "first").unwrap();
    fs::write(sender.path("b.txt"), "second").unwrap();

    let answer = sender.json(&["send", id, "read", "--attach", "a.txt", "--attach", "b.txt"]).await;
    let lines: Vec<&str> = answer["payload"]["message"].as_str().unwrap().lines().collect();
    assert_eq!([lines[1], lines[3]], ["first", "second"]);
    assert!(!Path::new(lines[0]).parent().unwrap().exists());
    assert_has(&sender.fail(&["send", id, "read", "--attach", "c.txt"]).await, "cannot read c.txt");

    let alice = local(&alice).await;
    let mut file = json!(alice.account().upload(&Attachment::bytes("a", "third")).await.unwrap());
    file["name"] = json!(worker.path("chosen"));
    let answer: Value = alice.call(bob.id(), "read", &json!({ "files": [file] })).await.unwrap();
    assert!(answer["message"].as_str().unwrap().ends_with("/1\nthird"), "{answer}");
    assert!(!worker.path("chosen").exists());
}
