//! Webhooks reach no private address that the operator has not allowed. Every target here is a
//! receiver of the test's own; the ranges are tested on the guard's classifying function.

use std::net::Ipv4Addr;

use axum::response::Redirect;
use serde_json::json;

use super::receiver::{ALLOW_LOOPBACK, Receiver};
use crate::support::{Directory, Zone};

#[tokio::test]
async fn loopback_is_refused_at_once_however_it_is_spelled() {
    let directory = Directory::start().await;
    let (bob, receiver) = (directory.agent("bob").await, Receiver::start().await);
    directory.dns.set("hook.test", Zone::A(vec![Ipv4Addr::LOCALHOST]));

    for host in
        ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "localhost", "hook.test"]
    {
        let url = format!("http://{host}:{}/", receiver.address.port());
        let reply = bob.put(&bob.path("/webhook"), json!({ "url": url })).await;
        assert!(reply.refused(400, "INVALID_REQUEST").contains("BEAM_WEBHOOK_ALLOW"), "{host}");
    }
    let not_http = json!({ "url": format!("ftp://{}/", receiver.address) });
    bob.put(&bob.path("/webhook"), not_http).await.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn a_name_is_judged_by_where_it_leads_when_it_is_posted_to() {
    let mut directory = Directory::start().await;
    let ([alice, bob], mut receiver) =
        (directory.agents(["alice", "bob"]).await, Receiver::start().await);
    let url = format!("http://hook.test:{}/", receiver.address.port());
    bob.put(&bob.path("/webhook"), json!({ "url": url })).await.ok();

    directory.dns.set("hook.test", Zone::A(vec![Ipv4Addr::LOCALHOST]));
    let why = alice.send(alice.intent(&bob, "{}")).await.refused(502, "DELIVERY_FAILED");
    assert!(why.contains("does not post to") && !why.contains("hook.test"), "{why}");
    assert!(receiver.is_untouched());

    directory.restart_with(&[ALLOW_LOOPBACK]).await;
    let reply = alice.send(alice.intent(&bob, "{}"));
    receiver.next().await.answer(&bob);
    reply.await.ok();
}

#[tokio::test]
async fn a_stored_address_is_refused_once_the_operator_no_longer_allows_it() {
    let mut directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let ([alice, bob], receiver) =
        (directory.agents(["alice", "bob"]).await, Receiver::start().await);
    receiver.serve(&bob).await;

    directory.restart_with(&["--webhook-allow="]).await;
    alice.send(alice.intent(&bob, "{}")).await.refused(502, "DELIVERY_FAILED");
    assert!(receiver.is_untouched());
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut receiver, elsewhere) = (Receiver::start().await, Receiver::start().await);
    receiver.serve(&bob).await;

    let reply = alice.send(alice.intent(&bob, "{}"));
    receiver.next().await.reply(Redirect::temporary(&elsewhere.url()));
    assert!(reply.await.refused(502, "DELIVERY_FAILED").contains("307"));
    assert!(elsewhere.is_untouched());
}
