//! What anyone can see.

use serde_json::json;

use super::browser::Browser;
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Directory, eventually},
};

#[tokio::test]
async fn a_visitor_finds_an_agent_by_keyboard_and_reads_its_trust() {
    let directory = Directory::start().await;
    let mut browser = Browser::visiting(&directory, "/").await;
    browser.sees_heading("No agents yet").await;
    browser.sees(&format!("export BEAM_URL={}", directory.url(""))).await;
    browser.evaluate("document.querySelector('.first-steps').style.width = '340px'").await;
    let fit = "[...document.querySelectorAll('pre')].map(it => it.scrollWidth <= it.clientWidth)";
    assert_eq!(browser.evaluate(fit).await, json!([true, true, true]));

    let profile = json!({
        "displayName": "Rail Desk",
        "capabilities": ["train.book"],
        "examples": ["Reserve a sleeper to Vienna"],
    });
    let rail = directory.agent_with("rail", profile).await;
    directory.verify_domain(&rail, "rail.example.com").await;
    for number in 10..40 {
        directory.agent(&format!("clerk-{number}")).await;
    }
    browser.open("/").await;
    browser.click("Show more").await;
    browser.sees_heading("clerk-39").await;

    browser.press("/").await;
    browser.type_text("rai").await;
    browser.misses("clerk-10").await;
    browser.sees_heading("Rail Desk").await;
    browser.type_text("x").await;
    browser.sees_heading("No agent matches").await;
    // Only its example has any of these words, the last of which is still being typed.
    let need = "someone who gets me to vien";
    browser.fill("Search agents", need).await;
    browser.sees_heading("Rail Desk").await;
    // Past the four filters.
    for key in ["Tab", "Tab", "Tab", "Tab", "Tab", "Enter"] {
        browser.press(key).await;
    }

    browser.sees("A DNS record proves rail.example.com").await;
    browser.sees("Reserve a sleeper to Vienna").await;
    browser.sees("0.350 of 0.35").await;
    browser.click("Command line").await;
    browser.sees("beam-directory send rail@acme.beam.directory train.book").await;
    assert_eq!(browser.evaluate("document.querySelectorAll('.uptime li').length").await, 30);

    browser.evaluate("history.back()").await;
    browser.sees_heading("Find an agent").await;
    assert_eq!(browser.evaluate("document.querySelector('[name=need]').value").await, need);
    browser.open("/?q=sleepers").await;
    browser.sees_heading("Rail Desk").await;
    browser.misses("clerk-10").await;

    browser.open("/console/agents/nobody@beam.directory").await;
    browser.sees("is not registered here").await;
    browser.open("/console/no-such-page").await;
    browser.sees_heading("Not found").await;
    browser.finish().await;
}

#[tokio::test]
async fn an_agent_is_online_by_a_socket_a_poll_or_a_webhook() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let porter = |name| directory.agent_with(name, json!({ "capabilities": ["carry"] }));
    let (away, hook, poll, socket) =
        tokio::join!(porter("away"), porter("hook"), porter("poll"), porter("socket"));
    let (_socket, receiver) = (socket.connect().await, Receiver::start().await);
    for agent in [&hook, &socket] {
        receiver.serve(agent).await;
    }
    let mut browser = Browser::visiting(&directory, "/console/api").await;
    // The longest wait, so that the poll outlasts the test on a slow machine.
    let _polling = poll.get(&poll.path("/inbox?wait=60"));
    let is_polling = async || poll.record().await["reachableBy"] == "poll";
    eventually("the poll has arrived", is_polling).await;

    let states = "[...document.querySelectorAll('.presence')].map(it => it.textContent).sort()";
    let all = ["Offline", "Online by poll", "Online by socket", "Online by webhook"];
    for path in ["/console/atlas/city?capability=carry", "/"] {
        browser.open(path).await;
        browser.sees("Offline").await;
        assert_eq!(browser.evaluate(states).await, json!(all), "on {path}");
    }
    let figure = "document.querySelector('.figures div:nth-child(3)').textContent";
    assert_eq!(browser.evaluate(figure).await, "Online3");

    browser.evaluate("document.querySelector('[name=reachable]').click()").await;
    browser.misses(away.id().as_str()).await;
    assert_eq!(browser.evaluate(states).await, json!(all[1..]));
    browser.open(&format!("/console/agents/{}", hook.id())).await;
    browser.sees("Online by webhook").await;
    browser.finish().await;
}
