//! An agent that finds one that can `greet`, and asks it to.

use anyhow::{Context, Result};
use beam_client::LocalAgent;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Greeting {
    greeting: String,
}

#[tokio::main]
pub(crate) async fn main() -> Result<()> {
    let me = LocalAgent::start("rust-caller@beam.directory").await?;
    let found = me.find("greet").await?;
    let greeter = found.first().context("no agent here can greet")?;

    let answer: Greeting = me.call(&greeter.beam_id, "greet", &json!({ "name": "Rust" })).await?;
    println!("{}", answer.greeting);
    Ok(())
}
