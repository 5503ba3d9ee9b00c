//! Sealed calls through a directory that does as it should.

use std::{fs, os::unix::fs::PermissionsExt, time::Duration};

use beam_client::{
    Attachment, Client, Failure, Handlers, Identity, Intent, Keyring, LocalAgent, OldKey, Operator,
    OtherProofs, Scope, SendOptions, Task,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{account, answering_as, client, code, local, sdk, text_to_the_end};
use crate::support::{Agent, Directory, OPERATOR_TOKEN};

pub const SECRET: &str = "the-secret-word";

/// `agent` with an encryption key of its own, refusing what is plain.
pub async fn sealed(agent: &Agent) -> Client {
    client(agent).into_sealed().await.unwrap()
}

/// `agent` as a new process would be it, knowing only what is in `keyring`.
fn restarted(agent: &Agent, keyring: &Keyring) -> Client {
    client(agent).with_keyring(keyring.clone())
}

/// In how many rows of all tables `text` is, as text or as bytes.
pub async fn rows_with(directory: &Directory, text: &str) -> i64 {
    let query = "SELECT sum((xpath('//count/text()', query_to_xml(format(
            'SELECT count(*) FROM %I whole WHERE whole::text ~ %L', tablename, $1::text
        ), false, true, '')))[1]::text::bigint)::bigint
        FROM pg_tables WHERE schemaname = current_schema()";
    let pattern = format!("{text}|{}", hex::encode(text));
    let mut connection = directory.database.connect().await;
    sqlx::query_scalar(query).bind(pattern).fetch_one(&mut connection).await.unwrap()
}

/// Answers with the text of the task's file, and with a file of its own.
pub async fn read_aloud(task: Task) -> Result<Value, Failure> {
    let file = &task.files()[0];
    assert!(task.intent().is_sealed() && file.is_sealed());
    task.note(SECRET);
    task.write(String::from_utf8(file.read().await?).unwrap());
    task.attach(Attachment::bytes(format!("{SECRET}.csv"), "")).await?;
    Ok(json!({ "asked": task.payload::<Value>()?["ask"], "by": task.sender_name() }))
}

#[tokio::test]
async fn the_directory_holds_nothing_of_a_task_with_progress_files_and_a_long_answer() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let handlers = Handlers::new().on_task("read", read_aloud);
    let _serving = sealed(&bob).await.connect(handlers).await.unwrap();
    // It would fit in a plain result, and each control character takes six bytes in a report.
    let text = SECRET.repeat(2_000) + &"\u{1}".repeat(33_000);

    let options = SendOptions::new().file(Attachment::bytes("brief.txt", text.repeat(3)));
    let (caller, payload) = (local(&alice).await, json!({ "ask": SECRET }));
    let mut call = caller.send_with(bob.id(), "read", &payload, options).await.unwrap();
    assert!(text_to_the_end(&mut call).await == text.repeat(3));
    let reply = call.result().await.unwrap();
    assert!(
        reply.is_sealed() && reply.is_signed() && reply.text().await.unwrap() == text.repeat(3)
    );
    assert_eq!(reply.payload::<Value>().unwrap()["asked"], SECRET);
    let empty = &reply.files()[0];
    assert_eq!((empty.media_type(), empty.read().await.unwrap()), ("text/csv", Vec::new()));

    assert_eq!(rows_with(&directory, SECRET).await, 0);
    assert!(rows_with(&directory, "octet-stream").await >= 3);
    let passed_on = caller.send(alice.id(), "keep", &json!({ "files": [empty] })).await;
    assert_eq!(code(passed_on), "SEALING_REQUIRED");
}

#[tokio::test]
async fn every_way_to_send_seals_and_a_failure_shows_only_its_code() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let refuse = async |_: Intent| Err::<(), _>(Failure::new("SOLD_OUT", SECRET));
    let long = async |_: Task| Ok("x".repeat(220_000));
    let handlers = Handlers::new().on("order", refuse).on_task("long", long);
    let handlers = handlers.on_talk(async |heard, _| Ok(heard));
    let _serving = sealed(&bob).await.connect(handlers).await.unwrap();

    let (caller, nothing) = (client(&alice), json!({}));
    let socket = caller.connect(Handlers::new()).await.unwrap();
    for reply in [
        caller.send(bob.id(), "order", &nothing).await,
        socket.send(bob.id(), "order", &nothing).await,
    ] {
        let reply = reply.unwrap();
        assert_eq!(reply.failure(), Some(&Failure::new("SOLD_OUT", SECRET)));
        assert_eq!(
            [&json!(reply)["error"], &json!(reply)["sealed"]],
            [&json!(SECRET), &json!(true)]
        );
    }
    assert_eq!(caller.thread(bob.id()).say(SECRET).await.unwrap().text, SECRET);
    assert_eq!(local(&alice).await.thread(bob.id()).say(SECRET).await.unwrap().text, SECRET);
    let long = caller.send(bob.id(), "long", &nothing).await.unwrap();
    assert_eq!((long.files().len(), long.text().await.unwrap().len()), (1, 220_000));

    assert_eq!(rows_with(&directory, SECRET).await, 0);
    assert!(rows_with(&directory, "SOLD_OUT").await > 0);
    let too_large = caller.send(bob.id(), "order", &json!({ "x": "x".repeat(220_000) })).await;
    assert!(too_large.unwrap_err().to_string().contains("send a file"));
}

