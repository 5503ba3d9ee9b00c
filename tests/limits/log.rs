//! The bounds of the intent log and of the audit log.

use serde_json::json;

use crate::support::{Agent, DAY, Directory, HOUR, MINUTE, each, eventually};

async fn logged(agent: &Agent) -> usize {
    let sent = agent.get(&agent.path("/intents?direction=sent&limit=100")).await.ok();
    sent["intents"].as_array().unwrap().len()
}

#[tokio::test]
async fn a_log_past_its_size_loses_the_heaviest_senders_old_entries_and_refuses_nobody() {
    let directory = Directory::with_flags(&["--max-log-bytes=10KB"]).await;
    let [heavy, light] = directory.agents(["heavy", "light"]).await;
    let waiting = heavy.mail(&light, json!({})).await;
    for sender in [[&light; 3].as_slice(), &[&heavy; 60]].concat() {
        sender.send(sender.echo("{}")).await.ok();
    }

    // Until their results have gone, they all stay.
    eventually("the log is trimmed", async || {
        directory.clock.advance(HOUR);
        logged(&heavy).await < 30
    })
    .await;
    assert!(logged(&heavy).await > 15);
    assert_eq!(logged(&light).await, 3);
    assert_eq!(heavy.get(&waiting.path("")).await.ok()["status"], "queued");
}

#[tokio::test]
async fn waiting_mail_at_the_head_of_the_log_does_not_keep_what_follows() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    alice.mail(&bob, json!({})).await;
    let fill = "WITH copies AS (
        INSERT INTO intents (sender, recipient, accepted_at, deadline, queued, nonce, fingerprint, name)
        SELECT sender, recipient, accepted_at, deadline, n <= 5000, nonce || n, fingerprint, name
        FROM intents, generate_series(1, 5100) n ORDER BY n RETURNING 1) SELECT count(*) FROM copies";
    directory.database.number(fill).await;

    directory.restart_with(&["--keep-intent-log=1d", "--mail-lifetime=1d"]).await;
    directory.clock.advance(DAY + MINUTE);
    let count = async || directory.database.number("SELECT count(*) FROM intents").await;
    eventually("only mail that waits is left", async || count().await == 5001).await;
}

#[tokio::test]
async fn repeating_one_change_pushes_out_only_its_own_audit_entries() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let rename = |name: &str| alice.patch(&alice.path("/profile"), json!({ "displayName": name }));
    rename("first").await.ok();
    let fill = "WITH copies AS (
        INSERT INTO audit_log (at, actor, action, subject, detail)
        SELECT at, actor, action, subject, detail FROM (SELECT * FROM audit_log ORDER BY id DESC LIMIT 1) last,
            generate_series(1, 999) RETURNING 1) SELECT count(*) FROM copies";
    directory.database.number(fill).await;
    let count = async || directory.database.number("SELECT count(*) FROM audit_log").await;
    let before = count().await;

    rename("second").await.ok();
    assert_eq!(count().await, before);
    let oldest = directory.operator().get("/admin/audit?cursor=2").await.ok();
    assert_eq!(each(&oldest["entries"], "action"), json!(["agent.register"]));
}
