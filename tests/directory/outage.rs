//! The database goes away, and comes back.

use crate::support::{Directory, eventually};

#[tokio::test]
async fn service_resumes_without_a_restart() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    directory.get("/health").await.ok();

    proxy.cut();
    eventually("health fails", async || directory.get("/health").await.status == 503).await;
    let reply = directory.get("/agents/search").await;
    reply.refused(503, "UNAVAILABLE");
    assert!(reply.header("retry-after").is_some());

    proxy.restore();
    eventually("health is back", async || directory.get("/health").await.status == 200).await;
    directory.get("/agents/search").await.ok();
}
