//! Proving a domain against a real DNS server, and keeping the proof.

use insta::assert_json_snapshot;
use serde_json::{Value, json};

use crate::support::{Agent, DAY, Directory, HOUR, Zone, eventually};

const RECORD: &str = "_beam-verify.acme.test";

async fn claim(agent: &Agent, domain: &str) -> Value {
    agent.post(&agent.path("/verify/domain"), json!({ "domain": domain })).await.ok()
}

async fn token(agent: &Agent) -> String {
    claim(agent, "acme.test").await["txtValue"].as_str().unwrap().to_owned()
}

async fn check(agent: &Agent) -> Value {
    agent.without_key().get(&agent.path("/verify/domain")).await.ok()
}

/// Moves on by a day, waits for that day's re-check, and says whether the domain survived it.
async fn survives_a_day(directory: &Directory, agent: &Agent) -> bool {
    directory.clock.advance(DAY + HOUR);
    let mut database = directory.database.connect().await;
    eventually("the daily check has run", async || {
        let due = sqlx::query("SELECT FROM domain_claims WHERE recheck_at <= $1");
        due.bind(directory.clock.now()).fetch_optional(&mut database).await.unwrap().is_none()
    })
    .await;
    // From the database: the cached record follows the commit by a moment.
    let verified = sqlx::query_scalar("SELECT verified FROM agents WHERE beam_id = $1");
    verified.bind(agent.id().as_str()).fetch_one(&mut database).await.unwrap()
}

#[tokio::test]
async fn a_record_that_was_just_added_verifies_at_once() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let token = token(&alice).await;
    let masked =
        |check: Value| check.to_string().replace(&token, "[token]").parse::<Value>().unwrap();
    assert_json_snapshot!(masked(check(&alice).await), { ".checkedAt" => "[time]" }, @r#"
    {
      "cachedFor": 1800,
      "checkedAt": "[time]",
      "domain": "acme.test",
      "reason": "no_record",
      "records": [],
      "status": "pending",
      "txtName": "_beam-verify.acme.test",
      "txtValue": "[token]",
      "verified": false
    }
    "#);

    directory.dns.set(RECORD, Zone::txt(&[&token]));
    assert_json_snapshot!(masked(check(&alice).await), { ".checkedAt" => "[time]" }, @r#"
    {
      "checkedAt": "[time]",
      "domain": "acme.test",
      "records": [
        "[token]"
      ],
      "status": "verified",
      "txtName": "_beam-verify.acme.test",
      "txtValue": "[token]",
      "verified": true
    }
    "#);
    let record = alice.record().await;
    assert_eq!([&record["domain"], &record["verificationTier"]], ["acme.test", "verified"]);
}

#[tokio::test]
async fn a_token_belongs_to_one_agent_and_one_domain() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let hers = token(&alice).await;
    assert_ne!(claim(&alice, "other.test").await["txtValue"], hers);
    assert_eq!(claim(&alice, "https://ACME.test./").await["txtValue"], hers);

    directory.dns.set(RECORD, Zone::txt(&[&hers]));
    token(&bob).await;
    assert_eq!(check(&bob).await["reason"], "wrong_value");
}

#[tokio::test]
async fn what_nobody_can_own_is_refused() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    for domain in ["192.0.2.1", "co.uk", "", "a b.test"] {
        let reply = alice.post(&alice.path("/verify/domain"), json!({ "domain": domain })).await;
        reply.refused(400, "INVALID_REQUEST");
    }
    directory.get(&alice.path("/verify/domain")).await.refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn strings_are_joined_within_a_record_and_never_across() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let token = token(&alice).await;
    let (head, tail) = token.split_at(20);

    directory.dns.set(RECORD, Zone::txt(&[head, tail]));
    assert_eq!(check(&alice).await["reason"], "wrong_value");
    directory.dns.set(RECORD, Zone::Txt(vec![vec![format!(" \"{head}"), format!("{tail}\"")]]));
    assert_eq!(check(&alice).await["verified"], true);
}

#[tokio::test]
async fn a_cname_is_followed_and_a_truncated_answer_asked_again_over_tcp() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let [a, b, c] = ["a", "b", "c"].map(|filler| filler.repeat(250));
    directory.dns.set(RECORD, Zone::Cname("proofs.provider.test"));
    directory.dns.set("proofs.provider.test", Zone::txt(&[&a, &b, &c, &token(&alice).await]));

    let found = check(&alice).await;
    assert_eq!(found["verified"], true);
    assert_eq!(found["records"].as_array().unwrap().len(), 4);
}

#[tokio::test]
async fn a_verified_domain_stays_until_the_next_one_verifies() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.verify_domain(&alice, "acme.test").await;

    claim(&alice, "new.test").await;
    assert_eq!(check(&alice).await["verified"], false);
    assert_eq!(alice.record().await["domain"], "acme.test");

    directory.verify_domain(&alice, "new.test").await;
    assert_eq!(alice.record().await["domain"], "new.test");
}

#[tokio::test]
async fn a_record_that_is_gone_on_three_days_in_a_row_revokes() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.verify_domain(&alice, "acme.test").await;
    let token = token(&alice).await;

    for published in [false, false, true, false, false] {
        directory.dns.remove(RECORD);
        if published {
            directory.dns.set(RECORD, Zone::txt(&[&token]));
        }
        assert!(survives_a_day(&directory, &alice).await);
    }
    assert!(!survives_a_day(&directory, &alice).await);
    eventually("her score drops", async || alice.record().await["trustScore"] == 0.1).await;
}

#[tokio::test]
async fn neither_a_dns_failure_nor_a_strangers_checks_revoke() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.verify_domain(&alice, "acme.test").await;

    directory.dns.remove(RECORD);
    for _ in 0..4 {
        assert_eq!(check(&alice).await["reason"], "no_record");
    }
    directory.dns.set(RECORD, Zone::ServFail);
    assert_eq!(check(&alice).await["reason"], "dns_error");
    for _ in 0..4 {
        assert!(survives_a_day(&directory, &alice).await);
    }
}

#[tokio::test]
async fn both_domains_are_shown_and_only_full_scope_names_or_removes_one() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.verify_domain(&alice, "example.com").await;
    let (name, other) = (alice.path("/verify/domain"), json!({ "domain": "example.org" }));
    let running = alice.with_new_key(json!({ "scope": "run" })).await;
    running.post(&name, &other).await.refused(403, "FORBIDDEN");
    running.delete(&alice.path("/domains/example.com")).await.refused(403, "FORBIDDEN");

    alice.post(&name, &other).await.ok();
    let shown = async || {
        let domains = running.get(&alice.path("/domains")).await.ok();
        json!([
            domains["verified"]["domain"],
            domains["pending"]["domain"],
            alice.record().await["domain"]
        ])
    };
    assert_eq!(shown().await, json!(["example.com", "example.org", "example.com"]));
    alice.delete(&alice.path("/domains/Example.COM")).await.expect(204);
    assert_eq!(shown().await, json!([null, "example.org", null]));
    alice.delete(&alice.path("/domains/example.org")).await.expect(204);
    assert_eq!(shown().await, json!([null, null, null]));
}
