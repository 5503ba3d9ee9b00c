//! An agent that answers `greet` at once, and `count` bit by bit, until Ctrl-C.
//!
//! Watch it count with `beam-directory send greeter@beam.directory count '{"to":10}' --follow`.

use std::time::Duration;

use beam_client::{Failure, Handlers, LocalAgent, Task};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Greet {
    name: String,
}

async fn greet(task: Task) -> Result<Value, Failure> {
    let Greet { name } = task.payload()?;
    Ok(json!({ "greeting": format!("Hello from Rust, {name}!") }))
}

#[derive(Deserialize)]
struct Count {
    to: u32,
}

async fn count(task: Task) -> Result<(), Failure> {
    let Count { to } = task.payload()?;
    task.note(format!("counting to {to}"));
    for number in 1..=to {
        tokio::time::sleep(Duration::from_millis(300)).await;
        task.write(format!("{number}\n"));
    }
    Ok(())
}

#[tokio::main]
pub(crate) async fn main() -> anyhow::Result<()> {
    let agent = LocalAgent::start("greeter@beam.directory").await?;
    println!("Listening as {}", agent.id());
    Ok(agent.serve(Handlers::new().on_task("greet", greet).on_task("count", count)).await?)
}
