//! The Rust peer of the scenario in `pairs.rs`: a worker, or with `WORKER` set, its caller.

use std::{env, fs, future::pending, path::Path, time::Duration};

use anyhow::Result;
use beam_client::{Attachment, BeamId, Error, Failure, Handlers, LocalAgent, SendOptions, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use tokio::time::sleep;

#[tokio::test]
#[ignore = "a program that another test starts"]
async fn main() -> Result<()> {
    let agent = LocalAgent::start(&env::var("ID")?).await?;
    match env::var("WORKER") {
        Ok(worker) => call(&agent, &worker.parse()?).await,
        Err(_) => Ok(agent.serve(handlers()).await?),
    }
}

fn handlers() -> Handlers {
    Handlers::new()
        .on_task("greet", async |task: Task| Ok(format!("Hello, {}!", task.sender())))
        .on_task("refuse", async |_| Err::<(), _>(Failure::new("SOLD_OUT", "none are left")))
        .on_task("crash", async |_| -> Result<(), Failure> { panic!("a bug") })
        .on_task("echo", async |task: Task| task.payload::<Box<RawValue>>())
        .on_task("reverse", reverse)
        .on_task("wait", wait)
        .on_task("count", count)
}

async fn reverse(task: Task) -> Result<(), Failure> {
    let mut content = task.files()[0].read().await?;
    content.reverse();
    Ok(task.attach(Attachment::bytes("reversed.bin", content)).await?)
}

async fn wait(task: Task) -> Result<(), Failure> {
    struct Stopped(BeamId);
    impl Drop for Stopped {
        fn drop(&mut self) {
            println!("stopped for {}", self.0);
        }
    }

    let _stopped = Stopped(task.sender().clone());
    task.note("waiting");
    pending().await
}

async fn count(task: Task) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Count {
        separator: String,
    }

    println!("counting for {}", task.sender());
    let (Count { separator }, mut pieces) = (task.payload()?, 0);
    while !Path::new("enough").exists() {
        task.write(format!("{pieces}{separator}"));
        pieces += 1;
        sleep(Duration::from_millis(50)).await;
    }
    Ok(json!({ "pieces": pieces }))
}

#[derive(Serialize, Deserialize)]
struct Awkward<Integer> {
    integers: Vec<Integer>,
    values: Box<RawValue>,
}

impl<Integer> Awkward<Integer> {
    fn map<Other>(self, convert: impl Fn(Integer) -> Other) -> Awkward<Other> {
        Awkward { integers: self.integers.into_iter().map(convert).collect(), values: self.values }
    }
}

fn error_of<T>(outcome: beam_client::Result<T>) -> Value {
    match outcome {
        Err(Error::Failed(why)) => json!({ "code": why.code, "message": why.message }),
        Err(error) => json!({ "code": error.code(), "message": error.to_string() }),
        Ok(_) => Value::Null,
    }
}

async fn call(agent: &LocalAgent, worker: &BeamId) -> Result<()> {
    /// Not all in one `Value`, which would round the echo's numbers.
    #[derive(Serialize)]
    struct Seen {
        echo: Awkward<String>,
        #[serde(flatten)]
        rest: Value,
    }

    let (mut seen, nothing) = (json!({}), json!({}));
    seen["greeting"] = agent.call(worker, "greet", &nothing).await?;
    for intent in ["refuse", "crash", "unknown"] {
        seen[intent] = error_of(agent.call::<Value>(worker, intent, &nothing).await);
    }

    let awkward: Awkward<String> = serde_json::from_slice(&fs::read("awkward.json")?)?;
    let payload = awkward.map(|digits| digits.parse::<i128>().unwrap());
    let echo: Awkward<i128> = agent.call(worker, "echo", &payload).await?;

    let with_file = SendOptions::new().file(Attachment::path("upload.bin"));
    let reversed = agent.send_with(worker, "reverse", &nothing, with_file).await?.result().await?;
    reversed.files()[0].save("download.bin").await?;

    let mut waiting = agent.send(worker, "wait", &nothing).await?;
    while let Some(progress) = waiting.next().await? {
        seen["note"] = progress.note.into();
        waiting.cancel().await?;
    }
    seen["canceled"] = error_of(waiting.result().await);

    let payload = json!({ "separator": env::var("SEPARATOR")? });
    let (mut counting, mut streamed) =
        (agent.send(worker, "count", &payload).await?, String::new());
    while let Some(progress) = counting.next().await? {
        println!("streaming");
        streamed += &progress.text;
    }
    seen["streamed"] = streamed.into();
    seen["counted"] = counting.result().await?.payload()?;

    let seen = Seen { echo: echo.map(|integer| integer.to_string()), rest: seen };
    Ok(fs::write("seen.json", serde_json::to_vec(&seen)?)?)
}
