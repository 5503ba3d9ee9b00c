//! When a cookie counts as proof, header by header.

use reqwest::Method;
use serde_json::json;

use crate::support::{Agent, Caller, Directory, HOUR, OPERATOR_TOKEN, Reply};

type Headers<'a> = &'a [(&'a str, &'a str)];

const AS_AGENT: (&str, &str) = ("x-beam-console", "agent");

async fn request(
    node: &Caller,
    method: Method,
    path: &str,
    headers: Headers<'_>,
    body: String,
) -> Reply {
    let request = node.without_key().request(method, path).body(body);
    let add = |request: reqwest::RequestBuilder, &(name, value)| {
        request.header::<&str, &str>(name, value)
    };
    Caller::dispatch(headers.iter().fold(request, add)).await
}

async fn sign_in(node: &Caller, role: &str, key: &str, headers: Headers<'_>) -> Reply {
    let path = format!("/console/session/{role}");
    request(node, Method::PUT, &path, headers, json!({ "key": key }).to_string()).await
}

/// The cookie as a browser sends it back, and its attributes.
fn cookie_in(reply: &Reply) -> (String, String) {
    let (cookie, attributes) = reply.header("set-cookie").unwrap().split_once("; ").unwrap();
    (cookie.to_owned(), attributes.to_owned())
}

async fn cookie_of(agent: &Agent) -> String {
    cookie_in(&sign_in(agent, "agent", agent.api_key(), &[AS_AGENT]).await).0
}

async fn proves(agent: &Agent, cookie: &str, headers: Headers<'_>) -> bool {
    let headers = [&[("cookie", cookie)], headers].concat();
    let reply =
        request(agent, Method::GET, &agent.path("/api-keys"), &headers, String::new()).await;
    assert!([200, 401].contains(&reply.status), "{reply:?}");
    reply.status == 200
}

#[tokio::test]
async fn a_cookie_counts_only_on_the_consoles_own_requests() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let cookie = format!("unrelated=1; {}", cookie_of(&alice).await);
    let own_origin = directory.url("");

    let cases: [(Headers, bool); 10] = [
        (&[AS_AGENT, ("sec-fetch-site", "same-origin")], true),
        (&[AS_AGENT, ("origin", &own_origin)], true),
        (&[AS_AGENT], true),
        (&[("sec-fetch-site", "same-origin")], false),
        (&[("x-beam-console", "visitor")], false),
        (&[("x-beam-console", "operator")], false),
        (&[AS_AGENT, ("sec-fetch-site", "same-site"), ("origin", &own_origin)], false),
        (&[AS_AGENT, ("origin", "http://127.0.0.1")], false),
        (&[AS_AGENT, ("origin", "null")], false),
        (&[AS_AGENT, ("upgrade", "websocket")], false),
    ];
    for (headers, counts) in cases {
        assert_eq!(proves(&alice, &cookie, headers).await, counts, "with {headers:?}");
    }
}

#[tokio::test]
async fn a_cookie_hides_its_key_cannot_be_altered_and_runs_out() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let cookie = cookie_of(&alice).await;
    assert!(!cookie.contains(alice.api_key()));
    assert!(!proves(&alice, &cookie[..cookie.len() - 4], &[AS_AGENT]).await);
    assert!(!proves(&alice, &format!("beam-agent={}", alice.api_key()), &[AS_AGENT]).await);

    directory.clock.advance(11 * HOUR);
    assert!(proves(&alice, &cookie, &[AS_AGENT]).await);
    directory.clock.advance(2 * HOUR);
    assert!(!proves(&alice, &cookie, &[AS_AGENT]).await);
}

#[tokio::test]
async fn behind_tls_the_cookie_is_secure_and_bound_to_its_host() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let proxied =
        [AS_AGENT, ("origin", "https://beam.example.com"), ("sec-fetch-site", "same-origin")];
    let (cookie, attributes) =
        cookie_in(&sign_in(&directory, "agent", alice.api_key(), &proxied).await);
    assert!(cookie.starts_with("__Host-beam-agent="), "{cookie}");
    assert_eq!(attributes, "Max-Age=43200; Path=/; HttpOnly; SameSite=Strict; Secure");
    assert!(proves(&alice, &cookie, &proxied).await);
}

#[tokio::test]
async fn signing_in_takes_the_right_key_from_the_right_origin() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    sign_in(&directory, "operator", alice.api_key(), &[AS_AGENT])
        .await
        .refused(401, "UNAUTHORIZED");
    sign_in(&directory, "agent", OPERATOR_TOKEN, &[AS_AGENT]).await.refused(401, "UNAUTHORIZED");
    sign_in(&directory, "guest", alice.api_key(), &[AS_AGENT])
        .await
        .refused(400, "INVALID_REQUEST");
    let foreign = [AS_AGENT, ("sec-fetch-site", "cross-site")];
    sign_in(&directory, "agent", alice.api_key(), &foreign).await.refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn a_new_operators_token_ends_the_operators_sessions() {
    let mut directory = Directory::start().await;
    let as_operator = ("x-beam-console", "operator");
    let (cookie, _) =
        cookie_in(&sign_in(&directory, "operator", OPERATOR_TOKEN, &[as_operator]).await);
    let headers = [as_operator, ("cookie", &cookie)];
    let read_log = async |node: &Caller| {
        request(node, Method::GET, "/admin/audit", &headers, String::new()).await
    };

    directory.restart().await;
    read_log(&directory).await.ok();
    directory.restart_with(&["--admin-token=another-token-of-the-operator"]).await;
    read_log(&directory).await.refused(401, "UNAUTHORIZED");
}
