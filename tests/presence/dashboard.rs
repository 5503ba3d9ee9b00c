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

#[tokio::test]
async fn one_click_ends_one_row_and_no_lease_is_freed_unasked() {
    let laptop = Laptop::alone().await;
    for (actor, folder) in [("ann", "src"), ("bob", "tests")] {
        let place = json!({ "actor": actor, "target": "a.ts", "cwd": laptop.shop.join(folder) });
        laptop.report("editing", "", place).await;
    }
    laptop.report("deploying", "", json!({ "actor": "cem", "exclusive": true })).await;
    let mut browser = Browser::visiting(&laptop, "/").await;
    browser.sees("src/a.ts").await;

    browser.double_click("End editing by ann", "src/a.ts").await;
    for button in ["End deploying by cem", "Clear all"] {
        browser.click(button).await;
        browser.sees("cem deploying").await;
        browser.click("Cancel").await;
    }

    browser.sees("tests/a.ts").await;
    assert_eq!(laptop.activities().await.len(), 2);
    browser.click("Clear all").await;
    browser.sees_heading("This frees a lease").await;
    browser.click("End anyway").await;
    browser.sees_heading("Nobody is working right now").await;
    browser.finish().await;
}

#[tokio::test]
async fn many_tabs_stay_live_and_a_lease_expires_without_the_daemon() {
    let laptop = Laptop::alone().await;
    let mut browser = Browser::visiting(&laptop, "/").await;
    browser.evaluate("void (window.tabs = Array.from({ length: 6 }, () => open('/')))").await;
    browser.until("tabs.every((tab) => tab.document.body?.innerText.includes('Live'))").await;

    laptop.report("deploying", "", json!({ "exclusive": true, "ttlMs": 3_600_000 })).await;
    browser.sees("min left").await;
    browser.until("tabs.every((tab) => tab.document.body.innerText.includes('deploying'))").await;

    browser.cut_off("**/overview").await;
    browser.sees("Disconnected").await;
    browser.evaluate("const later = Date.now() + 7_200_000; void (Date.now = () => later)").await;
    browser.sees("expired").await;
    browser.mend_network().await;
    browser.sees("Live").await;
    browser.finish().await;
}
