//! Claims, members and invitations.

use futures_util::future::join_all;
use serde_json::json;

use super::{apply, bearing, each, grant_acme, invite_to_acme};
use crate::support::{Agent, DAY, Directory, Reply};

async fn claim_acme(agent: &Agent) -> Reply {
    agent.post("/orgs", json!({ "name": "ACME" })).await
}

#[tokio::test]
async fn only_the_oldest_agent_with_the_right_domain_claims_at_once() {
    let directory = Directory::start().await;
    directory.get("/orgs/acme").await.refused(404, "NOT_FOUND");
    let [oldest, later] = directory.agents(["oldest", "later"]).await;
    directory.verify_domain(&later, "acme.org").await;
    claim_acme(&later).await.expect(202);
    directory.verify_domain(&oldest, "acme.github.io").await;
    claim_acme(&oldest).await.expect(202);
    assert_eq!(directory.get("/orgs/acme").await.ok()["claimed"], false);

    directory.verify_domain(&oldest, "acme.co.uk").await;
    let org = claim_acme(&oldest).await.expect(201);
    assert_eq!([&org["owner"], &org["domain"]], [oldest.id().as_str(), "acme.co.uk"]);
    assert_eq!([&org["agents"], &org["members"]], [2, 1]);
    assert_eq!(claim_acme(&oldest).await.ok(), org);
    oldest.post("/orgs", json!({ "name": "beacon" })).await.refused(403, "RESERVED");
}

#[tokio::test]
async fn the_operator_grants_and_rejects_waiting_claims() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let operator = directory.operator();
    claim_acme(&alice).await.expect(202);
    claim_acme(&alice).await.expect(202);
    let bobs = claim_acme(&bob).await.expect(202);
    let waiting =
        async || each(&operator.get("/admin/org-claims").await.ok()["claims"], "claimant");
    assert_eq!(waiting().await, json!([bob.id(), alice.id()]));

    grant_acme(&alice).await;
    operator.delete(&format!("/admin/org-claims/{}", bobs["id"])).await.expect(204);
    assert_eq!(waiting().await, json!([]));
    assert_eq!(directory.get("/orgs/acme").await.ok()["owner"], json!(alice.id()));
}

#[tokio::test]
async fn the_invited_become_members_and_inherit_the_domain() {
    let directory = Directory::start().await;
    let [owner, early] = directory.agents(["owner", "early"]).await;
    directory.verify_domain(&owner, "acme.com").await;
    claim_acme(&owner).await.expect(201);
    apply(&directory, "squatter", json!({})).await.refused(403, "ORG_CLAIMED");
    directory.get("/agents/squatter@acme.beam.directory").await.refused(404, "NOT_FOUND");

    let invitation = invite_to_acme(&owner, json!({})).await;
    let prefixed = format!("/k/{}/agents/register", invitation["token"].as_str().unwrap());
    let body = Agent::registration(&Agent::identity("member"), json!({}));
    assert_eq!(directory.post(&prefixed, &body).await.expect(201)["domain"], "acme.com");
    directory.post(&prefixed, &body).await.ok();
    apply(&directory, "second", bearing(&invitation)).await.refused(403, "ORG_CLAIMED");
    assert_eq!(early.record().await["verified"], false);
}

#[tokio::test]
async fn a_race_gets_no_more_out_of_an_invitation_than_its_uses() {
    let directory = Directory::start().await;
    let owner = directory.agent("owner").await;
    grant_acme(&owner).await;
    let invitation = invite_to_acme(&owner, json!({ "uses": 3 })).await;
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let replies = join_all(names.map(|name| apply(&directory, name, bearing(&invitation)))).await;
    let count = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(201), count(403)), (3, 5));
}

