//! A Rust agent in a process of its own, which a test can signal and kill.

use std::{env, fs, path::Path, time::Duration};

use beam_client::{Handlers, Identity, LocalAgent, SocketOptions, Task};
use serde_json::json;
use tokio::{process::Command, time::sleep};

use crate::cli::terminal::{Background, IDENTITY_FILE, Terminal};

/// Runs the ignored test `name` of this binary as a program, in the folder of `terminal`.
pub fn program(terminal: &Terminal, name: &str) -> Command {
    let mut command = terminal.prepare(Command::new(env::current_exe().unwrap()));
    command.args([name, "--exact", "--ignored", "--nocapture"]);
    command
}

/// One of a pool, for the agent whose identity `terminal` has. Its handler for `count` writes
/// `1 `, `2 ` and so on, each once the file of that name exists, until there is a file `end`.
pub async fn start(terminal: &Terminal) -> Background {
    Background::start(&mut program(terminal, "client::worker::the_program"), "started").await
}

/// How many times `worker` has started its handler.
pub fn runs(worker: &Background) -> usize {
    worker.log().matches("counting").count()
}

pub fn allow(terminal: &Terminal, step: impl ToString) {
    fs::write(terminal.path(&step.to_string()), "").unwrap();
}

#[tokio::test]
#[ignore = "a program that other tests start"]
async fn the_program() {
    let count = async |task: Task| {
        println!("counting");
        let mut next = 1;
        loop {
            // Looked at first, so that no step before the end is missed.
            let is_last_look = Path::new("end").exists();
            while Path::new(&next.to_string()).exists() {
                task.write(format!("{next} "));
                next += 1;
            }
            if is_last_look {
                return Ok(json!({ "counted": next - 1 }));
            }
            sleep(Duration::from_millis(20)).await;
        }
    };
    let identity: Identity = serde_json::from_slice(&fs::read(IDENTITY_FILE).unwrap()).unwrap();
    let agent = LocalAgent::start(identity.id().as_str()).await.unwrap();
    println!("started");
    let handlers = Handlers::new().on_task("count", count);
    agent.serve_with(handlers, SocketOptions::default().shared(true)).await.unwrap();
}
