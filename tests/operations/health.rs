//! `health`, the images' health check.

use super::{command::beam, daemon::Port};
use crate::support::{Directory, eventually};

#[tokio::test]
async fn it_asks_where_the_node_listens_and_follows_its_database() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    let nowhere = Port::reserve();
    let health = || {
        beam(&["health"])
            .env("BEAM_LISTEN", format!("0.0.0.0:{}", directory.address.port()))
            .env("http_proxy", format!("http://{}", nowhere.address))
    };
    assert_eq!(health().succeeds().await, b"ok\n");

    proxy.cut();
    eventually("the node notices", async || directory.get("/ready").await.status == 503).await;
    health().fails_with("database").await;
}

#[tokio::test]
async fn it_fails_where_nothing_listens() {
    let nowhere = Port::reserve();
    let health = beam(&["health"]).env("BEAM_LISTEN", nowhere.address.to_string());
    health.fails_with(&format!("no directory answers at http://{}/ready", nowhere.address)).await;
}
