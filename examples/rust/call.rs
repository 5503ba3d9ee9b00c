//! An agent that registers, finds one that can `greet`, and asks it to.

use std::env;

use anyhow::{Context, Result};
use beam_client::{Client, Directory, Identity, Profile, Search};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Greeting {
    greeting: String,
}

pub(crate) async fn call(url: &str) -> Result<String> {
    let directory = Directory::new(url)?;
    // An ID belongs to its first key for good, and this key is not kept.
    let id = format!("caller-{:08x}@beam.directory", rand::random::<u32>()).parse()?;
    let client = Client::new(&directory, Identity::generate(id));
    client.register(&Profile::new().display_name("Rust caller")).await?;

    let found = directory.search(&Search::new().capability("greet")).await?;
    let greeter = found.items.first().context("no agent here can greet")?;
    let reply = client.send(&greeter.beam_id, "greet", &json!({ "name": "Rust" })).await?;
    Ok(reply.payload::<Greeting>()?.greeting)
}

#[tokio::main]
async fn main() -> Result<()> {
    let url = env::var("BEAM_URL").unwrap_or("http://127.0.0.1:3100".into());
    println!("{}", call(&url).await?);
    Ok(())
}
