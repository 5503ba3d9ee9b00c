//! Registering, finding, heartbeats, domains and trust.

use beam_client::{
    Account, AgentStatus, Client, Error, Heartbeat, Liveness, Profile, RankedBy, Search,
    Unverified, Visibility,
};
use serde_json::json;

use super::{account, client, code, local, sdk};
use crate::support::{Agent, Directory, Zone, eventually};

#[tokio::test]
async fn an_agent_registers_at_each_start_and_changes_only_with_proof() {
    let server = Directory::start().await;
    let directory = sdk(&server);
    let clara = Client::new(&directory, Agent::identity("clara"));
    let profile = Profile::new().display_name("Clara").capabilities(["translate"]);

    let api_key = clara.register(&profile).await.unwrap().api_key.unwrap();
    assert!(clara.register(&profile).await.unwrap().api_key.is_none());
    let changed = profile.description("Translates");
    assert_eq!(code(clara.register(&changed).await), "UNAUTHORIZED");
    clara.clone().with_api_key(api_key.clone()).register(&changed).await.unwrap();

    let record = directory.lookup(clara.id()).await.unwrap().unwrap();
    assert_eq!(record.public_key, clara.identity().public_key());
    assert_eq!(record.description.as_deref(), Some("Translates"));

    let account = Account::new(&directory, api_key);
    let hidden = Profile::new().description(None).visibility(Visibility::Unlisted);
    let record = account.update_profile(&hidden).await.unwrap();
    assert_eq!((record.display_name.as_str(), record.description), ("Clara", None));
    assert_eq!(record.visibility, Visibility::Unlisted);

    account.delete().await.unwrap();
    assert!(directory.lookup(clara.id()).await.unwrap().is_none());
}

#[tokio::test]
async fn a_wrong_url_is_an_error_and_not_a_missing_agent() {
    let server = Directory::start().await;
    let bob = server.agent("bob").await;
    let astray = beam_client::Directory::new(&format!("{}/api", server.address)).unwrap();
    assert_eq!(code(astray.lookup(bob.id()).await), "NOT_FOUND");
}

#[tokio::test]
async fn a_search_filters_and_pages() {
    let server = Directory::start().await;
    let directory = sdk(&server);
    let both = json!({ "capabilities": ["read", "write"] });
    let ann = server.agent_with("ann", both.clone()).await;
    let ben = server.agent_with("ben", both).await;
    server.agent_with("cy", json!({ "capabilities": ["read"] })).await;

    let search = Search::new().capability("read").capability("write").sort_by_id().limit(1);
    let first = directory.search(&search).await.unwrap();
    let second = directory.search(&search.after(first.next_cursor)).await.unwrap();
    assert_eq!([&first.items[0].beam_id, &second.items[0].beam_id], [ann.id(), ben.id()]);
    assert_eq!(second.next_cursor, None);

    assert!(directory.search(&Search::new().online(true)).await.unwrap().items.is_empty());
    assert_eq!(directory.browse(1, Some("read"), false).await.unwrap().total, 3);
    assert_eq!(directory.browse(1, None, true).await.unwrap().total, 0);
    assert_eq!(directory.stats().await.unwrap().total_agents, 3);
}

#[tokio::test]
async fn a_need_finds_an_agent_by_its_examples() {
    let server = Directory::start().await;
    let [sky, poet] = server.agents(["sky", "poet"]).await;
    let (example, need) = ("Will it rain in Oslo tomorrow?", "is it raining outside");
    account(&sky).update_profile(&Profile::new().examples([example])).await.unwrap();

    let found = local(&poet).await.find(need).await.unwrap();
    let [agent] = &found[..] else { panic!("{found:?}") };
    assert_eq!(agent.examples, [example]);
    assert!(agent.relevance.unwrap() > 0.0);
    let page = sdk(&server).search(&Search::new().need(need)).await.unwrap();
    assert_eq!(page.ranked_by, Some(RankedBy::Words));
    let page = sdk(&server).search(&Search::new().text("rain")).await.unwrap();
    assert_eq!((page.ranked_by, page.items[0].relevance), (None, None));
}

#[tokio::test]
async fn heartbeats_count_even_when_made_in_the_same_millisecond() {
    let server = Directory::start().await;
    let bob = client(&server.agent("bob").await);
    let liveness = async || bob.directory().lookup(bob.id()).await.unwrap().unwrap().liveness;
    assert_eq!(liveness().await, Liveness::Unknown);

    let beat = Heartbeat::default().health("queue", 3);
    tokio::try_join!(bob.heartbeat(&beat), bob.heartbeat(&beat)).unwrap();
    eventually("it is healthy", async || liveness().await == Liveness::Healthy).await;

    bob.heartbeat(&Heartbeat::new(AgentStatus::ShuttingDown)).await.unwrap();
    eventually("it is stopping", async || liveness().await == Liveness::ShuttingDown).await;
}

#[tokio::test]
async fn a_verified_domain_raises_trust() {
    let server = Directory::start().await;
    let (directory, bob) = (sdk(&server), server.agent("bob").await);

    let claim = account(&bob).claim_domain("Bob.Example").await.unwrap();
    let check = directory.check_domain(bob.id()).await.unwrap();
    assert_eq!((check.verified, check.reason), (false, Some(Unverified::NoRecord)));

    server.dns.set(&claim.txt_name, Zone::txt(&[&claim.txt_value]));
    assert!(directory.check_domain(bob.id()).await.unwrap().verified);
    let trust = directory.trust(bob.id()).await.unwrap();
    assert_eq!((trust.domain.value, trust.trust_score), (1.0, 0.45));
}

#[tokio::test]
async fn a_key_in_the_url_is_used_and_never_shown() {
    let mut server = Directory::start().await;
    let bob = server.agent("bob").await;
    let url = format!(" http://{}/k/{}/\r\n", server.address, bob.api_key());
    let client = Client::new(&beam_client::Directory::new(&url).unwrap(), bob.identity.clone());
    let renamed = Profile::new().display_name("Robert");
    assert_eq!(client.register(&renamed).await.unwrap().agent.display_name, "Robert");

    server.stop().await;
    let error = client.register(&renamed).await.unwrap_err();
    assert!(matches!(error, Error::Unreachable { .. }) && error.is_transient(), "{error:?}");
    assert!(!format!("{error} {error:?} {client:?}").contains(bob.api_key()));
}
