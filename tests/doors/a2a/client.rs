//! What the official libraries can do with an agent that knows nothing of A2A.

use serde_json::{Value, json};

use super::{
    library::{Library, assert_raised, with_each_library},
    say,
};
use crate::support::{Directory, MINUTE};

with_each_library!(a_card_leads_to_an_agent_that_holds_only_a_socket);
async fn a_card_leads_to_an_agent_that_holds_only_a_socket(library: Library) {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let profile = json!({ "displayName": "Bob", "capabilities": ["translate"] });
    let bob = directory.agent_with("bob", profile).await;
    directory.verify_domain(&bob, "acme.com").await;
    let mut socket = bob.connect().await;
    let mut client = library.client(&alice, &bob);

    let card = client.call("card", json!({})).await;
    assert_eq!([&card["name"], &card["skills"][0]["id"]], ["Bob", "translate"]);
    assert_eq!(card["provider"]["organization"], "acme.com");

    let parts = json!([{ "text": "Hallo" }, { "data": { "to": "en" } }, { "text": "Welt" }]);
    let (reply, delivery) = tokio::join!(
        client.call("SendMessage", say("", json!({ "parts": parts }))),
        socket.answer_next(&bob, json!({ "message": "Hello", "structured": { "sure": true } })),
    );
    let (message, frame) = (&reply["message"], &delivery["frame"]);
    assert_eq!(message["parts"], json!([{ "text": "Hello" }, { "data": { "sure": true } }]));
    assert_eq!(message["role"], "ROLE_AGENT");
    assert_eq!([&frame["intent"], &frame["from"]], ["conversation.message", alice.id().as_str()]);
    let thread = &message["contextId"];
    assert_eq!(
        frame["payload"],
        json!({ "message": "Hallo\nWelt", "context": { "to": "en" }, "threadId": thread })
    );

    let (reply, delivery) = tokio::join!(
        client.call("SendMessage", say("Again", json!({ "contextId": thread }))),
        socket.answer_next(&bob, json!({ "done": true })),
    );
    assert_eq!(delivery["frame"]["payload"]["threadId"], *thread);
    assert_eq!(reply["message"]["parts"], json!([{ "data": { "done": true } }]));

    client.key.push('x');
    for method in ["SendMessage", "SendStreamingMessage"] {
        let refused = client.call(method, say("Hi", json!({}))).await;
        assert_raised(&refused, "Error", "this key is wrong or revoked");
    }
}

#[tokio::test]
async fn a_message_to_an_offline_agent_is_a_task_to_follow() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut client = Library::Python.client(&alice, &bob);

    let sent = client.call("SendMessage", say("Lunch?", json!({ "contextId": "a:day" }))).await;
    assert_eq!(sent["task"]["status"]["state"], "TASK_STATE_SUBMITTED", "{sent}");
    let named = json!({ "id": sent["task"]["id"] });

    let mut socket = bob.connect().await;
    let delivery = socket.next_of("intent").await;
    assert_eq!(
        client.call("GetTask", named.clone()).await["status"]["state"],
        "TASK_STATE_WORKING"
    );

    let nonce = delivery["frame"]["nonce"].as_str().unwrap();
    socket.send_result(bob.result(nonce, json!({ "message": "At noon." }))).await;
    alice.get(&format!("/intents/{nonce}?wait=55")).await.ok();
    let task = client.call("GetTask", named.clone()).await;
    assert_eq!([&task["status"]["state"], &task["contextId"]], ["TASK_STATE_COMPLETED", "a:day"]);
    assert_eq!(task["artifacts"][0]["parts"], json!([{ "text": "At noon." }]));

    assert_eq!(client.call("CancelTask", named.clone()).await["raised"], "TaskNotCancelableError");
    let more = client.call("SendMessage", say("And?", json!({ "taskId": task["id"] }))).await;
    assert_eq!(more["raised"], "UnsupportedOperationError");
    client.key = bob.api_key().to_owned();
    assert_eq!(client.call("GetTask", named).await["raised"], "TaskNotFoundError");
}

#[tokio::test]
async fn tasks_are_listed_by_their_last_change() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    alice.queue(alice.intent(&bob, json!({ "no": "task" }))).await.expect(202);
    let mut client = Library::Python.client(&alice, &bob);
    let mut ids = Vec::new();
    for context in ["one", "two", "two"] {
        let sent = client.call("SendMessage", say("Hi", json!({ "contextId": context }))).await;
        ids.push(sent["task"]["id"].as_str().unwrap().to_owned());
        directory.clock.advance(MINUTE);
    }
    let result = bob.result(&ids[0], json!({ "message": "Hello" }));
    bob.post(&format!("/intents/{}/result", ids[0]), result).await.ok();
    let listed = |page: &Value| -> Vec<String> {
        let tasks = page["tasks"].as_array().into_iter().flatten();
        tasks.map(|task| task["id"].as_str().unwrap().to_owned()).collect()
    };

    let first = client.call("ListTasks", json!({ "pageSize": 2 })).await;
    assert_eq!(listed(&first), [&*ids[0], &*ids[2]], "{first}");
    assert_eq!((&first["totalSize"], first["tasks"][0].get("artifacts")), (&json!(3), None));
    let last = client.call("ListTasks", json!({ "pageToken": first["nextPageToken"] })).await;
    assert_eq!((listed(&last), last.get("nextPageToken")), (vec![ids[1].clone()], None));

    let in_context = client.call("ListTasks", json!({ "contextId": "two" })).await;
    assert_eq!(listed(&in_context), [&*ids[2], &*ids[1]]);
    let since = json!({ "statusTimestampAfter": first["tasks"][1]["status"]["timestamp"] });
    assert_eq!(listed(&client.call("ListTasks", since).await), listed(&first));
    let filter = json!({ "status": "TASK_STATE_COMPLETED", "includeArtifacts": true });
    let completed = client.call("ListTasks", filter).await;
    assert_eq!(listed(&completed), [&*ids[0]]);
    assert_eq!(completed["tasks"][0]["artifacts"][0]["parts"][0]["text"], "Hello");

    client.key = bob.api_key().to_owned();
    assert_eq!(client.call("ListTasks", json!({})).await, json!({ "pageSize": 50 }));
}
