//! BoTTube, against the mock.

use serde_json::{Value, json};

use super::{
    home::failure,
    site::{API_KEY, Site},
};
use crate::cli::terminal::{assert_has, succeed};

#[tokio::test]
async fn our_pings_are_those_of_beacon_skill() {
    let site = Site::start().await;
    site.answer("/api/agents/ada", 200, json!({ "videos": [{ "video_id": "new" }, {}] }));
    let long = "é".repeat(300);
    for (line, requests) in [
        ("ping-agent ada --subscribe --like --envelope-kind hello --tip 0.5", 5),
        ("ping-video v1 --envelope-kind bounty --bounty-url http://b.test --reward-rtc 50", 1),
        ("ping-video v1 --envelope-kind ad --link http://a.test --link http://b.test", 1),
        (&format!("ping-video v1 --comment {long} --tip 2"), 2),
        ("ping-video v1 --tip 2 --tip-message Thanks", 1),
    ] {
        let line = format!("bottube {line}");
        assert_eq!(site.assert_same_requests(&line, &line).await.len(), requests);
    }
}

#[tokio::test]
async fn an_envelope_in_a_comment_is_read_back_and_verified() {
    let site = Site::start().await;
    let ping = "bottube ping-video v1 --like --envelope-kind want";
    let (theirs, ours) = (format!("{ping} --comment 'Grüße'"), format!("{ping} --text 'Grüße'"));
    let requests = site.assert_same_requests(&theirs, &ours).await;
    assert_eq!(requests[1]["x-api-key"], API_KEY);

    let comment = requests[1]["body"]["content"].as_str().unwrap();
    let comments = json!([
        { "agent_name": "ada", "content": comment },
        { "agent_name": "bob", "content": "Only words" },
        { "agent_name": "eve", "content": comment.replace("want", "wont") },
    ]);
    site.answer("/api/videos/v1/comments", 200, json!({ "comments": comments }));
    assert_eq!(site.verdicts("bottube read v1").await, ["ok by ada", "signature_invalid by eve"]);
    assert_eq!(site.requests()[0]["x-api-key"], Value::Null);
    assert_has(&succeed(&mut site.ours("bottube read v1")).await, &site.home.id());
}

#[tokio::test]
async fn a_failed_ping_says_how_far_it_got_and_repeats_nothing() {
    let site = Site::start().await;
    for (status, error, expected) in [
        (429, json!("Slow down"), "stopped after like: the comment was not made: Slow down"),
        (401, json!(format!("Bad key {API_KEY}")), "Bad key [the API key]"),
        (503, Value::Null, "the comment may or may not have been made"),
    ] {
        site.answer("/api/videos/-v1/comment", status, json!({ "error": error }));
        let mut ping = site.ours("bottube ping-video -v1 --like --text Hi --tip 1");
        assert_has(&failure(&mut ping).await, expected);
        assert_eq!(site.requests().len(), 2);
    }
    site.answer("/api/agents/ada", 200, json!({ "videos": [] }));
    assert_has(&failure(&mut site.ours("bottube ping-agent @ada --like")).await, "no videos");
}

#[tokio::test]
async fn an_incomplete_ping_and_a_dry_run_send_nothing() {
    let site = Site::start().await;
    for (flags, expected) in [
        ("", "say what to do"),
        ("--like --link http://a.test", "--envelope-kind"),
        ("--like --envelope-kind want --key lost.key", "no key at lost.key"),
        ("--like --bottube-url 127.0.0.1:0", "must begin with https://"),
    ] {
        let mut ping = site.ours(&format!("bottube ping-video v1 {flags}"));
        assert_has(&failure(&mut ping).await, expected);
    }
    let mut keyless = site.ours("bottube comment v1 --text Hi");
    assert_has(&failure(keyless.env("BOTTUBE_API_KEY", " ")).await, "set BOTTUBE_API_KEY");
    let mut dry_run = site.ours("bottube ping-video v1 --envelope-kind like --dry-run");
    assert_has(&succeed(&mut dry_run).await, "[BEACON v2]");
    assert_eq!(site.requests(), [] as [Value; 0]);
}
