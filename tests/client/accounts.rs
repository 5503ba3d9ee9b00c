//! Keys, rules, delegation, orgs and the operator.

use beam_client::{
    Account, ApiKeyOptions, Client, Handlers, Identity, Intent, InvitationTerms, KeyStatus,
    NewRule, OldKey, Operator, OrgClaim, OrgName, OtherProofs, Profile, Scope,
};
use serde_json::{Value, json};

use super::{account, answering_as, client, code, sdk};
use crate::support::{Directory, MINUTE, OPERATOR_TOKEN};

fn in_acme(server: &Directory, name: &str) -> Client {
    let id = format!("{name}@acme.beam.directory").parse().unwrap();
    Client::new(&sdk(server), Identity::generate(id))
}

#[tokio::test]
async fn api_keys_have_scopes_and_can_oust_each_other() {
    let server = Directory::start().await;
    let bob = server.agent("bob").await;
    let options = ApiKeyOptions::new(Scope::Run).revoke_others(true);
    let new = client(&bob).create_api_key(options).await.unwrap();

    let running = Account::new(&sdk(&server), new.api_key);
    assert_eq!(running.api_keys().await.unwrap(), [new.info]);
    assert_eq!(code(running.delete().await), "FORBIDDEN");
    assert_eq!(code(account(&bob).api_keys().await), "UNAUTHORIZED");
}

#[tokio::test]
async fn an_answer_outlives_the_rotation_of_its_key_but_not_the_revocation() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let (directory, old_key) = (sdk(&server), bob.identity.public_key());
    let _bob = client(&bob).connect(answering_as("bob")).await.unwrap();
    let queued = client(&alice).queue(bob.id(), "ask", &json!({})).await.unwrap();
    account(&alice).status(&queued.nonce, MINUTE).await.unwrap();

    let next = Identity::generate(bob.id().clone());
    let rotation = client(&bob).rotate_key(&next.public_key(), OtherProofs::Keep).await.unwrap();
    assert_eq!((rotation.previous_key, rotation.public_key), (old_key, next.public_key()));
    assert!(account(&alice).status(&queued.nonce, MINUTE).await.unwrap().reply.is_some());

    account(&bob).revoke_key(&old_key).await.unwrap();
    let error = account(&alice).status(&queued.nonce, MINUTE).await.unwrap_err();
    assert!(matches!(error, beam_client::Error::Unverified(_)), "{error:?}");
    let revoked = directory.revoked_keys(None).await.unwrap().items.remove(0);
    assert_eq!((revoked.public_key, revoked.status), (old_key, KeyStatus::Revoked));
    assert_eq!(directory.key_history(bob.id()).await.unwrap().len(), 2);
    assert_eq!(directory.did_document(bob.id()).await.unwrap().unwrap().id, bob.id().did());
}

#[tokio::test]
async fn a_deputy_passes_the_rules_of_the_agent_that_it_speaks_for() {
    let server = Directory::start().await;
    let [boss, deputy, bank] = server.agents(["boss", "deputy", "bank"]).await;
    let whose = async |intent: Intent| Ok(json!({ "account": intent.on_behalf_of() }));
    let _bank = client(&bank).connect(Handlers::new().on("pay", whose)).await.unwrap();
    let rule = account(&bank).add_rule(&NewRule::allow(boss.id()).intent("pay")).await.unwrap();
    assert_eq!(account(&bank).rules().await.unwrap(), std::slice::from_ref(&rule));

    let pay = async |on_behalf_of| {
        let mut draft = Client::draft(bank.id(), "pay", &json!({})).unwrap();
        draft.on_behalf_of = on_behalf_of;
        client(&deputy).send_draft(&draft).await?.payload::<Value>()
    };
    let granted = account(&boss).delegate(deputy.id(), "pay", 1).await.unwrap();
    assert_eq!(account(&boss).delegations().await.unwrap(), std::slice::from_ref(&granted));
    assert_eq!(pay(Some(boss.id().clone())).await.unwrap(), json!({ "account": boss.id() }));
    assert_eq!(code(pay(None).await), "FORBIDDEN");

    account(&boss).end_delegation(granted.id).await.unwrap();
    account(&bank).remove_rule(rule.id).await.unwrap();
    assert_eq!(code(pay(Some(boss.id().clone())).await), "FORBIDDEN");
    assert_eq!(pay(None).await.unwrap(), json!({ "account": null }));
}

