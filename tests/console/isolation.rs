//! What other agents' words and other origins' pages cannot do in a visitor's browser.

use serde_json::json;

use super::{browser::Browser, elsewhere::Elsewhere};
use crate::support::{Directory, OPERATOR_TOKEN};

const PHONE_WIDTH: u32 = 360;

#[tokio::test]
async fn markup_stays_text_fetches_nothing_and_fits_a_phone() {
    let (directory, elsewhere) = (Directory::start().await, Elsewhere::start().await);
    let markup =
        format!("<img id=planted src={}/image><script>alert(1)</script>", elsewhere.origin);
    let long = format!("{markup}{}", "w".repeat(100));
    let profile = json!({
        "displayName": long,
        "description": long,
        "capabilities": [markup],
        "examples": [long],
        "website": format!("{}/home", elsewhere.origin),
        "logoUrl": format!("{}/logo.png", elsewhere.origin),
    });
    let (alice, bob) = (directory.agent_with("alice", profile).await, directory.agent("bob").await);

    let url = format!("{}/files/{}?token=t", elsewhere.origin, uuid::Uuid::nil());
    let payload = json!({ markup.clone(): long, "files": [{ "name": long, "url": url }] });
    let [waiting, answered] = [(), ()].map(|()| {
        let mut draft = bob.draft(alice.id(), &payload);
        draft.name = long.clone();
        bob.sign(&draft)
    });
    bob.queue(&waiting).await.expect(202);
    bob.queue(&answered).await.expect(202);
    let progress = json!({ "run": "a", "seq": 1, "text": long, "note": long });
    alice.post(&answered.path("/progress"), progress).await.ok();
    alice.post(&answered.path("/result"), alice.result(&answered.nonce, &payload)).await.ok();
    let rule = json!({ "targetBeamId": alice.id(), "intentType": long, "allowedFrom": "*" });
    alice.post("/acl", rule).await.expect(201);
    let report = json!({ "reporterBeamId": bob.id(), "targetBeamId": alice.id(), "reason": long });
    bob.post("/reports", report).await.expect(201);

    let suspension = format!("/admin/agents/{}/suspend", directory.agent("eve").await.id());
    directory.operator().post(&suspension, json!({ "reason": long })).await.expect(204);

    let mut browser = Browser::of_operator(&directory, "/console/reports").await;
    browser.open("/console/account").await;
    browser.sign_in("API key", alice.api_key()).await;
    browser.resize(PHONE_WIDTH).await;
    let agent_page = format!("/console/agents/{}", alice.id());
    let timeline = format!("/console/intents/{}", answered.nonce);
    let pages = ["mailbox", "intents", "rules", "reports", "audit"];
    let pages = pages.map(|page| format!("/console/{page}"));
    for path in pages.iter().map(String::as_str).chain(["/", &timeline, &agent_page]) {
        browser.open(path).await;
        browser.sees(&markup).await;
        if path == timeline {
            browser.sees_heading("Text").await;
        }
        let state = "({
            planted: document.querySelectorAll('main :is(img, script)').length,
            overflows: document.documentElement.scrollWidth > innerWidth,
        })";
        let expected = json!({ "planted": 0, "overflows": false });
        assert_eq!(browser.evaluate(state).await, expected, "on {path}");
    }
    // Someone will paste the snippet into a shell, so the capability must not be in it.
    browser.click("Command line").await;
    browser.sees("send alice@acme.beam.directory greet").await;
    assert_eq!(elsewhere.visits(), [""; 0]);
    browser.finish().await;
}

#[tokio::test]
async fn another_origin_can_neither_use_nor_end_a_session() {
    let (directory, elsewhere) = (Directory::start().await, Elsewhere::start().await);
    let alice = directory.agent("alice").await;
    let mut browser = Browser::signed_in(&alice, "/console/account").await;
    browser.open("/console/audit").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;

    let cookies = browser.cookies().await;
    assert_eq!(cookies.len(), 2);
    for cookie in &cookies {
        assert_eq!((&cookie["httpOnly"], &cookie["sameSite"]), (&json!(true), &json!("Strict")));
    }
    let stored = "document.cookie + localStorage.length + sessionStorage.length";
    assert_eq!(browser.evaluate(stored).await, "00");
    assert_eq!(browser.take_problems().await, [""; 0]);
    let audit_log = directory.operator().get("/admin/audit").await.ok();

    // Another port is the same site, so the browser does send the cookies along.
    browser.open_url(&elsewhere.origin).await;
    let arguments = json!({ "directory": directory.url(""), "agent": alice.id() });
    let attempts = format!("import('/foreign-page.js').then(it => it.tryEverything({arguments}))");
    let outcome = browser.evaluate(&attempts).await;
    assert_eq!(outcome, json!({ "readable": 0, "socketProven": false }));
    assert_eq!(directory.operator().get("/admin/audit").await.ok(), audit_log);
    assert_eq!(browser.cookies().await, cookies);

    browser.open("/console/account").await;
    browser.sees_heading("Profile").await;
    let blocked = browser.take_problems().await;
    assert!(blocked.iter().any(|problem| problem.contains("CORS")), "{blocked:?}");
    browser.finish().await;
}
