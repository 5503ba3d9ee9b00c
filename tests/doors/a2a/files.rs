//! File parts, to an agent and from it.

use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    answer, assert_error, id_of,
    library::{Library, with_each_library},
    rpc, say,
};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Caller, Directory},
};

async fn download(directory: &Directory, url: &Value) -> Vec<u8> {
    let path = url.as_str().unwrap().strip_prefix(&directory.url("")).unwrap();
    let response = directory.request(Method::GET, path).send().await.unwrap();
    response.error_for_status().unwrap().bytes().await.unwrap().into()
}

fn with_parts(parts: Value) -> Value {
    say("", json!({ "parts": parts }))
}

with_each_library!(a_file_goes_to_the_agent_and_another_comes_back);
async fn a_file_goes_to_the_agent_and_another_comes_back(library: Library) {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let mut client = library.client(&alice, &bob);

    let pdf: Vec<u8> = (0..=250).cycle().take(3 << 20).collect();
    let file = json!({ "raw": STANDARD.encode(&pdf), "filename": "ä.pdf", "mediaType": "application/pdf" });
    let parts = json!([{ "text": "Sum this up" }, file]);
    let task = id_of(&client.call("SendStreamingMessage", with_parts(parts)).await);
    let payload = &socket.next_of("intent").await["frame"]["payload"];
    let file = &payload["files"][0];
    assert_eq!(
        [&payload["message"], &file["name"], &file["mediaType"], &file["sha256"]],
        ["Sum this up", "ä.pdf", "application/pdf", &hex::encode(Sha256::digest(&pdf))]
    );
    assert!(download(&directory, &file["url"]).await == pdf);

    let upload = bob.request(Method::POST, "/files?name=summary.txt").body("Numbers.");
    let summary = Caller::dispatch(upload.header("content-type", "text/plain")).await.expect(201);
    answer(&bob, &task, json!({ "message": "Here", "files": [summary] })).await;
    let parts = &client.next().await["artifactUpdate"]["artifact"]["parts"];
    assert_eq!(
        [&parts[0]["text"], &parts[1]["filename"], &parts[1]["mediaType"]],
        ["Here", "summary.txt", "text/plain"]
    );
    assert_eq!(download(&directory, &parts[1]["url"]).await, b"Numbers.");

    // The part has all that Beam clients need of a file, so it can be sent on as it is.
    client.call("SendStreamingMessage", with_parts(json!([parts[1]]))).await;
    let sent_on = socket.next_of("intent").await["frame"]["payload"]["files"][0].take();
    assert_eq!(sent_on, summary);
}

#[tokio::test]
async fn a_url_is_passed_on_and_base64_is_read_in_any_spelling() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let receiver = Receiver::start().await;
    let link = json!({ "url": receiver.url(), "filename": "", "media_type": "image/png" });
    let spellings = ["+/+/AA==", "-_-_AA", " +/+/\r\nAA==\n"].map(|raw| json!({ "raw": raw }));

    let parts = json!([link, { "raw": "" }, spellings[0], spellings[1], spellings[2]]);
    rpc(&alice, &bob, "SendMessage", with_parts(parts)).await.ok();
    let inbox = bob.get(&bob.path("/inbox")).await.ok();
    let files = inbox["intents"][0]["frame"]["payload"]["files"].as_array().unwrap();
    assert_eq!(files[0], json!({ "url": receiver.url(), "mediaType": "image/png" }));
    assert_eq!((&files[1]["size"], files.len()), (&json!(0), 5));
    for file in &files[2..] {
        assert_eq!(download(&directory, &file["url"]).await, [0xfb, 0xff, 0xbf, 0]);
    }
    assert!(receiver.is_untouched());
}

#[tokio::test]
async fn a_message_that_is_refused_leaves_nothing_stored() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK, "--max-file-bytes=1MiB"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (receiver, small) = (Receiver::start().await, json!({ "raw": "AA==" }));
    let send = async |parts: Value| {
        let mut params = with_parts(parts);
        params["configuration"] =
            json!({ "taskPushNotificationConfig": { "url": receiver.url() } });
        rpc(&alice, &bob, "SendMessage", params).await
    };

    for (parts, cause) in [
        (json!([small, { "raw": "not base64!" }]), "base64"),
        (json!([small, { "url": " " }]), "one of"),
        (json!([{ "raw": "AA==", "text": "both" }]), "one of"),
        (json!([small, { "raw": "AA==", "filename": "x".repeat(256) }]), "255"),
        (json!(vec![&small; 33]), "32 files"),
    ] {
        assert_error(&send(parts).await.ok(), -32602, cause);
    }
    let large = send(json!([small, { "raw": "A".repeat(2 << 20) }])).await;
    assert_error(&large.expect(413), -32000, "BEAM_MAX_FILE_BYTES");
    let huge = send(json!([{ "raw": "A".repeat(8 << 20) }])).await;
    assert_error(&huge.expect(413), -32000, "POST /files");
    let rule = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": "*", "effect": "deny" });
    bob.post("/acl", rule).await.expect(201);
    send(json!([small])).await.expect(403);

    let rows = "SELECT (SELECT count(*) FROM files) + (SELECT count(*) FROM push_configs)";
    assert_eq!(directory.database.number(rows).await, 0);
}
