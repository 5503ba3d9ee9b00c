//! Whatever is refused changes nothing.

use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, expect};

#[tokio::test]
async fn broken_json_changes_nothing() {
    let rig = Rig::start().await;
    rig.report(json!({ "actor": "a" })).await;
    for body in ["", "{", "[]", "null", r#"{"actor":7}"#, r#"{"actor":null}"#, r#"{"acter":"a"}"#] {
        rig.refused(400, "/clear", body).await;
        rig.refused(400, "/report", body).await;
    }
    rig.refused(400, "/shutdown", "{").await;
    assert_eq!(rig.post("/clear", json!({ "actor": "" })).await["cleared"], 0);
    assert_eq!(rig.actors().await, ["a"]);
}

#[tokio::test]
async fn a_refusal_names_the_field() {
    let rig = Rig::start().await;
    for (field, report) in [
        ("actor", json!({ "actor": " " })),
        ("state", json!({ "actor": "a", "state": "finished" })),
        ("ttlMs", json!({ "actor": "a", "ttlMs": -1 })),
        ("ttlMs", json!({ "actor": "a", "ttlMs": u64::MAX })),
        ("target", json!({ "actor": "a", "exclusive": true })),
        ("ttlMs", json!({ "actor": "a", "ttlMs": "NaN" })),
        ("cwd", json!({ "actor": "a", "cwd": "x".repeat(4097) })),
    ] {
        assert!(rig.refused(400, "/report", report).await.starts_with(field));
    }
    rig.refused(413, "/report", " ".repeat(1_000_001)).await;
    assert_eq!(rig.get("/health").await["count"], 0);
}

#[tokio::test]
async fn a_body_as_scripts_write_it_is_taken() {
    let rig = Rig::start().await;
    let body = "\u{feff}{\"actor\": \"a\",\r\n\"detail\": null, \"target\": \"/a\\u0000b\", \"ttlMs\": 9e5}\r\n";
    expect(200, rig.request(Method::POST, "/report").body(body)).await;
    assert_eq!(rig.actors().await, ["a"]);
}

#[tokio::test]
async fn no_detail_costs_the_report() {
    let rig = Rig::start().await;
    let (long, cut) = (json!("€".repeat(2000)).to_string(), "€".repeat(4096 / 3));
    for (detail, kept) in [(r#""echo \ud83d""#, "echo "), ("true", "true"), (&long, &cut)] {
        let body = format!(r#"{{"actor": "a", "ttlMs": "500000", "detail": {detail}}}"#);
        expect(200, rig.request(Method::POST, "/report").body(body)).await;
        let activity = rig.get("/activity").await["activities"][0].take();
        assert_eq!(activity["detail"].as_str().unwrap().trim_end_matches('\u{fffd}'), kept);
        assert_eq!(activity["ttlMs"], 500_000);
    }
}

#[tokio::test]
async fn pages_of_other_origins_can_neither_report_nor_read() {
    let rig = Rig::start().await;
    let port = rig.daemon.address().port();
    assert!(rig.daemon.address().ip().is_loopback());
    rig.report(json!({ "actor": "a" })).await;
    for (header, value) in [
        ("origin", "https://example.com".to_owned()),
        ("origin", "null".to_owned()),
        ("origin", format!("http://localhost:{}", port - 1)),
        ("origin", format!("http://localhost.example.com:{port}")),
        ("host", format!("rebound.example.com:{port}")),
        ("sec-fetch-site", "cross-site".to_owned()),
    ] {
        for (method, path) in [
            (Method::POST, "/report"),
            (Method::POST, "/clear"),
            (Method::GET, "/activity"),
            (Method::GET, "/events"),
        ] {
            let request = rig.request(method, path).header(header, &value);
            let refusal = expect(403, request.json(&json!({ "actor": "a" }))).await;
            assert_eq!(refusal, json!({ "error": "forbidden" }));
        }
    }
    assert_eq!(rig.actors().await, ["a"]);

    let own =
        rig.request(Method::GET, "/health").header("origin", format!("http://localhost:{port}"));
    expect(200, own).await;
    let by_link = rig.request(Method::GET, "/").header("sec-fetch-site", "cross-site");
    assert_eq!(by_link.send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn reported_text_cannot_forge_a_line_of_the_log() {
    let rig = Rig::start().await;
    rig.report(json!({ "actor": "a\n[error] forged \u{1b}[2J" })).await;
    let home = rig.home();
    let log = std::fs::read_to_string(home.log_of(home.log_days().unwrap()[0])).unwrap();
    assert!(log.contains(r#"[debug] daemon: report: "a\n[error] forged \u{1b}[2J""#), "{log}");
}
