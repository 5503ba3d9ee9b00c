//! Files: up, down, gone, and within their budgets.

use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{SECOND, mail};
use crate::support::{
    Agent, BEHIND_PROXY, Caller, DAY, Directory, MINUTE, Reply, eventually, patiently,
};

const MIB: usize = 1 << 20;

/// Text, as a reply is read, in which no two places look alike.
fn content(bytes: usize) -> String {
    (0..).flat_map(|n: u32| format!("{n},").into_bytes()).take(bytes).map(char::from).collect()
}

async fn upload(agent: &Agent, query: &str, content: &str) -> Reply {
    let request = agent.request(Method::POST, &format!("/files{query}"));
    Caller::dispatch(request.header("content-type", "text/html").body(content.to_owned())).await
}

fn path_of(file: &Value) -> &str {
    let url = file["url"].as_str().unwrap();
    &url[url.find("/files/").unwrap()..]
}

/// Starts an upload of unannounced size, and sends `bytes` of it.
async fn begin_upload(agent: &Agent, bytes: usize) -> TcpStream {
    let mut stream = TcpStream::connect(agent.address).await.unwrap();
    let head = format!(
        "POST /files HTTP/1.1\r\nhost: beam\r\nx-api-key: {}\r\ntransfer-encoding: chunked\r\n\r\n",
        agent.api_key()
    );
    stream
        .write_all(format!("{head}{bytes:x}\r\n{}\r\n", content(bytes)).as_bytes())
        .await
        .unwrap();
    stream
}

async fn rest_of(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    let read = stream.read_to_string(&mut reply);
    patiently("the connection closes", read).await.unwrap();
    reply
}

async fn stored_bytes(directory: &Directory) -> i64 {
    let rows = "SELECT ((SELECT count(*) FROM files) + (SELECT coalesce(sum(length(bytes)), 0)
        FROM file_chunks) + (SELECT coalesce(sum(abs(bytes)), 0) FROM file_bytes))::int8";
    directory.database.number(rows).await
}

#[tokio::test]
async fn whoever_has_the_url_gets_the_same_bytes_as_a_download() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    for size in [0, 1, MIB / 4, 3 * MIB + 1] {
        let content = content(size);
        let file = upload(&alice, "?name=..%2Fr%C3%A9%22%0D%0A.html", &content).await.expect(201);
        assert_eq!([&file["name"], &file["mediaType"]], ["../ré\"\r\n.html", "text/html"]);
        assert_eq!(
            [&file["size"], &file["sha256"]],
            [&json!(size), &json!(hex::encode(Sha256::digest(&content)))]
        );
        assert_eq!(file["url"], directory.url(path_of(&file)));

        let download = directory.get(&format!("{}&utm_source=chat", path_of(&file))).await;
        assert!(download.status == 200 && download.text == content);
        let disposition = "attachment; filename*=UTF-8''..%2Fr%C3%A9%22%0D%0A.html";
        assert_eq!(download.header("content-disposition"), Some(disposition));
        assert_eq!(download.header("content-length"), Some(size.to_string().as_str()));
        assert_eq!(download.header("x-content-type-options"), Some("nosniff"));
        assert!(download.header("content-security-policy").unwrap().contains("sandbox"));

        let (without_token, _) = path_of(&file).split_once('?').unwrap();
        for path in [without_token.to_owned(), format!("{}x", path_of(&file))] {
            alice.get(&path).await.refused(404, "NOT_FOUND");
        }
    }
}

#[tokio::test]
async fn a_range_gets_that_part_whichever_chunks_it_spans() {
    let directory = Directory::start().await;
    let (alice, content) = (directory.agent("alice").await, content(MIB));
    let file = upload(&alice, "", &content).await.expect(201);
    let get = |range: &str| {
        Caller::dispatch(directory.request(Method::GET, path_of(&file)).header("range", range))
    };
    for (range, part) in [
        ("bytes=0-0", 0..1),
        ("bytes=262140-786440", 262_140..786_441),
        ("bytes=1048000-", 1_048_000..MIB),
        ("bytes=-10", MIB - 10..MIB),
        ("bytes=5-18446744073709551615", 5..MIB),
    ] {
        let reply = get(range).await;
        let expected = format!("bytes {}-{}/{MIB}", part.start, part.end - 1);
        assert_eq!((reply.status, reply.header("content-range")), (206, Some(expected.as_str())));
        assert!(reply.text == content[part], "{range}");
    }
    let beyond = get("bytes=1048576-").await;
    beyond.refused(416, "RANGE_NOT_SATISFIABLE");
    assert_eq!(beyond.header("content-range"), Some("bytes */1048576"));
    for ignored in ["bytes=0-1,5-6", "lines=1-2"] {
        assert!(get(ignored).await.text == content);
    }
}

