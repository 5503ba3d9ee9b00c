//! Files, for an assistant that has nothing but tools.

use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    assistant::{Assistant, PYTHON, TYPESCRIPT},
    run,
};
use crate::support::{Agent, Caller, Directory};

async fn upload(agent: &Agent, media_type: &str, bytes: impl Into<Vec<u8>>) -> Value {
    let request = agent.request(Method::POST, "/files").header("content-type", media_type);
    Caller::dispatch(request.body(bytes.into())).await.expect(201)["url"].take()
}

#[tokio::test]
async fn one_assistant_attaches_a_file_and_another_reads_it() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut sender, mut reader) = (Assistant::on(TYPESCRIPT, &alice), Assistant::of(&bob));

    let uploaded = sender.call("upload_file", json!({ "name": "a.txt", "text": "Grüße" })).await;
    let ask = json!({ "to": bob.id(), "payload": { "files": [uploaded["file"]] } });
    sender.call("send_intent", ask).await;

    let inbox = reader.call("check_inbox", json!({})).await;
    let file = &inbox["intents"][0]["untrusted"]["payload"]["files"][0];
    let page = reader.call("read_file", json!({ "url": file["url"] })).await;
    let content =
        json!({ "name": "a.txt", "mediaType": "text/plain; charset=utf-8", "text": "Grüße" });
    assert_eq!(page["untrusted"], content);
    assert_eq!([&page["sha256"], &page["nextOffset"]], [&file["sha256"], &Value::Null]);
}

#[tokio::test]
async fn a_long_text_comes_in_pages_that_split_no_character() {
    let directory = Directory::start().await;
    let whole = "€".repeat(100_000);
    let url = upload(&directory.agent("alice").await, "application/octet-stream", &*whole).await;

    let (mut pages, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut page = run(&directory, "read_file", json!({ "url": url, "offset": offset })).await;
        pages.push(page["untrusted"]["text"].as_str().unwrap().to_owned());
        offset = page["nextOffset"].take();
    }
    assert_eq!(pages.len(), 5);
    assert!(pages.concat() == whole);
}

#[tokio::test]
async fn what_is_no_text_is_attached_as_an_image_or_a_resource() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let pdf = format!("%PDF-1.7{}", " ".repeat(3 << 20));
    let pdf_url = upload(&alice, "application/pdf", &*pdf).await;
    let image = json!({ "name": "dot", "base64": "iVBO\nRw0=", "mediaType": "Image/PNG" });
    let image_url = run(&alice, "upload_file", image).await["file"]["url"].take();

    for library in [PYTHON, TYPESCRIPT] {
        let mut assistant = Assistant::on(library, &directory);
        let image =
            &assistant.try_call("read_file", json!({ "url": image_url })).await["content"][1];
        assert_eq!(
            [&image["type"], &image["mimeType"], &image["data"]],
            ["image", "image/png", "iVBORw0="]
        );
        let read = assistant.try_call("read_file", json!({ "url": pdf_url })).await;
        assert_eq!(read["structuredContent"]["untrusted"]["text"], Value::Null);
        assert!(read["content"][1]["resource"]["blob"] == STANDARD.encode(&pdf));
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_or_stored_is_refused_with_its_cause() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let large = upload(&alice, "application/zip", vec![0; (4 << 20) + 1]).await;
    let guessed = format!("{}x", large.as_str().unwrap());
    let mut assistant = Assistant::on(TYPESCRIPT, &alice);

    for (tool, arguments, code, culprit) in [
        ("read_file", json!({ "url": large }), "TOO_LARGE", "4 MiB"),
        ("read_file", json!({ "url": large, "offset": u32::MAX }), "INVALID_REQUEST", "offset"),
        ("read_file", json!({ "url": guessed }), "NOT_FOUND", "token"),
        ("read_file", json!({ "url": directory.url("/health") }), "INVALID_REQUEST", "/files/"),
        ("upload_file", json!({ "name": "a" }), "INVALID_REQUEST", "text"),
        ("upload_file", json!({ "name": "a", "base64": "?" }), "INVALID_REQUEST", "base64"),
    ] {
        let cause = assistant.refused(tool, arguments, code).await;
        assert!(cause.contains(culprit), "{tool}: {cause}");
    }
}
