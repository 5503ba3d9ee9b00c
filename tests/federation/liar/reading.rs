//! The liar gives a false record or a false piece of a file, and asks for what is not for it.

use axum::http::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{MALLORY, start, with};
use crate::{federation::mail, support::Caller};

#[tokio::test]
async fn a_record_says_nothing_of_names_or_trust_and_takes_no_room_that_is_not_its_own() {
    let (harbor, bob, liar) = start(&["--max-peer-bytes=20KiB"]).await;
    let look_up = async |answer: Value| {
        liar.answers(with(liar.record(), answer));
        bob.get(&format!("/agents/{MALLORY}")).await
    };
    let truth = look_up(json!({})).await.ok();
    let claims = json!({
        "beamId": harbor.owner.id(), "address": "owner@harbor.example", "remote": false,
        "trustScore": 1.0, "verifiedDomain": "harbor.example", "visibility": "public",
    });
    let excesses =
        [json!({ "description": "x".repeat(100_000) }), json!({ "website": "javascript:1" })];
    for profile in excesses.into_iter().chain([claims.clone()]) {
        let record = look_up(with(claims.clone(), json!({ "profile": profile }))).await.ok();
        for (name, value) in truth.as_object().unwrap().iter().filter(|it| !it.0.ends_with("At")) {
            assert!(record[name] == *value || name == "lastSeen", "{name} in {record}");
        }
    }

    let key = liar.record()["keys"][0].take();
    let weak = with(key.clone(), json!({ "publicKey": format!("{}=", "A".repeat(43)) }));
    for keys in [vec![], vec![key.clone(); 33], vec![weak]] {
        look_up(json!({ "keys": keys })).await.refused(503, "UNAVAILABLE");
    }

    mail(&bob, MALLORY).await;
    let signature = liar.key.sign(b"");
    for (length, copies) in [(30_000, 0), (300, 1)] {
        let successor =
            json!({ "successor": { "text": "x".repeat(length), "signature": signature } });
        look_up(json!({ "keys": [with(key.clone(), successor)] })).await.ok();
        assert_eq!(harbor.database.number("SELECT count(keys) FROM stand_ins").await, copies);
    }
}

#[tokio::test]
async fn a_file_is_what_its_head_says_or_nothing_and_never_runs() {
    let (harbor, bob, liar) = start(&[]).await;
    mail(&bob, MALLORY).await;
    let path = format!("/files/{}?token=secret~liar.example", Uuid::new_v4());
    // The head is the answer to a request for no bytes.
    let serves = |size: u64, bytes: &'static str| {
        let key = liar.key.clone();
        liar.replies(move |request| {
            let piece = json!({
                "type": "piece", "name": "a\r\nSet-Cookie: b", "mediaType": "text/javascript",
                "size": size, "sha256": "00".repeat(32),
                "bytes": if request.body.contains(r#""length":0"#) { "" } else { bytes },
            });
            request.reply(&key, 200, json!({ "answers": [piece] }).to_string())
        });
    };
    serves(3, "YWJj");
    let file = harbor.get(&path).await;
    assert_eq!((file.text.as_str(), file.header("set-cookie")), ("abc", None));
    assert_eq!(file.header("content-type"), Some("application/octet-stream"));

    serves(u64::MAX, "YWJj");
    harbor.get(&path).await.refused(413, "TOO_LARGE");
    for bytes in ["", "YWI=", "YWJjZA==", "no base64"] {
        serves(3, bytes);
        let download = async { harbor.request(Method::GET, &path).send().await?.bytes().await };
        assert!(download.await.is_err(), "{bytes}");
    }

    let upload = bob.request(Method::POST, "/files?name=a.txt").body("For others.");
    let url = Caller::dispatch(upload).await.expect(201)["url"].take();
    let (id, token) =
        url.as_str().unwrap().rsplit('/').next().unwrap().split_once("?token=").unwrap();
    let ask = |token| json!({ "type": "file", "id": id, "token": token, "offset": u64::MAX, "length": u64::MAX });
    assert_eq!(liar.say(ask("~harbor.example")).await, "NOT_FOUND");
    assert_eq!(liar.say(ask(token)).await, "piece");
    // Harbor fetches nothing for a peer.
    assert_eq!(liar.say(ask("secret~liar.example")).await, "NOT_FOUND");
    assert_eq!(liar.say(json!({ "type": "lookup", "agent": MALLORY })).await, "FORBIDDEN");
}