#[tokio::test]
async fn an_invitation_ends_when_it_is_revoked_or_expires() {
    let directory = Directory::start().await;
    let owner = directory.agent("owner").await;
    grant_acme(&owner).await;
    let revoked = invite_to_acme(&owner, json!({})).await;
    let expired = invite_to_acme(&owner, json!({ "expiresIn": 24 })).await;
    let good = invite_to_acme(&owner, json!({})).await;
    owner.delete(&format!("/orgs/acme/invitations/{}", revoked["id"])).await.expect(204);
    directory.clock.advance(DAY);

    let list = owner.get("/orgs/acme/invitations").await;
    assert_eq!(each(&list.ok()["invitations"], "id"), json!([good["id"]]));
    assert!(!list.text.contains("bi_"));
    for invitation in [revoked, expired] {
        apply(&directory, "late", bearing(&invitation)).await.refused(403, "ORG_CLAIMED");
    }
    apply(&directory, "late", bearing(&good)).await.expect(201);
}

#[tokio::test]
async fn members_follow_a_transfer_and_a_release_opens_the_org() {
    let directory = Directory::start().await;
    let [first, member, second] =
        directory.agents(["first", "member", "boss@beam.directory"]).await;
    directory.verify_domain(&first, "first.example").await;
    directory.verify_domain(&second, "second.example").await;
    grant_acme(&first).await;
    let membership = |agent: &Agent| format!("/orgs/acme/members/{}", agent.id());
    first.put(&membership(&member), "").await.expect(204);
    first.put(&membership(&second), "").await.refused(400, "INVALID_REQUEST");
    first.delete(&membership(&first)).await.refused(400, "INVALID_REQUEST");
    assert_eq!(member.record().await["domain"], "first.example");
    let invitation = invite_to_acme(&first, json!({})).await;

    grant_acme(&second).await;
    assert_eq!(member.record().await["domain"], "second.example");
    apply(&directory, "late", bearing(&invitation)).await.refused(403, "ORG_CLAIMED");
    first.post("/orgs/acme/invitations", "").await.refused(403, "FORBIDDEN");

    directory.operator().delete("/admin/orgs/acme").await.expect(204);
    assert_eq!(member.record().await["verified"], false);
    apply(&directory, "late", json!({})).await.expect(201);
}

#[tokio::test]
async fn an_org_stays_closed_while_its_owner_is_deleted() {
    let directory = Directory::start().await;
    let owner = directory.agent("owner").await;
    directory.verify_domain(&owner, "acme.com").await;
    claim_acme(&owner).await.expect(201);
    let invitation = invite_to_acme(&owner, json!({ "uses": 2 })).await;
    let member = directory.agent_with("member", bearing(&invitation)).await;

    owner.delete(&owner.path("")).await.expect(204);
    assert_eq!(member.record().await["verified"], false);
    apply(&directory, "late", bearing(&invitation)).await.refused(403, "ORG_CLAIMED");

    let registration = Agent::registration(&owner.identity, json!({}));
    directory.post("/agents/register", &registration).await.expect(201);
    owner.with_new_key(json!({})).await.post("/agents/register", registration).await.ok();
    assert_eq!(directory.get("/orgs/acme").await.ok()["members"], 2);
}

#[tokio::test]
async fn a_directory_by_invitation_admits_nobody_else() {
    let directory = Directory::with_flags(&["--registration", "token"]).await;
    let operator = directory.operator();
    apply(&directory, "owner", json!({})).await.refused(403, "INVITATION_REQUIRED");

    let general = operator.post("/admin/invitations", json!({ "uses": 9 })).await.expect(201);
    let to_acme = operator.post("/admin/invitations", json!({ "org": "acme" })).await.expect(201);
    let sam = "sam@beam.directory";
    apply(&directory, sam, bearing(&to_acme)).await.refused(403, "INVITATION_REQUIRED");
    apply(&directory, sam, bearing(&general)).await.expect(201);
    grant_acme(&directory.agent_with("owner", bearing(&to_acme)).await).await;
    apply(&directory, "member", bearing(&general)).await.refused(403, "ORG_CLAIMED");

    let list = operator.get("/admin/invitations").await.ok();
    assert_eq!(each(&list["invitations"], "usesLeft"), json!([8]));
    operator.delete(&format!("/admin/invitations/{}", general["id"])).await.expect(204);
    let reply = apply(&directory, "kim@beam.directory", bearing(&general)).await;
    reply.refused(403, "INVITATION_REQUIRED");
}
