//! Calls by address, to another directory and to the caller's own.

use beam_client::{Attachment, Handlers, Intent, NewRule, Recipient, SendOptions};
use serde_json::{Value, json};

use super::{
    account, client, code, local,
    sealed::{SECRET, read_aloud, rows_with, sealed},
    text_to_the_end,
};
use crate::support::Company;

fn naming_the_sender() -> Handlers {
    Handlers::new().otherwise(async |intent: Intent| {
        Ok(json!({ "name": intent.sender_name(), "id": intent.sender() }))
    })
}

#[tokio::test]
async fn an_address_is_good_wherever_a_recipient_is_named() {
    let [quay, harbor] = Company::pair(&[]).await;
    let handlers = naming_the_sender().on_talk(async |heard, _| Ok(heard));
    let _serving = client(&harbor.owner).connect(handlers).await.unwrap();
    let (caller, nothing) = (local(&quay.owner).await, json!({}));
    let to: Recipient = " Owner@Harbor.Example\n".parse().unwrap();

    assert_eq!(code(caller.client().send(&to, "who", &nothing).await), "FORBIDDEN");
    account(&harbor.owner).add_rule(&NewRule::allow("*@quay.example")).await.unwrap();
    let named =
        json!({ "name": "owner@quay.example", "id": "owner@via--quay_example.beam.directory" });
    let live = caller.client().send(&to, "who", &nothing).await.unwrap();
    assert!(live.is_signed() && live.payload::<Value>().unwrap() == named);
    let status = caller.send(&to, "who", &nothing).await.unwrap().ended().await.unwrap();
    assert_eq!(status.to_address.unwrap().to_string(), to.to_string());
    assert_eq!(status.reply.unwrap().payload::<Value>().unwrap(), named);
    assert_eq!(caller.thread(&to).say("hello").await.unwrap().text, "hello");
    let record = caller.lookup(&to).await.unwrap().unwrap();
    assert!(record.remote && record.public_key == harbor.owner.identity.public_key());

    let outsider = client(&quay.agent("sam").await).send(&to, "who", &nothing).await;
    assert!(outsider.unwrap_err().to_string().contains("its org must federate"));
    let nowhere: Recipient = "owner@nowhere.example".parse().unwrap();
    assert_eq!(code(caller.send(&nowhere, "who", &nothing).await), "NOT_FOUND");

    // At its own directory the address is signed as an ID, so the sender needs none.
    let neighbour = harbor.agent("sam").await;
    let answer: Value = local(&neighbour).await.call(&to, "who", &nothing).await.unwrap();
    assert_eq!(answer, json!({ "name": neighbour.id(), "id": neighbour.id() }));
}

#[tokio::test]
async fn a_sealed_task_crosses_between_private_orgs_and_neither_directory_holds_any_of_it() {
    let [quay, harbor] = Company::partners(&[]).await;
    for company in [&quay, &harbor] {
        company.owner.patch(&company.org_path(""), json!({ "private": true })).await.ok();
    }
    let worker = sealed(&harbor.owner).await;
    let _serving = worker.connect(Handlers::new().on_task("read", read_aloud)).await.unwrap();
    let (caller, to) =
        (local(&quay.owner).await, Recipient::from(harbor.address_of(&harbor.owner)));
    let (text, payload) = (SECRET.repeat(10_000), json!({ "ask": SECRET }));

    let options = SendOptions::new().file(Attachment::bytes("brief.txt", text.clone()));
    let mut call = caller.send_with(&to, "read", &payload, options).await.unwrap();
    assert!(text_to_the_end(&mut call).await == text);
    let reply = call.result().await.unwrap();
    assert_eq!(reply.payload::<Value>().unwrap()["by"], "owner@quay.example");
    assert!(reply.files()[0].read().await.unwrap().is_empty());

    let pin = worker.keyring().pin(&"owner@quay.example".parse().unwrap()).unwrap().unwrap();
    assert_eq!(pin.identity_key, quay.owner.identity.public_key());
    assert_eq!([rows_with(&quay, SECRET).await, rows_with(&harbor, SECRET).await], [0, 0]);
}

#[tokio::test]
async fn mail_for_a_directory_that_is_down_waits_for_a_first_lookup_unless_it_is_to_be_plain() {
    let [quay, harbor] = Company::partners(&[]).await;
    let (caller, to) = (client(&quay.owner), Recipient::from(harbor.address_of(&harbor.owner)));
    harbor.link.cut();
    assert_eq!(code(caller.queue(&to, "ask", &json!({})).await), "UNAVAILABLE");
    caller.with_sealed_calls(false).queue(&to, "ask", &json!({})).await.unwrap();
}
