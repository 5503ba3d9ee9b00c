//! Who reads which calls, and who learns which rule refused one.

use serde_json::{Value, json};

use super::{assert_lists, listed, mail};
use crate::{
    accounts::{add_rule, found_acme, grant_acme, member},
    support::{Directory, each},
};

const ORG: &str = "/orgs/acme/intents";

#[tokio::test]
async fn an_owner_reads_the_calls_of_its_members_from_while_they_were_members() {
    let directory = Directory::start().await;
    let [early, eve] = directory.agents(["early", "eve@beam.directory"]).await;
    let owner = found_acme(&directory).await;
    let membership = format!("/orgs/acme/members/{}", early.id());

    let before = mail(&early, &eve).await;
    early.send(early.intent(&eve, "{}")).await.refused(503, "OFFLINE");
    listed(&directory.operator(), "/admin/intents", 2).await;
    owner.put(&membership, "").await.expect(204);
    let (sent, received) = (mail(&early, &eve).await, mail(&eve, &early).await);
    let within = mail(&early, &owner).await;
    owner.delete(&membership).await.expect(204);
    mail(&eve, &early).await;

    assert_lists(&owner, ORG, &[&within, &received, &sent]).await;
    assert_lists(&owner, &format!("{ORG}?from={}", eve.id()), &[&received]).await;
    assert_lists(&owner, &format!("{ORG}?to={}", eve.id()), &[&sent]).await;
    assert_lists(&owner, &format!("{ORG}?direction=received"), &[&within, &received]).await;
    assert_lists(&owner, &format!("{ORG}?nonce={}", before.nonce), &[]).await;
    assert_lists(&eve, &eve.path(&format!("/intents?nonce={}", within.nonce)), &[]).await;

    for reader in [&early, &eve, &owner.with_new_key(json!({ "scope": "run" })).await] {
        reader.get(ORG).await.refused(403, "FORBIDDEN");
    }
    owner.get("/admin/intents").await.refused(401, "UNAUTHORIZED");

    directory.operator().delete("/admin/orgs/acme").await.expect(204);
    grant_acme(&eve).await;
    assert_lists(&eve, ORG, &[]).await;
}

#[tokio::test]
async fn the_rule_is_told_to_the_recipients_side_and_not_to_the_senders() {
    let directory = Directory::start().await;
    let (owner, eve) = (found_acme(&directory).await, directory.agent("eve@beam.directory").await);
    let clerk = member(&owner, "clerk").await;
    let overtaken = mail(&eve, &clerk).await;
    let only_us = json!({ "intentType": "*", "allowedFrom": "*@acme.beam.directory" });
    let org_rule = owner.post("/orgs/acme/rules", only_us).await.expect(201)["id"].take();
    let eves_rule = add_rule(&eve, json!({ "allowedFrom": clerk.id(), "effect": "deny" })).await;
    assert_eq!(clerk.get(&clerk.path("/inbox")).await.ok()["intents"], json!([]));

    let (inbound, outbound) = (eve.intent(&clerk, "{}"), clerk.intent(&eve, "{}"));
    let told = eve.queue(&inbound).await.refused(403, "FORBIDDEN");
    assert!(!told.contains("org"), "{told}");
    clerk.queue(&outbound).await.refused(403, "FORBIDDEN");

    let all = [&outbound, &inbound, &overtaken];
    let by_org = format!(
        "no rule of the org acme admits {}: it has only {} (allow * from *@acme.beam.directory)",
        eve.id(),
        org_rule.as_str().unwrap()
    );
    let by_eve = format!(
        "{} has the rule {} (deny * from {})",
        eve.id(),
        &eves_rule["/acl/".len()..],
        clerk.id()
    );
    let rules = |entries: Value| each(&entries, "refusedBy");
    assert_eq!(
        rules(assert_lists(&directory.operator(), "/admin/intents", &all).await),
        json!([by_eve, by_org, by_org])
    );
    assert_eq!(rules(assert_lists(&owner, ORG, &all).await), json!([null, by_org, by_org]));
    assert_eq!(
        rules(assert_lists(&eve, &eve.path("/intents"), &all[1..]).await),
        json!([null, null])
    );
    assert_eq!(
        rules(assert_lists(&eve, &eve.path("/intents?refused=true"), &all[..2]).await),
        json!([by_eve, null])
    );
}
