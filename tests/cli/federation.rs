//! Addresses at the command line, `org federate`, `admin peers` and `admin federation`.

use std::fs;

use serde_json::json;

use super::{Terminal, listen::listen, terminal::assert_has};
use crate::support::{Company, Directory, OPERATOR_TOKEN};

#[tokio::test]
async fn an_agent_is_called_and_shown_by_its_address() {
    let [quay, harbor] = Company::pair(&[]).await;
    let (sender, recipient) = (Terminal::of(&quay.owner), Terminal::of(&harbor.owner));
    let (from, to) = ("owner@quay.example", "owner@harbor.example");
    assert_has(&sender.run(&["lookup", to]).await, "at another directory");
    assert_has(&sender.fail(&["send", to, "who"]).await, "FORBIDDEN");
    recipient.run(&["acl", "allow", "*@quay.example"]).await;

    sender.run(&["send", to, "who", "--queue", "--nonce=n1"]).await;
    assert_eq!(recipient.json(&["inbox", "--wait"]).await[0]["fromAddress"], from);
    assert_has(&recipient.run(&["inbox"]).await, from);
    recipient.run(&["answer", "n1"]).await;
    assert_has(&sender.run(&["status", "n1", "--wait"]).await, to);
    assert_has(&sender.run(&["status"]).await, to);
    assert_has(&recipient.run(&["trace", "--from", from, "--to", to]).await, "n1");

    let _listener = listen(&recipient, &["--sealed", "--exec", r#"echo "$BEAM_FROM""#]).await;
    let answer = sender.json(&["send", to, "who", "--sealed"]).await;
    assert_eq!(answer["payload"], json!({ "message": from }));
}

#[tokio::test]
async fn a_file_for_apply_takes_rules_for_other_directories() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    let rules =
        "[{allowedFrom: Bot@Quay.example}, {allowedFrom: '*@pier.example'}, {allowedFrom: '*@*'}]";
    let file = format!("org: acme\nowner: admin\nidentities: keys\nrules: {rules}\n");
    fs::write(terminal.path("org.yaml"), file).unwrap();
    let apply = ["apply", "org.yaml", "--admin-token", OPERATOR_TOKEN];
    assert_has(&terminal.run(&apply).await, "from bot@quay.example");
    assert_eq!(terminal.json(&apply).await["changes"], json!([]));
}

#[tokio::test]
async fn an_owner_is_told_the_record_and_whether_dns_has_it() {
    let [quay, _harbor] = Company::pair(&[]).await;
    let terminal = Terminal::of(&quay.owner);
    assert_has(&terminal.run(&["org", "federate"]).await, "v=beam1;");
    assert_has(&terminal.run(&["org", "show"]).await, "Addresses at");

    let rotate = ["admin", "federation", "--rotate-key", "--admin-token", OPERATOR_TOKEN];
    assert_has(&terminal.run(&rotate).await, "_beam.quay.example TXT");
    quay.dns.remove("_beam.quay.example");
    assert_has(&terminal.fail(&["org", "federate"]).await, "has no TXT record");

    terminal.run(&["org", "federate", "--end"]).await;
    assert_eq!(terminal.json(&["lookup"]).await.get("address"), None);
}

#[tokio::test]
async fn the_operator_pins_refuses_and_forgets_a_peer() {
    let [quay, harbor] = Company::partners(&[]).await;
    let admin = async |company: &Company, words: &[&str]| {
        Terminal::at(company)
            .json(&[&["admin", "--admin-token", OPERATOR_TOKEN], words].concat())
            .await
    };
    let (sender, look) = (Terminal::of(&quay.owner), ["lookup", "owner@harbor.example"]);
    let theirs = admin(&harbor, &["federation"]).await;
    let [url, key] = ["url", "key"].map(|field| theirs[field].as_str().unwrap());
    quay.dns.remove("_beam.harbor.example");

    let pin = ["peers", "allow", "harbor.example", "--peer-url", url, "--key", key];
    assert_eq!(admin(&quay, &pin).await["pinnedBy"], "operator");
    sender.run(&look).await;
    admin(&quay, &["peers", "deny", "Harbor.Example."]).await;
    assert_has(&sender.fail(&look).await, "FORBIDDEN");
    assert_has(&sender.run(&["admin", "peers", "--admin-token", OPERATOR_TOKEN]).await, "deny");
    admin(&quay, &["peers", "forget", "harbor.example"]).await;
    assert_eq!(admin(&quay, &["peers", "list"]).await["items"], json!([]));
}
