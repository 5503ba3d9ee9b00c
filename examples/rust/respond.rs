//! An agent that answers `greet` for as long as it runs.

use std::{env, fs};

use anyhow::Result;
use beam_client::{Client, Directory, Failure, Handlers, Identity, Intent};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Greet {
    name: String,
}

async fn greet(intent: Intent) -> Result<Value, Failure> {
    let Greet { name } = intent.payload()?;
    Ok(json!({ "greeting": format!("Hello from Rust, {name}!") }))
}

pub(crate) async fn respond(url: &str, identity_file: &str) -> Result<()> {
    let identity: Identity = serde_json::from_slice(&fs::read(identity_file)?)?;
    let client = Client::new(&Directory::new(url)?, identity);

    let connection = client.connect(Handlers::new().on("greet", greet)).await?;
    println!("Listening as {}", client.id());
    Err(connection.ended().await.into())
}

#[tokio::main]
async fn main() -> Result<()> {
    let url = env::var("BEAM_URL").unwrap_or("http://127.0.0.1:3100".into());
    respond(&url, &env::var("BEAM_IDENTITY").unwrap_or("beam.identity.json".into())).await
}