#[tokio::test]
async fn plain_and_sealed_do_not_meet() {
    let directory = Directory::start().await;
    let [alice, bob, carol] = directory.agents(["alice", "bob", "carol"]).await;
    let _sealed = sealed(&bob).await.connect(answering_as("bob")).await.unwrap();
    let _plain = client(&carol).connect(answering_as("carol")).await.unwrap();
    let (caller, nothing) = (local(&alice).await, json!({}));
    let call = async |to: &Agent, sealed: Option<bool>| {
        caller.call_with::<Value>(to.id(), "ask", &nothing, SendOptions::new().sealed(sealed)).await
    };

    assert_eq!(code(call(&carol, Some(true)).await), "SEALING_REQUIRED");
    assert_eq!(call(&carol, None).await.unwrap()["by"], "carol");
    assert_eq!(code(call(&bob, Some(false)).await), "SEALING_REQUIRED");
    assert_eq!(call(&bob, None).await.unwrap()["by"], "bob");
    // From now on the pin has a key, which a call cannot opt out of.
    assert_eq!(call(&bob, Some(false)).await.unwrap()["by"], "bob");

    let made_up = json!({ "$sealed": { "key": "", "data": "" } });
    for recipient in [&bob, &carol] {
        let result = alice.send(alice.intent(recipient, &made_up)).await.ok();
        assert_eq!(result["errorCode"], "SEALING_FAILED");
    }
}

#[tokio::test]
async fn mail_is_answered_and_followed_by_new_processes_and_outlasts_a_new_key() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let folder = TempDir::new().unwrap();
    let [hers, his] = ["alice", "bob"].map(|name| Keyring::in_folder(folder.path().join(name)));
    restarted(&bob, &his).publish_encryption_key().await.unwrap();
    let (caller, draft) =
        (restarted(&alice, &hers), Client::draft(bob.id(), "ask", &json!({ "n": 1 })).unwrap());
    for _retry in 0..2 {
        caller.queue_draft(&draft).await.unwrap();
    }
    let plain = alice.mail(&bob, json!({})).await;
    restarted(&bob, &his).rotate_encryption_key().await.unwrap();

    let unread = restarted(&bob, &his).try_sign_result(&draft.nonce, Ok(json!({})));
    assert_eq!(code(unread), "SEALING_FAILED");
    let reader =
        restarted(&bob, &his).into_sealed().await.unwrap().account(Scope::Run).await.unwrap();
    let [intent] = reader.inbox(Duration::ZERO, 10).await.unwrap().try_into().unwrap();
    assert_eq!(intent.payload_json(), r#"{"n":1}"#);
    assert_eq!(alice.get(&plain.path("")).await.ok()["result"]["errorCode"], "SEALING_REQUIRED");
    let result = restarted(&bob, &his).sign_result(&draft.nonce, Ok(json!({ "is": SECRET })));
    account(&bob).answer(&result).await.unwrap();

    let reply = account(&alice).with_keyring(hers).follow(&draft.nonce).result().await.unwrap();
    assert_eq!(reply.payload::<Value>().unwrap()["is"], SECRET);
    let without_key = account(&alice).follow(&draft.nonce).result().await.unwrap_err();
    assert!(without_key.to_string().contains("not in this process"), "{without_key}");
    assert_eq!(rows_with(&directory, SECRET).await, 0);
}

#[tokio::test]
async fn only_an_agent_that_meets_a_key_has_a_folder_and_that_is_private() {
    let directory = Directory::start().await;
    let folder = TempDir::new().unwrap();
    let start = async |name: &str, sealed| {
        let builder = LocalAgent::builder(&format!("{name}@beam.directory")).url(directory.url(""));
        builder.identity(folder.path().join(name)).sealed(sealed).start().await.unwrap()
    };
    let (plain, _sealed) = (start("plain", false).await, start("sealed", true).await);
    plain.call::<Value>(&"echo@beam.directory".parse().unwrap(), "x", &json!({})).await.unwrap();

    assert!(!folder.path().join("plain.sealing").exists());
    let mode = |path| fs::metadata(folder.path().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("sealed.sealing"), mode("sealed.sealing/keys.json")], [0o700, 0o600]);
}

#[tokio::test]
async fn a_signed_rotation_is_followed_and_a_replaced_key_must_be_accepted_at_both_ends() {
    let directory = Directory::start().await;
    let [mut alice, mut bob] = directory.agents(["alice", "bob"]).await;
    let (hers, his) = (Keyring::default(), Keyring::default());
    let call = async |alice: &Agent, bob: &Agent| {
        let worker = restarted(bob, &his).into_sealed().await.unwrap();
        let serving = worker.connect(answering_as("bob")).await.unwrap();
        let reply = restarted(alice, &hers).send(bob.id(), "ask", &json!({})).await;
        serving.close().await;
        reply?.payload::<Value>()
    };
    call(&alice, &bob).await.unwrap();

    for _twice in 0..2 {
        for agent in [&mut alice, &mut bob] {
            let next = Identity::generate(agent.id().clone());
            client(agent).rotate_key(&next.public_key(), OtherProofs::Keep).await.unwrap();
            agent.identity = next;
        }
    }
    call(&alice, &bob).await.unwrap();

    let operator = Operator::new(&sdk(&directory), OPERATOR_TOKEN).unwrap();
    for agent in [&mut alice, &mut bob] {
        agent.identity = Identity::generate(agent.id().clone());
        operator.replace_key(agent.id(), &agent.identity.public_key(), OldKey::Lost).await.unwrap();
    }
    for (doubter, keyring, other) in [(&alice, &hers, &bob), (&bob, &his, &alice)] {
        let error = call(&alice, &bob).await.unwrap_err();
        assert_eq!(error.code(), Some("KEY_CHANGED"));
        assert!(error.to_string().contains(&format!("seal accept {}", other.id())), "{error}");
        restarted(doubter, keyring).accept_keys(other.id()).await.unwrap();
    }
    call(&alice, &bob).await.unwrap();
}
