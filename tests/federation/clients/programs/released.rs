//! An agent on the Rust client of the released commit. With a recipient and a payload as its
//! arguments it calls, live and by mail, and prints both answers. Without them it answers.

use std::{env, error::Error, fs, time::Duration};

use beam_client::{Account, BeamId, Client, Directory, Handlers, Intent, Reply};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let directory = Directory::new(&env::var("BEAM_URL")?)?;
    let client = Client::new(&directory, serde_json::from_slice(&fs::read("beam.identity.json")?)?);
    match &Vec::from_iter(env::args())[1..] {
        [to, payload] => call(&client, &to.parse()?, &payload.parse()?).await,
        _ => answer(&client).await,
    }
}

async fn call(client: &Client, to: &BeamId, payload: &Value) -> Result<()> {
    let live = client.send(to, "repeat", payload).await?;

    let account = Account::new(client.directory(), env::var("API_KEY")?.parse()?);
    let queued = client.queue(to, "repeat", payload).await?;
    let status = account.status(&queued.nonce, Duration::from_secs(40)).await?;
    let by_mail = status.reply.ok_or("the mail has no answer")?;

    println!("{}", json!([checked(&live)?, checked(&by_mail)?]));
    Ok(())
}

/// The client has checked a signed reply against the recipient's keys.
fn checked(reply: &Reply) -> Result<Value> {
    assert!(reply.is_signed());
    Ok(reply.payload()?)
}

async fn answer(client: &Client) -> Result<()> {
    let repeat = async |intent: Intent| {
        Ok(json!({ "from": intent.sender(), "got": intent.payload::<Value>()? }))
    };
    let connection = client.connect(Handlers::new().on("repeat", repeat)).await?;
    println!("ready");
    Err(connection.ended().await.into())
}
