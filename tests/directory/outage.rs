//! The database goes away, and comes back.

use serde_json::json;

use crate::support::{Directory, Proxy, eventually};

async fn rides_out(break_link: fn(&Proxy)) {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    directory.get("/health").await.ok();

    break_link(&proxy);
    let intent = alice.intent(&bob, json!({}));
    for pending in [directory.get("/keys/revoked"), alice.send(&intent)] {
        let reply = pending.await;
        reply.refused(503, "UNAVAILABLE");
        assert!(reply.header("retry-after").is_some());
    }
    eventually("health fails", async || directory.get("/health").await.status == 503).await;
    directory.get("/ready").await.refused(503, "UNAVAILABLE");
    socket.assert_quiet().await;

    proxy.restore();
    let serves = async || directory.get("/keys/revoked").await.status == 200;
    eventually("service resumes", serves).await;
    let reply = alice.send(alice.intent(&bob, json!({})));
    socket.answer_next(&bob, json!({})).await;
    reply.await.ok();
}

#[tokio::test]
async fn sockets_stay_open_while_the_database_is_dead() {
    rides_out(Proxy::cut).await;
}

#[tokio::test]
async fn sockets_stay_open_while_the_database_is_silent() {
    rides_out(Proxy::freeze).await;
}

#[tokio::test]
async fn a_second_node_without_nats_refuses_to_split_the_directory() {
    let directory = Directory::start().await;
    let Err(why) = directory.second_node(&[]).await else { panic!("it started") };
    assert!(why.to_string().contains("NATS_URL"), "{why}");
    directory.get("/health").await.ok();
}
