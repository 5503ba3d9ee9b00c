//! Rates, and the caps on connections.

use std::{future::ready, time::Duration};

use futures_util::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{Agent, Caller, Directory, Reply, eventually, patiently};

const REGISTRATION_BURST: usize = 300;

async fn register_from(directory: &Directory, forwarded_for: &str) -> Reply {
    let identity = Agent::identity(&uuid::Uuid::new_v4().to_string());
    let request = directory.request(Method::POST, "/agents/register");
    let body = Agent::registration(&identity, json!({}));
    Caller::dispatch(request.header("x-forwarded-for", forwarded_for).json(&body)).await
}

/// Registers, each time as the client that `client` names, until that is refused.
async fn exhaust(directory: &Directory, client: fn(usize) -> String) -> Reply {
    // The allowance refills meanwhile, so the count has no exact end.
    for count in 0..3 * REGISTRATION_BURST {
        let reply = register_from(directory, &client(count)).await;
        if reply.status != 201 {
            assert!(count >= REGISTRATION_BURST, "refused after {count}: {}", reply.text);
            return reply;
        }
    }
    panic!("registrations were never limited");
}

#[tokio::test]
async fn registrations_are_limited_per_address_whatever_a_client_claims() {
    let directory = Directory::start().await;
    let regular = directory.agent("regular").await;
    // Earns back what that registration took.
    directory.clock.advance(Duration::from_secs(1));

    let reply = exhaust(&directory, |count| format!("192.0.2.{}", count % 250)).await;
    reply.refused(429, "RATE_LIMITED");
    directory
        .post("/agents/register", Agent::registration(&regular.identity, json!({})))
        .await
        .ok();

    let wait = reply.header("retry-after").unwrap().parse().unwrap();
    directory.clock.advance(Duration::from_secs(wait));
    directory.agent("patient").await;
}

#[tokio::test]
async fn behind_a_trusted_proxy_each_client_has_its_own_allowance() {
    let directory = Directory::with_flags(&["--trusted-proxies=127.0.0.1"]).await;
    exhaust(&directory, |_| "192.0.2.1".to_owned()).await.refused(429, "RATE_LIMITED");
    for _ in 0..10 {
        register_from(&directory, "192.0.2.2").await.expect(201);
    }
}

#[tokio::test]
async fn the_operator_can_lift_the_rates() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    for _ in 0..REGISTRATION_BURST + 100 {
        register_from(&directory, "192.0.2.1").await.expect(201);
    }
}

#[tokio::test]
async fn connections_without_proof_are_capped_per_address() {
    let directory = Directory::with_flags(&["--max-unproven-per-address=1"]).await;
    let idler = TcpStream::connect(directory.address).await.unwrap();
    directory.get("/health").await.refused(429, "RATE_LIMITED");

    drop(idler);
    eventually("there is room", async || directory.get("/health").await.status == 200).await;
}

#[tokio::test]
async fn a_client_that_stalls_is_let_go() {
    let directory = Directory::with_flags(&["--http-timeout=2s"]).await;
    let stall_after = async |start: &str| {
        let mut connection = TcpStream::connect(directory.address).await.unwrap();
        connection.write_all(start.as_bytes()).await.unwrap();
        let mut reply = String::new();
        patiently("the server hangs up", connection.read_to_string(&mut reply)).await.unwrap();
        reply
    };
    let (in_head, in_body) = tokio::join!(
        stall_after("GET /health HTTP/1.1\r\n"),
        stall_after("POST /agents/register HTTP/1.1\r\nhost: test\r\ncontent-length: 9\r\n\r\n{"),
    );
    assert_eq!(in_head, "");
    assert!(in_body.starts_with("HTTP/1.1 408"), "{in_body}");
}

#[tokio::test]
async fn nobody_can_make_the_directory_flood_dns() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.verify_domain(&alice, "acme.test").await;
    let checks = stream::repeat_with(|| directory.get(&alice.path("/verify/domain")));
    let mut refusals = checks.buffer_unordered(4).filter(|reply| ready(reply.status != 200));
    patiently("a check is refused", refusals.next()).await.unwrap().refused(429, "RATE_LIMITED");
}
