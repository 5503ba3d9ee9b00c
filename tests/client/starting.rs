//! From an ID to a running agent, and the session tokens that it lives on.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use beam_client::{AgentBuilder, ApiKeyOptions, Attachment, LocalAgent, Profile, Scope};
use tempfile::TempDir;

use super::{client, code};
use crate::support::{Caller, Directory};

const ID: &str = "clara@acme.beam.directory";

fn clara(directory: &Caller, file: &Path) -> AgentBuilder {
    LocalAgent::builder(ID).url(directory.url("")).identity(file)
}

#[tokio::test]
async fn an_agent_keeps_its_identity_and_its_profile_follows_the_program() {
    let directory = Directory::start().await;
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("keys/clara.json");
    let start = async |description: &str| {
        let profile = Profile::new().description(description);
        clara(&directory, &file).profile(profile).start().await.unwrap()
    };

    let first = start("Translates letters").await;
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(first.find("letters").await.unwrap()[0].beam_id, *first.id());

    let as_an_editor_saves_it = fs::read_to_string(&file).unwrap().replace('\n', "\r\n");
    fs::write(&file, format!("\u{feff}{as_an_editor_saves_it}")).unwrap();
    let second = start("Translates poems").await;
    let description = async || second.lookup(second.id()).await.unwrap().unwrap().description;
    assert_eq!(description().await.as_deref(), Some("Translates poems"));

    second.client().account(Scope::Full).await.unwrap().delete().await.unwrap();
    let third = start("Is back").await;
    assert_eq!(description().await.as_deref(), Some("Is back"));
    assert_eq!(third.account().api_keys().await.unwrap(), []);
}

#[tokio::test]
async fn each_early_mistake_names_its_cause() {
    let mut directory = Directory::start().await;
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("clara.json");
    let refusal = async |builder: AgentBuilder| builder.start().await.unwrap_err().to_string();

    let wrong_url = refusal(clara(&directory, &file).url(directory.url("/nothing"))).await;
    assert!(wrong_url.contains("is not a directory: set BEAM_URL"), "{wrong_url}");
    assert!(!file.exists());
    assert!(refusal(LocalAgent::builder("clara")).await.contains("agent@org.beam.directory"));

    let bob = directory.agent("bob").await;
    fs::write(&file, serde_json::to_string(&bob.identity).unwrap()).unwrap();
    assert!(refusal(clara(&directory, &file)).await.contains("is the identity of bob@"));
    fs::write(&file, r#""a-bare-secret""#).unwrap();
    let unreadable = refusal(clara(&directory, &file)).await;
    assert!(unreadable.contains("clara.json") && !unreadable.contains("secret"), "{unreadable}");

    fs::remove_file(&file).unwrap();
    directory.agent("clara").await;
    assert_eq!(code(clara(&directory, &file).start().await), "ID_TAKEN");
    directory.stop().await;
    assert!(refusal(clara(&directory, &file)).await.contains("cannot reach the directory"));
}

#[tokio::test]
async fn an_account_replaces_a_session_token_that_has_ended() {
    let directory = Directory::start().await;
    let bob = client(&directory.agent("bob").await);
    let account = bob.account(Scope::Run).await.unwrap();
    let end_all_tokens = async || {
        bob.create_api_key(ApiKeyOptions::default().revoke_others(true)).await.unwrap();
    };

    end_all_tokens().await;
    directory
        .with_key(account.api_key().expose())
        .get(&format!("/acl/{}", bob.id()))
        .await
        .expect(401);
    assert_eq!(account.rules().await.unwrap(), []);
    end_all_tokens().await;
    assert_eq!(account.upload(&Attachment::bytes("a", "hello")).await.unwrap().size, 5);
    assert_eq!(code(account.delete().await), "FORBIDDEN");
}
