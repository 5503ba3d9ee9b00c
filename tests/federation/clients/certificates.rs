//! A directory tells nothing to a server that cannot prove its name.

use serde_json::json;

use super::{Authority, BOB, start};
use crate::{
    cli::terminal::assert_has,
    federation::{arrived, mail},
    support::eventually,
};

const HARBOR: &str = "beam.harbor.example";

#[tokio::test]
async fn a_certificate_for_another_name_or_from_another_authority_gets_no_request() {
    let (trusted, unknown) = tokio::join!(Authority::new(), Authority::new());
    let ([quay, mut harbor], [alice, bob]) = start(&trusted).await;

    for (name, authority) in [("beam.other.example", &trusted), (HARBOR, &unknown)] {
        harbor = harbor.with_certificate(name, authority).await;
        // The server does answer whoever accepts that certificate.
        authority.download(&format!("{}/health", harbor.public_url.replace(HARBOR, name))).await;

        let refused = alice.send(alice.intent_to(BOB, json!({}))).await;
        assert_has(&refused.refused(503, "UNAVAILABLE"), "no valid certificate");
    }

    let intent = mail(&alice, BOB).await;
    let peer = quay.peer("harbor.example").await;
    assert_has(peer["lastError"].as_str().unwrap(), "no valid certificate");
    assert_eq!(peer["waiting"], 1);
    assert!(!harbor.nginx.log().contains("/federation"), "{}", harbor.nginx.log());

    let harbor = harbor.with_certificate(HARBOR, &trusted).await;
    arrived(&bob, &intent).await;
    eventually("nginx logs it", async || harbor.nginx.log().contains("POST /federation")).await;
}
