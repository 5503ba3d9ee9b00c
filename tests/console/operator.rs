//! What the operator does.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Directory, OPERATOR_TOKEN, eventually};

#[tokio::test]
async fn the_operator_goes_from_a_report_to_a_suspension_and_back() {
    let directory = Directory::start().await;
    let [alice, spammer] = directory.agents(["alice", "spammer"]).await;
    let mut socket = spammer.connect().await;

    let mut browser = Browser::signed_in(&alice, "/console/account").await;
    browser.open(&format!("/console/agents/{}", spammer.id())).await;
    browser.click("Report").await;
    browser.fill("What happened", "Sends the same offer hourly").await;
    browser.click("Send the report").await;
    browser.sees("The operator has your report").await;

    browser.click("Operator").await;
    browser.fill("Operator token", alice.api_key()).await;
    browser.click("Sign in").await;
    browser.sees("this is not the operator's token").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.click("Connected").await;
    browser.sees(spammer.id().as_str()).await;

    browser.click("Reports").await;
    browser.sees("Sends the same offer hourly").await;
    browser.click("Review the agent").await;
    browser.sees("Online").await;
    browser.click("Suspend").await;
    browser.fill("Reason", "spam").await;
    browser.click("Suspend").await;
    browser.sees("Reason: spam").await;
    assert_eq!(spammer.record().await["suspended"], true);
    assert_eq!(socket.closed().await, Some(4001));

    browser.click("Restore").await;
    browser.click("Restore").await;
    browser.sees("The agent is restored").await;
    assert_eq!(spammer.record().await["suspended"], false);

    browser.click("Reports").await;
    browser.click("Close").await;
    browser.sees_heading("No open reports").await;
    browser.click("Audit log").await;
    browser.sees("report.close").await;

    browser.open(&format!("/console/suspension?agent={}", spammer.id())).await;
    browser.click("Delete").await;
    browser.click("Delete").await;
    browser.sees("its key can register it again. A suspension outlasts that").await;
    browser.sees("agent.delete").await;
    directory.get(&spammer.path("")).await.refused(404, "NOT_FOUND");
    browser.finish().await;
}

#[tokio::test]
async fn the_charts_follow_the_traffic() {
    let directory = Directory::start().await;
    let [alice, offline] = directory.agents(["alice", "offline"]).await;
    let mut browser = Browser::of_operator(&directory, "/console/traffic").await;
    browser.sees_heading("Latency").await;

    // Every directory in this process adds to the same metrics, so no figure can be exact.
    let first_figures = "[...document.querySelectorAll('.legend li:first-child b')]
        .map(it => parseFloat(it.textContent) > 0)";
    eventually("all three charts show something", async || {
        alice.send(alice.echo("{}")).await.ok();
        alice.send(alice.intent(&offline, "{}")).await.refused(503, "OFFLINE");
        browser.evaluate(first_figures).await == json!([true, true, true])
    })
    .await;
    browser.sees("OFFLINE").await;

    let mail = alice.intent(&offline, "{}");
    alice.queue(&mail).await.expect(202);
    offline.post(&mail.path("/result"), offline.failure(&mail.nonce)).await.ok();
    browser.sees("with a failure").await;

    let exact = r#"import("/console/assets/pages/operator/metrics.js").then(module => {
        const reading = (at, answered, timedOut, within10, within20) => ({ ...module.parseMetrics([
            `beam_intents_total{outcome="ANSWERED"} ${answered}`,
            `beam_intents_total{outcome="TIMEOUT"} ${timedOut}`,
            `beam_intent_seconds_bucket{le="0.01"} ${within10}`,
            `beam_intent_seconds_bucket{le="0.02"} ${within20}`,
            `beam_intent_seconds_bucket{le="+Inf"} ${answered + timedOut}`,
            `beam_intent_seconds_count ${answered + timedOut}`,
            `beam_intent_seconds_sum ${(answered + timedOut) / 4}`,
        ].join("\n")), at });
        const [first, second] = [reading(0, 5, 1, 5, 5), reading(2000, 95, 11, 35, 75)];
        const { intents, failedIntents, mean, median, slowest } = module.between(first, second);
        const afterRestart = module.between(second, { ...first, at: 4000 });
        return [intents, failedIntents, mean, median, slowest, afterRestart.intents, afterRestart.median];
    })"#;
    assert_eq!(browser.evaluate(exact).await, json!([50, 5, 250, 15, 20, null, null]));
    browser.finish().await;
}