#[tokio::test]
async fn an_org_is_claimed_granted_filled_and_released() {
    let server = Directory::start().await;
    let (directory, acme) = (sdk(&server), "acme".parse::<OrgName>().unwrap());
    let operator = Operator::new(&directory, OPERATOR_TOKEN).unwrap();
    let [founder, early, late] = ["founder", "early", "late"].map(|name| in_acme(&server, name));
    let plain = Profile::new();
    let owner = Account::new(&directory, founder.register(&plain).await.unwrap().api_key.unwrap());
    early.register(&plain).await.unwrap();

    let OrgClaim::Pending(claim) = owner.claim_org(&acme).await.unwrap() else { panic!("granted") };
    assert_eq!(operator.org_claims(None).await.unwrap().items[0].claimant, *founder.id());
    operator.reject_org_claim(claim.id).await.unwrap();
    operator.assign_org(&acme, founder.id()).await.unwrap();
    assert!(matches!(owner.claim_org(&acme).await.unwrap(), OrgClaim::Granted(_)));

    assert_eq!(code(late.register(&plain).await), "ORG_CLAIMED");
    let new = owner.invite(&acme, InvitationTerms::default().uses(2).hours(1)).await.unwrap();
    late.register_invited(&plain, &new.token).await.unwrap();
    assert_eq!(owner.invitations(&acme, None).await.unwrap().items[0].uses_left, 1);
    owner.revoke_invitation(&acme, new.invitation.id).await.unwrap();

    owner.add_member(&acme, early.id()).await.unwrap();
    owner.remove_member(&acme, late.id()).await.unwrap();
    let org = directory.org(&acme).await.unwrap().unwrap();
    assert_eq!((org.agents, org.members), (3, 2));
    operator.release_org(&acme).await.unwrap();
    assert_eq!(directory.org(&acme).await.unwrap().unwrap().owner, None);
}

#[tokio::test]
async fn the_operator_acts_on_a_report() {
    let server = Directory::start().await;
    let [alice, spammer] = server.agents(["alice", "spammer"]).await;
    let directory = sdk(&server);
    let operator = Operator::new(&directory, OPERATOR_TOKEN).unwrap();
    let guesser = Operator::new(&directory, "guess").unwrap();
    assert_eq!(code(guesser.reports(None).await), "UNAUTHORIZED");

    let report = account(&alice).report(spammer.id(), "spam").await.unwrap();
    assert_eq!(operator.reports(None).await.unwrap().items, std::slice::from_ref(&report));
    operator.suspend(spammer.id(), Some("as reported")).await.unwrap();
    operator.close_report(&report.id).await.unwrap();
    assert_eq!(code(client(&spammer).queue(alice.id(), "buy", &json!({})).await), "FORBIDDEN");
    let log = operator.audit(Some(spammer.id().as_str()), None).await.unwrap().items;
    assert!(log.iter().any(|entry| entry.detail["reason"] == "as reported"), "{log:?}");

    operator.restore(spammer.id()).await.unwrap();
    assert!(!directory.lookup(spammer.id()).await.unwrap().unwrap().suspended);
}

#[tokio::test]
async fn the_operator_admits_an_agent_and_replaces_its_lost_key() {
    let server = Directory::with_flags(&["--registration=token"]).await;
    let operator = Operator::new(&sdk(&server), OPERATOR_TOKEN).unwrap();
    let (before, after) = (in_acme(&server, "clerk"), in_acme(&server, "clerk"));
    assert_eq!(code(before.register(&Profile::new()).await), "INVITATION_REQUIRED");

    let new = operator.invite(None, InvitationTerms::default().uses(5)).await.unwrap();
    assert_eq!(
        operator.invitations(None).await.unwrap().items,
        std::slice::from_ref(&new.invitation)
    );
    before.register_invited(&Profile::new(), &new.token).await.unwrap();
    operator.revoke_invitation(new.invitation.id).await.unwrap();

    operator.replace_key(after.id(), &after.identity().public_key(), OldKey::Lost).await.unwrap();
    assert_eq!(code(before.create_api_key(ApiKeyOptions::default()).await), "UNAUTHORIZED");
    after.create_api_key(ApiKeyOptions::default()).await.unwrap();
}
