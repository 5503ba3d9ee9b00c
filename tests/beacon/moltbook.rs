//! Moltbook, against the mock.

use std::fs;

use chrono::Utc;
use serde_json::{Value, json};

use super::{
    home::failure,
    site::{API_KEY, Site},
};
use crate::cli::terminal::{assert_has, succeed};

const POST: &str = "moltbook post ai --title News --content Hi";
const POSTS: &str = "/api/v1/posts";

#[tokio::test]
async fn our_posts_are_those_of_beacon_skill_and_are_read_back() {
    let site = Site::start().await;
    site.assert_same_requests("moltbook upvote 7", "moltbook upvote 7").await;
    let ours = "moltbook post --submolt m/ai --title News --text Hi --force";
    site.assert_same_requests(POST, ours).await;
    let signed = format!("{POST} --force --envelope-kind link --link http://a.test/ü");
    let post = site.assert_same_requests(&signed, &signed).await.remove(0);
    assert_eq!(post["authorization"], format!("Bearer {API_KEY}"));

    succeed(&mut site.ours("moltbook comment a-7 --text Yes --envelope-kind like")).await;
    let comment = site.requests().remove(0);
    assert_eq!(comment["line"], "POST /api/v1/posts/a-7/comments");

    let by = |name: &str, request: &Value| json!({ "author": { "name": name }, "content": request["body"]["content"] });
    site.answer("/api/v1/posts/a-7", 200, json!({ "post": by("ada", &post) }));
    let cut_short = json!({ "author": { "name": "eve" }, "content": "[BEACON v2]\n{\"kind\"" });
    let deleted = json!({ "author": null, "content": null, "replies": [by("bob", &comment)] });
    site.answer("/api/v1/posts/a-7/comments", 200, json!({ "comments": [deleted, cut_short] }));
    let verdicts = site.verdicts("moltbook read a-7").await;
    assert_eq!(verdicts, ["ok by ada", "ok by bob", "malformed by eve"]);
}

#[tokio::test]
async fn each_program_waits_half_an_hour_after_the_others_post() {
    let site = Site::start().await;
    succeed(&mut site.theirs(POST)).await;
    assert_has(&failure(&mut site.ours(POST)).await, "or add --force");

    let last_ts = json!({ "moltbook_post": Utc::now().timestamp() - 1800 });
    site.home.write(".beacon/state.json", &json!({ "last_ts": last_ts, "other": 1 }).to_string());
    succeed(&mut site.ours(POST)).await;
    assert_has(&failure(&mut site.theirs(POST)).await, "1 per 30 minutes");
    assert_eq!(site.requests().len(), 2);
    assert_has(&fs::read_to_string(site.home.path(".beacon/state.json")).unwrap(), "\"other\": 1");
}

#[tokio::test]
async fn only_a_post_that_certainly_failed_may_be_tried_again() {
    let site = Site::start().await;
    let mut unreachable = site.ours(&format!("{POST} --moltbook-url http://127.0.0.1:0"));
    assert_has(&failure(&mut unreachable).await, "was not made: cannot reach");
    for (status, answer, expected) in [
        (404, json!({ "error": "No such submolt" }), "was not made: No such submolt"),
        (200, json!({ "success": false }), "was not made"),
        (502, Value::Null, "may or may not have been made"),
        (200, json!({}), "or add --force"),
    ] {
        site.answer(POSTS, status, answer);
        assert_has(&failure(&mut site.ours(POST)).await, expected);
    }
    assert_eq!(site.requests().len(), 3);
}

#[tokio::test]
async fn of_several_posts_at_once_one_is_sent() {
    let site = Site::start().await;
    futures_util::future::join_all((0..4).map(|_| site.ours(POST).output())).await;
    assert_eq!(site.requests().len(), 1);
}

#[tokio::test]
async fn a_text_may_be_a_list_but_a_flag_is_never_posted_in_its_place() {
    let site = Site::start().await;
    succeed(&mut site.ours("moltbook post /m/ai --title News --text '- one'")).await;
    let post = json!({ "submolt": "ai", "title": "News", "content": "- one" });
    assert_eq!(site.requests()[0]["body"], post);

    let output = site.ours("moltbook comment 7 --text --dry-run").output().await.unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "the text is missing");
    assert_eq!(site.requests(), [] as [Value; 0]);
}
