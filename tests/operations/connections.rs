//! The caps on connections, and clients that hold one without using it.

use std::time::Duration;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::sleep,
};

use crate::support::{Caller, Directory, Reply, eventually, patiently};

/// On a connection of its own, which closes afterwards.
async fn knock(directory: &Directory) -> Reply {
    Caller::new(directory.address, directory.clock.clone()).get("/health").await
}

#[tokio::test]
async fn a_full_node_says_so_and_keeps_those_that_it_has() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    directory.restart_with(&["--max-connections=2"]).await;
    let (mut staying, leaving) = (alice.connect().await, bob.connect().await);

    knock(&directory).await.refused(503, "UNAVAILABLE");
    staying.assert_quiet().await;

    drop(leaving);
    eventually("there is room", async || knock(&directory).await.status == 200).await;
}

#[tokio::test]
async fn only_sockets_without_proof_count_against_their_address() {
    // Behind a proxy, whose own connections are not counted.
    let flags = ["--max-unproven-per-address=1", "--trusted-proxies=127.0.0.1"];
    let directory = Directory::with_flags(&flags).await;
    let [alice, bob, carol] = directory.agents(["alice", "bob", "carol"]).await;
    let _unproven = alice.connect_unproven().await;

    let second = directory.open_socket(&format!("/ws?beamId={}", bob.id())).await;

    second.unwrap_err().refused(429, "RATE_LIMITED");
    for agent in [&bob, &carol] {
        agent.connect().await.assert_quiet().await;
    }
}

#[tokio::test]
async fn an_idle_connection_is_closed_but_a_quiet_socket_is_not() {
    let mut directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.restart_with(&["--http-timeout=3s"]).await;
    let mut socket = alice.connect().await;
    let idle_after = async |request: &str| {
        let mut connection = TcpStream::connect(directory.address).await.unwrap();
        connection.write_all(request.as_bytes()).await.unwrap();
        let mut reply = String::new();
        patiently("the server hangs up", connection.read_to_string(&mut reply)).await.unwrap();
        reply
    };

    let (unused, used) =
        tokio::join!(idle_after(""), idle_after("GET /health HTTP/1.1\r\nhost: test\r\n\r\n"));

    assert_eq!(unused, "");
    assert!(used.starts_with("HTTP/1.1 200"), "{used}");
    socket.assert_quiet().await;
}

#[tokio::test]
async fn a_trickle_of_headers_buys_no_time() {
    let directory = Directory::with_flags(&["--http-timeout=1s"]).await;
    let mut connection = TcpStream::connect(directory.address).await.unwrap();
    let trickle = async {
        let mut next = &b"GET /health HTTP/1.1\r\nx-slow: "[..];
        while connection.write_all(next).await.is_ok() {
            next = b"z";
            sleep(Duration::from_millis(100)).await;
        }
    };
    patiently("the server hangs up", trickle).await;
}
