//! Sockets, client addresses and keys behind a proxy.

use std::{net::Ipv4Addr, time::Duration};

use futures_util::StreamExt;
use nix::sys::signal::Signal;
use serde_json::json;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use super::Node;
use crate::{
    operations::{daemon::Daemon, logs::line_of_request},
    support::{Caller, Socket, eventually},
};

const READ_TIMEOUT: &str = "proxy_read_timeout 61m;";
const SHORT_READ_TIMEOUT: &str = "proxy_read_timeout 5s;";

/// Answers pings for `span`, and fails if anything else happens.
async fn stay_quiet(socket: &mut Socket, span: Duration) {
    let only_pings = async {
        loop {
            match socket.stream.next().await {
                Some(Ok(Message::Ping(_))) => {}
                other => break other,
            }
        }
    };
    timeout(span, only_pings).await.expect_err("the socket stays open and quiet");
    socket.assert_quiet().await;
}

async fn assert_the_client_is_known(node: &Node, proxy: &Daemon) {
    // First, since it chooses the TLS provider that building a client needs.
    let url = node.through(proxy).url("/stats");
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let client = client.local_address(Some(Ipv4Addr::new(127, 0, 0, 2).into())).build().unwrap();

    let reply = Caller::dispatch(client.get(url).header("x-forwarded-for", "192.0.2.1")).await;

    let line = line_of_request(&node.process, reply.header("x-request-id").unwrap()).await;
    assert_eq!(line["client"], "127.0.0.2");
}

/// With a key in each place that takes one, while the node is up and once it is gone.
async fn assert_no_key_is_logged(mut node: Node, proxy: &Daemon) {
    let caller = node.through(proxy);
    let [alice, bob] = caller.agents(["alice", "bob"]).await;
    let (key, inbox) = (alice.api_key(), alice.path("/inbox"));
    let ask_in_every_way = async || {
        let request = caller.request(reqwest::Method::GET, &inbox);
        let request = request.header("x-api-key", key).header("referer", format!("/k/{key}/"));
        let replies = [
            caller.get(&format!("/k/{key}{inbox}")),
            caller.get(&format!("{inbox}?limit=1&apiKey={key}")),
            alice.get(&inbox),
            Caller::dispatch(request),
        ];
        futures_util::future::join_all(replies).await
    };

    assert!(ask_in_every_way().await.iter().all(|reply| reply.status == 200));
    let socket = caller.open_socket(&format!("/k/{key}/ws?beamId={}", alice.id())).await;
    let reply = bob.send(bob.intent(&alice, json!({})));
    let mut socket = socket.unwrap();
    socket.answer_next(&alice, json!({})).await;
    reply.await.ok();

    node.process.signal(Signal::SIGKILL);
    node.process.exited().await;
    drop(socket);
    assert!(ask_in_every_way().await.iter().all(|reply| reply.status >= 502));

    let is_complete = |log: String| log.matches("/inbox").count() >= 8 && log.contains("/ws\"");
    eventually("every request is logged", async || is_complete(proxy.log())).await;
    assert!(!proxy.log().contains("bk_"), "{}", proxy.log());
}

#[tokio::test]
async fn pings_carry_a_quiet_socket_past_the_read_timeout_of_nginx() {
    let pinged = async {
        let node = Node::start(&["--ping-interval=2s"]).await;
        let nginx = node.nginx(&[(READ_TIMEOUT, SHORT_READ_TIMEOUT)]).await;
        let mut socket =
            node.process.agent("alice").await.at(&node.through(&nginx)).connect().await;
        stay_quiet(&mut socket, Duration::from_secs(11)).await;
    };
    // Shows that the time-out is in force.
    let unpinged = async {
        let node = Node::start(&["--ping-interval=1d"]).await;
        let nginx = node.nginx(&[(READ_TIMEOUT, SHORT_READ_TIMEOUT)]).await;
        let mut socket =
            node.process.agent("alice").await.at(&node.through(&nginx)).connect().await;
        assert_eq!(socket.closed().await, None);
    };
    tokio::join!(pinged, unpinged);
}

#[tokio::test]
#[ignore = "takes over two minutes"]
async fn the_default_pings_carry_a_quiet_socket_past_the_default_60_seconds_of_nginx() {
    let node = Node::start(&[]).await;
    let nginx = node.nginx(&[(READ_TIMEOUT, "")]).await;
    let mut socket = node.through(&nginx).agent("alice").await.connect().await;
    stay_quiet(&mut socket, Duration::from_secs(130)).await;
}

#[tokio::test]
async fn nginx_passes_on_the_clients_address_and_logs_no_key() {
    let node = Node::start(&[]).await;
    let nginx = node.nginx(&[]).await;
    assert_the_client_is_known(&node, &nginx).await;
    assert_no_key_is_logged(node, &nginx).await;
}

#[tokio::test]
async fn caddy_passes_on_the_clients_address_and_logs_no_key() {
    let node = Node::start(&[]).await;
    let caddy = node.caddy(&[]).await;
    assert_the_client_is_known(&node, &caddy).await;
    assert_no_key_is_logged(node, &caddy).await;
}

#[tokio::test]
async fn caddy_steers_around_a_node_that_has_died() {
    let (survivor, mut victim) = tokio::join!(Node::start(&[]), Node::start(&[]));
    let caddy = survivor.caddy(&[&victim.process]).await;
    victim.process.signal(Signal::SIGKILL);
    victim.process.exited().await;

    for _ in 0..8 {
        survivor.through(&caddy).get("/stats").await.ok();
    }
}
