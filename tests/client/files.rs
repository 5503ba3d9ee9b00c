//! Files, both ways, and a sender who describes one falsely.

use std::{fs, pin::pin};

use beam_client::{Attachment, Error, Handlers, SendOptions, StoredFile, Task};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::{account, client, code, local, sdk, text_to_the_end};
use crate::support::{Directory, Proxy, patiently};

fn noise(bytes: usize) -> Vec<u8> {
    rand::random_iter().take(bytes).collect()
}

/// `file` as a sender might describe it instead.
fn described(file: &StoredFile, field: &str, value: Value) -> StoredFile {
    let mut file = json!(file);
    file[field] = value;
    serde_json::from_value(file).unwrap()
}

#[tokio::test]
async fn three_megabytes_go_each_way() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let reverse = async |task: Task| {
        let mut seen = Vec::new();
        for file in task.files() {
            let reversed: Vec<u8> = file.read().await?.into_iter().rev().collect();
            task.attach(Attachment::bytes("reversed", reversed)).await?;
            seen.push(format!("{} {}", file.name(), file.media_type()));
        }
        Ok(json!({ "seen": seen }))
    };
    let _bob = client(&bob).connect(Handlers::new().on_task("reverse", reverse)).await.unwrap();
    let (folder, mut bytes) = (TempDir::new().unwrap(), noise(3_000_000));
    let path = folder.path().join("a report & more.pdf");
    fs::write(&path, &bytes).unwrap();

    let options =
        SendOptions::new().file(Attachment::path(&path)).file(Attachment::bytes("empty", ""));
    let call = local(&alice).await.send_with(bob.id(), "reverse", &json!({}), options).await;
    let reply = call.unwrap().result().await.unwrap();
    let seen = json!(["a report & more.pdf application/pdf", "empty application/octet-stream"]);
    assert_eq!(reply.payload::<Value>().unwrap()["seen"], seen);
    let [large, empty] = reply.files().try_into().unwrap();
    large.save(&path).await.unwrap();
    bytes.reverse();
    assert!(fs::read(&path).unwrap() == bytes);
    assert!(empty.read().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_download_that_breaks_off_goes_on_where_it_was() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    // More than the buffers on its way can hold.
    let bytes = noise(100_003).repeat(320);
    let stored = account(&bob).upload(&Attachment::bytes("a", bytes.clone())).await.unwrap();
    let proxy = Proxy::before(directory.address).await;
    let file = beam_client::Directory::new(&proxy.address.to_string()).unwrap().file(stored);
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a");

    let mut saving = pin!(file.save(&path));
    let is_begun = |entry: fs::DirEntry| entry.metadata().unwrap().len() > 0;
    while !fs::read_dir(&folder).unwrap().flatten().any(is_begun) {
        assert!(saving.as_mut().now_or_never().is_none());
        tokio::task::yield_now().await;
    }
    proxy.cut();
    proxy.restore();
    patiently("it is saved", saving).await.unwrap();
    assert!(fs::read(&path).unwrap() == bytes);
}

#[tokio::test]
async fn text_that_does_not_fit_in_a_result_goes_as_a_file() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let text = || "\"€\u{1}".repeat(60_000);
    let write = move |task: Task| async move {
        task.write(text());
        Ok(json!({ "n": 1 }))
    };
    let _bob = client(&bob).connect(Handlers::new().on_task("write", write)).await.unwrap();

    let mut call = local(&alice).await.send(bob.id(), "write", &json!({})).await.unwrap();
    assert!(text_to_the_end(&mut call).await == text());
    let reply = call.result().await.unwrap();
    let answer: Value = reply.payload().unwrap();
    assert_eq!((&answer["n"], &answer["message"]), (&json!(1), &Value::Null));
    assert_eq!(answer["files"][0]["name"], "message.txt");
    assert!(reply.text().await.unwrap() == text());
}

#[tokio::test]
async fn a_file_that_is_not_as_described_is_neither_returned_nor_saved() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let stored = account(&bob).upload(&Attachment::bytes("a", "hello")).await.unwrap();
    let folder = TempDir::new().unwrap();

    for (field, value) in
        [("sha256", json!("0".repeat(64))), ("size", json!(4)), ("size", json!(u64::MAX))]
    {
        let file = sdk(&directory).file(described(&stored, field, value));
        assert!(matches!(file.read().await, Err(Error::Unverified(_))), "{field}");
        assert!(matches!(file.save(folder.path().join("a")).await, Err(Error::Unverified(_))));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    account(&bob).delete_file(&stored).await.unwrap();
    assert_eq!(code(sdk(&directory).file(stored).read().await), "NOT_FOUND");
}

#[tokio::test]
async fn only_a_file_at_the_agents_own_directory_is_fetched() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let stored = account(&bob).upload(&Attachment::bytes("a", "hello")).await.unwrap();
    let elsewhere = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let at = |url: String| sdk(&directory).file(described(&stored, "url", json!(url)));

    let host = elsewhere.local_addr().unwrap().to_string();
    let moved = at(stored.url.replace(&directory.address.to_string(), &host));
    assert!(moved.stored().url.contains(&host));
    tokio::select! {
        bytes = moved.read() => assert_eq!(bytes.unwrap(), b"hello"),
        _ = elsewhere.accept() => panic!("it called the host that the sender named"),
    }
    for path in ["/stats", "/files/../stats", "/files/..%2Fstats", "/files/", "/files/a/b"] {
        assert!(
            matches!(at(directory.url(path)).read().await, Err(Error::Unverified(_))),
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_sent_says_why() {
    let directory = Directory::with_flags(&["--max-file-bytes=1MiB"]).await;
    let bob = account(&directory.agent("bob").await);
    let folder = TempDir::new().unwrap();
    for path in [folder.path().join("missing"), folder.path().to_owned()] {
        let error = bob.upload(&Attachment::path(&path)).await.unwrap_err();
        assert_eq!(error.to_string(), format!("cannot read {}", path.display()));
    }
    let bad_type = Attachment::bytes("a", "a").media_type("text/plain\r\nx: y");
    assert!(matches!(bob.upload(&bad_type).await, Err(Error::Invalid(_))));
    assert_eq!(code(bob.upload(&Attachment::bytes("a", vec![0; 32 << 20])).await), "TOO_LARGE");
}
