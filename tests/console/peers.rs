//! The operator's page of other directories.

use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::{Company, eventually};

const HARBOR: &str = "harbor.example";

#[tokio::test]
async fn the_operator_watches_a_peer_accepts_its_new_pin_and_denies_and_forgets_it() {
    let [quay, harbor] = Company::partners(&[]).await;
    let to_harbor = || quay.owner.intent_to("owner@harbor.example", "{}");
    let mut browser = Browser::of_operator(&quay, "/console/peers").await;
    browser.sees("every domain that you have not denied").await;
    browser.sees("_beam.quay.example").await;
    browser.sees_heading("No peers").await;

    browser.click("Rotate the key").await;
    browser.click("Rotate").await;
    browser.sees("The key is rotated").await;
    browser.sees(quay.publish_record().await["txtValue"].as_str().unwrap()).await;

    quay.owner.send(to_harbor()).await.refused(503, "OFFLINE");
    harbor.link.cut();
    quay.owner.queue(to_harbor()).await.expect(202);
    eventually("a try has failed", async || quay.peer(HARBOR).await["lastError"].is_string()).await;
    browser.click("Refresh").await;
    for text in ["From its record in DNS", "1 message", "Last error", "Neither allowed nor denied"]
    {
        browser.sees(text).await;
    }
    browser.sees(&harbor.link.address.to_string()).await;

    let successor = Company::at(harbor.neighbour().await, "harbor", &[]).await;
    let from_successor = || successor.owner.intent_to("owner@quay.example", "{}");
    successor.owner.send(from_successor()).await.refused(503, "UNAVAILABLE");
    browser.click("Refresh").await;
    browser.sees(&successor.link.address.to_string()).await;
    browser.click("Accept it now").await;
    browser.sees("This also allows the domain").await;
    browser.click("Accept").await;
    browser.misses("New URL").await;
    let peer = quay.peer(HARBOR).await;
    let url = format!("http://{}", successor.link.address);
    assert_eq!(
        json!([peer["url"], peer["pinnedBy"], peer["effect"]]),
        json!([url, "dns", "allow"])
    );

    browser.click("Deny").await;
    browser.click("Deny").await;
    browser.sees("harbor.example is denied").await;
    quay.owner.send(to_harbor()).await.refused(403, "FORBIDDEN");
    browser.click("History").await;
    browser.sees("Allowed, with a new pin").await;
    browser.click("Peers").await;
    browser.click("Forget").await;
    browser.sees("It is no longer denied").await;
    browser.click("Forget").await;
    browser.sees_heading("No peers").await;
    assert_eq!(quay.peer(HARBOR).await, Value::Null);
    browser.finish().await;
}

#[tokio::test]
async fn the_operator_pins_a_domain_by_hand_and_a_peers_words_stay_text() {
    const WORDS: &str = "<img src=x onerror=alert(1)> `closed`";

    let [quay, harbor] = Company::pair(&["--federation=peers"]).await;
    let theirs = harbor.operator().get("/admin/federation").await.ok();
    let [url, key] = ["url", "key"].map(|field| theirs[field].as_str().unwrap());
    let mut browser = Browser::of_operator(&quay, "/console/peers").await;
    browser.sees("only with the domains that you allow").await;
    browser.fill("Domain", " Harbor.Example. ").await;
    browser.fill("URL", url).await;
    browser.click("Save").await;
    browser.sees("give both “URL” and “Key”").await;
    browser.fill("Key", key).await;
    browser.click("Save").await;
    browser.sees("By you, so DNS is not asked").await;
    let peer = quay.peer(HARBOR).await;
    assert_eq!(json!([peer["effect"], peer["url"], peer["key"]]), json!(["allow", url, key]));

    let failure = sqlx::query("UPDATE peers SET last_error = $1").bind(WORDS);
    failure.execute(&mut quay.database.connect().await).await.unwrap();
    browser.click("Refresh").await;
    browser.sees(WORDS).await;
    browser.finish().await;
}
