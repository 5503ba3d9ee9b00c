//! Maydays, and what the tests of the social pages share.

use serde_json::json;

use super::browser::Browser;
use crate::{
    social::Peer,
    support::{Directory, HOUR, eventually},
};

pub const MARKUP: &str = "<img id=planted src=/x><script>alert(1)</script>";

/// Asserts that no markup took effect, and that the page fits the window.
pub async fn assert_harmless(browser: &mut Browser) {
    let state = "[document.querySelectorAll('main :is(img, script)').length,
        document.documentElement.scrollWidth > innerWidth]";
    assert_eq!(browser.evaluate(state).await, json!([0, false]));
}

#[tokio::test]
async fn maydays_stand_beside_those_who_have_gone_silent() {
    let directory = Directory::start().await;
    let mut browser = Browser::visiting(&directory, "/console/maydays").await;
    browser.sees_heading("No open maydays").await;

    let [emigrant, quiet] = [(); 2].map(|()| Peer::new(&directory));
    let call = json!({ "name": MARKUP, "urgency": "emergency", "reason": MARKUP.repeat(3) });
    assert_eq!(emigrant.send("mayday", call).await, "ok");
    assert_eq!(quiet.send("heartbeat", json!({ "name": "Night watch" })).await, "ok");
    assert_eq!(quiet.send("mayday", json!({})).await, "ok");
    directory.clock.advance(HOUR);
    let is_listed = async || directory.get("/beacon/silent").await.ok()["peers"] != json!([]);
    eventually("the heartbeat is written", is_listed).await;

    browser.resize(360).await;
    browser.open("/console/maydays").await;
    for text in [&MARKUP.repeat(3), "emergency", "0 offers", "Night watch", "Presumed dead"] {
        browser.sees(text).await;
    }
    browser.sees(&format!("beam-directory beacon mayday offer {}", emigrant.id())).await;
    let titles = "[...document.querySelectorAll('.mayday h2')].map((title) => title.textContent)";
    assert_eq!(browser.evaluate(titles).await, json!([MARKUP, "Night watch"]));
    assert_harmless(&mut browser).await;
    browser.finish().await;
}
