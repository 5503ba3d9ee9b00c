//! The liar changes its key or its URL, or points somewhere that it must not.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener},
};

use axum::response::{IntoResponse, Redirect};
use beam_federation::{FormerKey, Introduction, Location};
use serde_json::{Value, json};

use super::{MALLORY, MockPeer, mailbox, start};
use crate::{
    federation::{ALICE, outcome},
    support::Zone,
};

#[tokio::test]
async fn neither_dns_nor_the_pinned_key_alone_moves_a_peer() {
    let (harbor, bob, _) = start(&[]).await;
    let quay = MockPeer::at(&harbor, ALICE).await;
    quay.answers(json!({ "type": "refused", "errorCode": "OFFLINE", "error": "Away." }));
    assert_eq!(outcome(&bob, ALICE).await, "OFFLINE");

    let thief = MockPeer::at(&harbor, ALICE).await;
    let (pinned, stolen) = (&quay.location, &thief.location);
    let assert_unmoved = async |proposed: Option<&Location>| {
        let request = thief.sign(thief.request(&[thief.mail(&thief.intent())]));
        thief.post(request).await.refused(401, "UNAUTHORIZED");
        let peer = harbor.peer("quay.example").await;
        assert_eq!([&peer["url"], &peer["key"]], [&json!(pinned.url), &json!(pinned.key)]);
        assert_eq!(peer["proposed"]["url"], proposed.map_or(Value::Null, |it| json!(it.url)));
        assert_eq!(outcome(&bob, ALICE).await, "OFFLINE");
    };

    // The thief has DNS, and makes up the pinned key's word.
    let forged = FormerKey { key: pinned.key, ..FormerKey::sign(&thief.key, &stolen.key) };
    thief.introduces(Introduction::sign(stolen.url.clone(), &thief.key, vec![forged.clone()]));
    quay.introduces(Introduction::sign(pinned.url.clone(), &thief.key, vec![forged]));
    let changes = [
        stolen.clone(),
        Location { key: stolen.key, ..pinned.clone() },
        Location { key: pinned.key, ..stolen.clone() },
    ];
    for record in changes {
        thief.publish("quay.example", &record);
        assert_unmoved(Some(&record)).await;
    }

    // It has the pinned key's word, and not DNS.
    thief.publish("quay.example", pinned);
    let word = FormerKey::sign(&quay.key, &stolen.key);
    quay.introduces(Introduction::sign(stolen.url.clone(), &thief.key, vec![word]));
    assert_unmoved(None).await;

    assert!(thief.heard().is_empty());
    assert_eq!(mailbox(&bob).await, json!([]));
}

#[tokio::test]
async fn no_record_and_no_redirect_leads_to_a_private_address() {
    let (harbor, bob, liar) = start(&["--federation-allow=127.0.0.1"]).await;
    let inner = Ipv4Addr::new(127, 0, 0, 2);
    let listener = TcpListener::bind((inner, 0)).unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let at = |scheme: &str, host: &str| Location {
        url: format!("{scheme}://{host}:{port}").parse().unwrap(),
        ..liar.location.clone()
    };
    harbor.dns.set("inner.liar.example", Zone::A(vec![inner]));
    harbor.dns.set("both.liar.example", Zone::A(vec![Ipv4Addr::LOCALHOST, inner]));

    let hosts = ["127.0.0.2", "0x7f.2", "inner.liar.example", "both.liar.example"];
    for (n, host) in hosts.into_iter().enumerate() {
        for scheme in ["https", "http"] {
            let domain = format!("{scheme}{n}.liar.example");
            liar.publish(&domain, &at(scheme, host));
            let address = format!("mallory@{domain}");
            let call = bob.send(bob.intent_to(&address, "{}")).await;
            for reply in [call, bob.get(&format!("/agents/{address}")).await] {
                assert!(reply.refused(503, "UNAVAILABLE").contains("BEAM_FEDERATION_ALLOW"));
            }
        }
    }

    // A redirect is not followed even to an address that is allowed.
    let quay = MockPeer::at(&harbor, ALICE).await;
    for url in [&at("http", "127.0.0.2").url, &quay.location.url] {
        let target = url.endpoint();
        liar.replies(move |_| Redirect::temporary(&target).into_response());
        assert_eq!(outcome(&bob, MALLORY).await, "UNAVAILABLE");
    }
    assert!(quay.heard().is_empty());

    // A request under another key has a new record's URL asked for its introduction.
    let successor = MockPeer::at(&harbor, MALLORY).await;
    liar.publish("liar.example", &at("http", "127.0.0.2"));
    successor.post(successor.sign(successor.request(&[]))).await.refused(401, "UNAUTHORIZED");
    assert!(harbor.peer("liar.example").await["proposed"].is_object());

    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