#[tokio::test]
async fn the_url_is_the_public_one_or_what_a_trusted_proxy_was_asked_for() {
    for (flags, base) in [
        (&["--public-url=https://example.com/beam/"][..], "https://example.com/beam/files/"),
        (&[BEHIND_PROXY], "https://beam.test/files/"),
        (&[], "http://beam.test/files/"),
    ] {
        let directory = Directory::with_flags(flags).await;
        let request = directory.agent("alice").await.request(Method::POST, "/files");
        let request = request.header("host", "beam.test").header("x-forwarded-proto", "https");
        let file = Caller::dispatch(request).await.expect(201);
        assert!(file["url"].as_str().unwrap().starts_with(base), "{file}");
        assert_eq!([&file["name"], &file["mediaType"]], ["file", "application/octet-stream"]);
    }
}

#[tokio::test]
async fn a_file_goes_when_it_expires_or_its_uploader_or_the_operator_says_so() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut files = Vec::new();
    for query in ["", "?expiresIn=60", "?expiresIn=1e9"] {
        files.push(upload(&alice, query, "text").await.expect(201));
    }
    let found = async |file| directory.get(path_of(file)).await.status == 200;
    bob.delete(path_of(&files[0])).await.refused(404, "NOT_FOUND");
    alice.delete(path_of(&files[0])).await.expect(204);
    directory.clock.advance(61 * SECOND);
    assert_eq!(
        [found(&files[0]).await, found(&files[1]).await, found(&files[2]).await],
        [false, false, true]
    );
    directory.clock.advance(7 * DAY);
    assert!(!found(&files[2]).await);
    eventually("nothing is left", async || stored_bytes(&directory).await == 0).await;

    upload(&bob, "", "text").await.expect(201);
    let page = directory.operator().get("/admin/storage/files").await.ok();
    assert_eq!(page["agents"], json!([{ "beamId": bob.id(), "bytes": 1028, "resultBytes": 0 }]));
    directory.operator().delete(&format!("/admin{}", bob.path("/storage"))).await.expect(204);
    assert_eq!(stored_bytes(&directory).await, 0);
}

#[tokio::test]
async fn an_upload_that_is_cut_off_or_stalls_leaves_nothing() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let has_bytes = async || stored_bytes(&directory).await > 0;

    let stream = begin_upload(&alice, MIB).await;
    eventually("its start is stored", has_bytes).await;
    drop(stream);
    eventually("it is removed", async || !has_bytes().await).await;

    let mut stream = begin_upload(&alice, MIB / 4 + 1).await;
    eventually("its start is stored", has_bytes).await;
    directory.clock.advance(11 * MINUTE);
    eventually("it is swept", async || !has_bytes().await).await;
    stream.write_all(b"0\r\n\r\n").await.unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 408");
    assert!(!has_bytes().await);
}

#[tokio::test]
async fn a_full_budget_is_named_whether_or_not_the_size_was_announced_and_stops_no_mail() {
    let directory =
        Directory::with_flags(&["--max-agent-file-bytes=3MiB", "--max-stored-file-bytes=5MiB"])
            .await;
    let [alice, bob, carol] = directory.agents(["alice", "bob", "carol"]).await;
    let content = content(2 * MIB);
    for (holder, refused, setting) in [
        (&alice, &alice, "BEAM_MAX_AGENT_FILE_BYTES"),
        (&bob, &carol, "BEAM_MAX_STORED_FILE_BYTES"),
    ] {
        upload(holder, "", &content).await.expect(201);
        let before = stored_bytes(&directory).await;
        assert!(upload(refused, "", &content).await.refused(429, "STORAGE_FULL").contains(setting));
        let reply = rest_of(begin_upload(refused, content.len()).await).await;
        assert!(reply.contains(setting), "{reply}");
        assert_eq!(stored_bytes(&directory).await, before);
    }
    upload(&carol, "", "a small one").await.expect(201);
    mail(&alice, &bob).await;
}

#[tokio::test]
async fn a_file_that_is_too_large_or_in_a_form_is_refused() {
    let directory = Directory::with_flags(&["--max-file-bytes=1MiB"]).await;
    let alice = directory.agent("alice").await;
    assert!(
        upload(&alice, "", &content(MIB + 1)).await.refused(413, "TOO_LARGE").contains("1.0 MiB")
    );
    assert!(rest_of(begin_upload(&alice, MIB + 1).await).await.contains("BEAM_MAX_FILE_BYTES"));
    let form = alice
        .request(Method::POST, "/files")
        .header("content-type", "multipart/form-data; boundary=x");
    assert!(Caller::dispatch(form).await.refused(400, "INVALID_REQUEST").contains("--data-binary"));
    for query in
        [format!("?name={}", "n".repeat(256)), "?name=a%00".to_owned(), "?expiresIn=0".to_owned()]
    {
        upload(&alice, &query, "text").await.refused(400, "INVALID_REQUEST");
    }
    assert_eq!(stored_bytes(&directory).await, 0);
}
