//! The daemon's dashboard, in a browser.

use serde_json::json;

use super::laptop::Laptop;
use crate::console::browser::Browser;

#[tokio::test]
async fn the_dashboard_follows_the_work_and_keeps_text_as_text() {
    let laptop = Laptop::alone().await;
    let mut browser = Browser::visiting(&laptop, "/").await;
    browser.sees_heading("Nobody is working right now").await;
    browser.sees("This machine only").await;

    let markup = "<img src=x onerror=alert(1)>";
    laptop.report("editing", "src/a.ts", json!({ "actorLabel": markup, "detail": markup })).await;
    laptop.report("git:reset", "", json!({ "actor": "hasty" })).await;
    browser.sees_heading("git.example.com/acme/shop").await;
    browser.sees(&format!("Collides with {markup}")).await;
    assert_eq!(browser.evaluate("document.querySelectorAll('main img').length").await, 0);

    browser.click("End git:reset by hasty").await;
    browser.misses("Collides with").await;
    browser.evaluate("document.querySelector('summary').click()").await;
    browser.sees("collision: \"hasty\"").await;
    browser.click("Clear all").await;
    browser.sees_heading("Nobody is working right now").await;
    assert_eq!(laptop.activities().await.len(), 0);
    browser.finish().await;
}
