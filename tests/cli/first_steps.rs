//! What a newcomer meets: the help, the demo, and the first mistakes.

use std::{fs, io, os::unix::fs::PermissionsExt, process::Stdio};

use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{
    Terminal,
    terminal::{Background, assert_has, succeed},
};
use crate::support::Directory;

#[tokio::test]
async fn the_steps_in_the_help_lead_to_an_answered_intent() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    let help = terminal.run(&["--help"]).await;
    let steps = help.lines().filter_map(|line| line.strip_prefix("  beam-directory "));

    let (mut listeners, mut printed) = (Vec::new(), String::new());
    for words in steps.map(|step| shlex::split(step).unwrap()) {
        let mut command = terminal.command(&words.iter().map(String::as_str).collect::<Vec<_>>());
        match words[0].as_str() {
            "serve" => {}
            "listen" => listeners.push(Background::start(&mut command, "Listening").await),
            _ => printed += &succeed(&mut command).await,
        }
    }
    assert!(printed.ends_with("{\"hello\":\"world\"}\n{\"HELLO\":\"WORLD\"}\n"), "{printed}");
}

#[tokio::test]
async fn the_demo_runs_twice_and_leaves_no_agents() {
    let directory = Directory::start().await;
    for _ in 0..2 {
        assert_has(&Terminal::at(&directory).run(&["demo"]).await, r#"Bob answers {"sum":42}"#);
    }
    assert_eq!(directory.get("/stats").await.ok()["totalAgents"], 0);
}

#[tokio::test]
async fn without_a_directory_the_demo_starts_its_own_unless_one_was_named() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    let hangs_up = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = hangs_up.local_addr().unwrap().to_string();
    let _hanging_up =
        AbortOnDropHandle::new(tokio::spawn(
            async move { while hangs_up.accept().await.is_ok() {} },
        ));
    assert_has(&terminal.fail(&["demo", "--url", &address]).await, "cannot reach the directory");

    // Open to all, since under root the private Postgres runs as another user.
    let temporary = terminal.path("");
    fs::set_permissions(&temporary, fs::Permissions::from_mode(0o755)).unwrap();
    let mut demo = terminal.command(&["demo"]);
    demo.env_remove("BEAM_URL").env("BEAM_LISTEN", &address).env("TMPDIR", &temporary);
    let story = succeed(&mut demo).await;
    assert_has(&story, "throws it away");
    assert_has(&story, r#"{"sum":42}"#);
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
}

#[tokio::test]
async fn each_early_mistake_names_its_cure() {
    let mut directory = Directory::start().await;
    let [alice, away] = directory.agents(["alice", "away"]).await;
    assert_has(&Terminal::at(&directory).fail(&["register"]).await, "identity new");

    let (terminal, away) = (Terminal::of(&alice), away.id().as_str());
    assert_has(&terminal.fail(&["send", away, "ask", "hello"]).await, "must be a JSON object");
    assert_has(&terminal.fail(&["send", away, "ask", "{hello}"]).await, "line 1 column 2");
    let offline = terminal.fail(&["send", away, "ask"]).await;
    assert!(offline.matches("--queue").count() == 1 && !offline.contains("POST"), "{offline}");
    let no_url = terminal.fail(&["webhook", "set", "localhost:8080"]).await;
    assert_has(&no_url, "url: expected a URL that starts with http:// or https:// (INVALID");
    let error: Value =
        serde_json::from_str(&terminal.fail(&["send", away, "ask", "--json"]).await).unwrap();
    assert_eq!(error["errorCode"], "OFFLINE");

    directory.stop().await;
    let error = terminal.with_key_of(&alice).fail(&["inbox"]).await;
    assert_has(&error, "beam-directory serve");
    assert!(!error.contains(alice.api_key()));
}

#[tokio::test]
async fn a_closed_pipe_is_no_error() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    assert_has(&terminal.run(&["completions", "bash"]).await, "verify-domain");

    for arguments in [&["completions", "bash"][..], &["search"]] {
        let (_, closed) = io::pipe().unwrap();
        let child = terminal.command(arguments).stdout(closed).stderr(Stdio::piped()).spawn();
        let output = child.unwrap().wait_with_output().await.unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
