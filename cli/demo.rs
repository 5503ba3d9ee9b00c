//! `demo`: two agents meet.

use std::{ffi::OsStr, fmt::Display, time::Instant};

use anyhow::{Context, Result};
use beam_client::{Account, Client, Directory, Handlers, Identity, Intent, Profile, Search};
use beam_directory::{Config, Server};
use serde::Deserialize;
use serde_json::json;

use crate::support::{
    output::{Output, Text},
    session::Session,
    signals::Interrupt,
};

const CAPABILITY: &str = "add";

pub async fn run(session: &Session) -> Result<()> {
    let (directory, output) = (session.directory()?, session.output);
    let mut interrupt = Interrupt::watch()?;
    match interrupt.unless(directory.public_key()).await? {
        Ok(_) => {
            narrate(output, format_args!("Using the directory at {}.", directory.url()))?;
            perform(&directory, output, &mut interrupt).await
        }
        Err(error) if session.names_a_directory() => Err(error.into()),
        Err(_) => in_a_directory_of_its_own(output, &mut interrupt).await,
    }
}

async fn in_a_directory_of_its_own(output: Output, interrupt: &mut Interrupt) -> Result<()> {
    narrate(output, "No directory is running, so this starts one and throws it away afterwards.")?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let flags = ["--listen", "127.0.0.1:0", "--data-dir"].map(OsStr::new);
    let config = Config::from_flags(flags.into_iter().chain([folder.path().as_os_str()]))?;
    let server = Server::start(config).await?;
    let outcome = match Directory::new(&server.address().to_string()) {
        Ok(directory) => perform(&directory, output, interrupt).await,
        Err(error) => Err(error.into()),
    };
    server.stop().await;
    outcome
}

/// Leaves no agents behind, however the story ends.
async fn perform(directory: &Directory, output: Output, interrupt: &mut Interrupt) -> Result<()> {
    let mut accounts = Vec::new();
    let outcome = interrupt.unless(story(directory, output, &mut accounts)).await;
    for account in accounts {
        interrupt.unless(account.delete()).await??;
    }
    outcome?
}

async fn story(directory: &Directory, output: Output, accounts: &mut Vec<Account>) -> Result<()> {
    // An ID belongs to its first key for good, so each run needs an org of its own.
    let org = format!("demo-{:08x}", rand::random::<u32>());
    let mut register = async |name: &str, profile: Profile| -> Result<Client> {
        let identity = Identity::generate(format!("{name}@{org}.beam.directory").parse()?);
        let client = Client::new(directory, identity);
        let api_key = client.register(&profile).await?.api_key;
        accounts.extend(api_key.map(|key| Account::new(directory, key)));
        narrate(output, format_args!("{} makes a key and registers.", client.id()))?;
        Ok(client)
    };
    let bob = register("bob", Profile::new().capabilities([CAPABILITY])).await?;
    let alice = register("alice", Profile::new()).await?;

    let connection = bob.connect(Handlers::new().on(CAPABILITY, add)).await?;
    narrate(output, "Bob opens a socket and proves with his key that it is his.")?;

    let found =
        directory.search(&Search::new().org(Some(org.parse()?)).capability(CAPABILITY)).await?;
    let adder = found.items.first().context("the search did not find Bob")?;
    let (id, trust) = (&adder.beam_id, adder.trust_score);
    narrate(
        output,
        format_args!("Alice searches for \"{CAPABILITY}\" and finds {id}, trust {trust:.2}."),
    )?;

    let (question, started) = (json!({ "a": 2, "b": 40 }), Instant::now());
    let reply = alice.send(id, CAPABILITY, &question).await?;
    let (answer, took) = (reply.payload_json()?, started.elapsed());
    narrate(output, format_args!("Alice signs and sends {question}. Bob checks her signature."))?;
    narrate(output, format_args!("Bob answers {answer} in {took:.0?}. Alice checks his."))?;
    connection.close().await;
    Ok(())
}

async fn add(intent: Intent) -> Result<serde_json::Value, beam_client::Failure> {
    #[derive(Deserialize)]
    struct Terms {
        a: i32,
        b: i32,
    }
    let Terms { a, b } = intent.payload()?;
    Ok(json!({ "sum": i64::from(a) + i64::from(b) }))
}

fn narrate(output: Output, step: impl Display) -> Result<()> {
    output.show(&json!({ "step": step.to_string() }), Text::new().line(step))
}
