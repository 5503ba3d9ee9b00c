//! Every calling example against every responding one.

// Included, and run by way of this binary, because Cargo builds examples only for an unfiltered test run.
#[path = "../examples/rust/call.rs"]
mod call;
#[path = "../examples/rust/respond.rs"]
mod respond;

use serde_json::json;

use crate::{
    cli::terminal::{Background, Terminal, assert_has, succeed},
    client::{account, client, worker::program},
    published::script,
    support::{Agent, Directory, MINUTE},
};

async fn greeter(directory: &Directory) -> (Agent, Terminal) {
    let greeter =
        directory.agent_with("greeter@beam.directory", json!({ "capabilities": ["greet"] })).await;
    let home = Terminal::of(&greeter).with_key_of(&greeter);
    (greeter, home)
}

/// Mail waits for a responder, so its answer shows that the responder is there.
async fn answers_mail(greeter: &Agent) {
    let queued = client(greeter).queue(greeter.id(), "greet", &json!({ "name": "mail" })).await;
    let status = account(greeter).status(&queued.unwrap().nonce, MINUTE).await.unwrap();
    assert_eq!(status.reply.unwrap().failure(), None);
}

async fn greets_all_and_outlives_a_restart(mut directory: Directory, greeter: &Agent, from: &str) {
    answers_mail(greeter).await;
    let terminal = Terminal::at(&directory);
    let printed = succeed(&mut program(&terminal, "examples::call_rs")).await;
    assert_has(&printed, &format!("Hello from {from}, Rust!\n"));
    for (name, path) in [
        ("Python", "examples/python/published-client/call.py"),
        ("TypeScript", "examples/typescript/published-client/call.ts"),
    ] {
        let printed = succeed(&mut script(&terminal, path)).await;
        assert_eq!(printed, format!("Hello from {from}, {name}!\n"));
    }
    directory.restart().await;
    answers_mail(greeter).await;
}

#[test]
#[ignore = "a program that other tests start"]
fn call_rs() {
    call::main().unwrap();
}

#[test]
#[ignore = "a program that other tests start"]
fn respond_rs() {
    respond::main().unwrap();
}

#[tokio::test]
async fn the_rust_responder() {
    let directory = Directory::start().await;
    let (greeter, home) = greeter(&directory).await;
    let mut command = program(&home, "examples::respond_rs");
    let _responder = Background::start(&mut command, "Listening").await;
    answers_mail(&greeter).await;
    let count = ["send", greeter.id().as_str(), "count", r#"{"to":2}"#, "--follow"];
    assert_eq!(home.run(&count).await, "1\n2\n");
    greets_all_and_outlives_a_restart(directory, &greeter, "Rust").await;
}

#[tokio::test]
async fn the_typescript_responder() {
    let directory = Directory::start().await;
    let (greeter, home) = greeter(&directory).await;
    let mut command = script(&home, "examples/typescript/published-client/respond.ts");
    let _responder = Background::start(&mut command, "Listening").await;
    greets_all_and_outlives_a_restart(directory, &greeter, "TypeScript").await;
}

#[tokio::test]
async fn the_python_responder() {
    let directory = Directory::start().await;
    let (greeter, home) = greeter(&directory).await;
    let mut command = script(&home, "examples/python/published-client/respond_by_polling.py");
    let responder = Background::start(&mut command, "Listening").await;
    greets_all_and_outlives_a_restart(directory, &greeter, "Python").await;
    assert!(!responder.log().contains(greeter.api_key()));
}

#[tokio::test]
async fn the_python_responder_answers_payloads_that_python_trips_over() {
    let directory = Directory::start().await;
    let (greeter, home) = greeter(&directory).await;
    let mut command = script(&home, "examples/python/published-client/respond_by_polling.py");
    let _responder = Background::start(&mut command, "Listening").await;
    for name in [r#""\ud83d""#, &"9".repeat(5000)] {
        let mut draft = greeter.draft(greeter.id(), format_args!(r#"{{"name":{name}}}"#));
        draft.name = "greet".to_owned();
        greeter.queue(greeter.sign(&draft)).await.expect(202);
        let reply = account(&greeter).status(&draft.nonce, MINUTE).await.unwrap().reply.unwrap();
        assert_has(reply.payload_json().unwrap(), name.trim_matches('"'));
    }
}
