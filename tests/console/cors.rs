//! What a page of an origin in `BEAM_CORS_ORIGINS` can do, and what it still cannot.

use serde_json::{Value, json};

use super::{browser::Browser, elsewhere::Elsewhere};
use crate::support::Directory;

/// The status and `X-Request-Id` that the page gets to see, or null if the browser withholds them.
async fn fetch(browser: &mut Browser, url: &str, options: Value) -> Value {
    let seen = "reply => ({ status: reply.status, id: reply.headers.get('x-request-id') })";
    browser.evaluate(&format!("fetch({}, {options}).then({seen}, () => null)", json!(url))).await
}

#[tokio::test]
async fn a_named_origin_uses_the_api_and_mcp_with_a_key_and_never_with_the_cookie() {
    let (named, other) = (Elsewhere::start().await, Elsewhere::start().await);
    let directory = Directory::with_flags(&["--cors-origins", &format!("{}/", named.origin)]).await;
    let alice = directory.agent("alice").await;
    let mut browser = Browser::signed_in(&alice, "/console/account").await;
    let (keys, mcp) = (directory.url(&alice.path("/api-keys")), directory.url("/mcp"));
    let bearer = format!("Bearer {}", alice.api_key());
    let with_key = json!({ "headers": { "authorization": bearer } });
    let ping = json!({
        "method": "POST",
        "headers": { "content-type": "application/json", "mcp-protocol-version": "2025-06-18" },
        "body": json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }).to_string(),
    });

    browser.open_url(&named.origin).await;
    let listed = fetch(&mut browser, &keys, with_key.clone()).await;
    assert!(listed["status"] == 200 && listed["id"].is_string(), "{listed}");
    assert_eq!(fetch(&mut browser, &keys, json!({})).await["status"], 401);
    assert_eq!(fetch(&mut browser, &mcp, ping.clone()).await["status"], 200);
    let as_console = json!({ "credentials": "include", "headers": { "x-beam-console": "agent" } });
    assert_eq!(fetch(&mut browser, &keys, as_console).await, Value::Null);
    let target = json!({ "directory": directory.url(""), "agent": alice.id() });
    let attempt = format!("import('/foreign-page.js').then(it => it.tryEverything({target}))");
    assert_eq!(browser.evaluate(&attempt).await, json!({ "readable": 0, "socketProven": false }));

    browser.open_url(&other.origin).await;
    assert_eq!(fetch(&mut browser, &keys, with_key).await, Value::Null);
    assert_eq!(fetch(&mut browser, &mcp, ping).await, Value::Null);

    browser.take_problems().await;
    browser.open("/console/account").await;
    browser.sees("Sign out").await;
    assert_eq!(alice.get(&format!("/acl/{}", alice.id())).await.ok()["rules"], json!([]));
    browser.finish().await;
}
