//! The official MCP libraries call an agent at another directory, through their own.

use serde_json::json;

use super::{ALICE, Authority, BOB, Writer, start};
use crate::{
    cli::terminal::assert_has,
    doors::{
        a2a::{answer, report},
        mcp::assistant::{Assistant, PYTHON, TYPESCRIPT},
    },
};

#[tokio::test]
async fn progress_files_and_a_cancel_all_cross() {
    let authority = Authority::new().await;
    let ([_quay, harbor], [alice, bob]) = start(&authority).await;
    let mut socket = bob.connect().await;

    for library in [PYTHON, TYPESCRIPT] {
        let mut assistant = Assistant::on(library, &alice);
        let upload = assistant.call("upload_file", json!({ "name": "a", "text": "Grüße" })).await;
        let ask = json!({ "to": BOB, "payload": { "files": [upload["file"]] } });
        let begin = async {
            let delivery = socket.next_of("intent").await;
            let nonce = delivery["frame"]["nonce"].as_str().unwrap().to_owned();
            report(&bob, &nonce, "run", 1, json!({ "note": "reading" })).await;
            (nonce, delivery)
        };
        let (first, (nonce, delivery)) =
            tokio::join!(assistant.call_with_progress("send_intent", ask), begin);
        assert_eq!(first["message"], "reading", "{first}");
        assert_eq!(delivery["remote"]["address"], ALICE);
        let url = delivery["frame"]["payload"]["files"][0]["url"].as_str().unwrap();
        assert_eq!(harbor.get(&url[url.find("/files/").unwrap()..]).await.text, "Grüße");

        report(&bob, &nonce, "run", 2, json!({ "text": "It says" })).await;
        assert_eq!(assistant.go_on().await["message"], "It says");
        let file = bob.post("/files?name=b", "Greetings").await.expect(201);
        answer(&bob, &nonce, json!({ "files": [file] })).await;
        let result = &assistant.go_on().await["structuredContent"]["untrusted"]["result"];
        let url = &result["payload"]["files"][0]["url"];
        let page = assistant.call("read_file", json!({ "url": url })).await;
        assert_eq!(page["untrusted"]["text"], "Greetings");

        for queue in [false, true] {
            let ask = json!({ "to": BOB, "payload": {}, "queue": queue, "wait": 0 });
            let nonce = assistant.call("send_intent", ask).await["nonce"].take();
            socket.next_of("intent").await;
            let canceled = assistant.call("cancel_intent", json!({ "nonce": nonce })).await;
            assert_eq!([&canceled["status"], &canceled["errorCode"]], ["failed", "CANCELED"]);
            assert_eq!(socket.next_of("cancel").await["nonce"], nonce);
        }
    }
}

#[tokio::test]
async fn a_sealed_agent_is_shown_as_such_and_refuses() {
    let authority = Authority::new().await;
    let (_sites, [alice, bob]) = start(&authority).await;
    let mut assistant = Assistant::on(TYPESCRIPT, &alice);
    let writer = Writer::start(&bob, true).await;

    let found = assistant.call("get_agent", json!({ "beamId": BOB })).await;
    assert_eq!(
        [&found["agent"]["address"], &found["agent"]["sealed"]],
        [&json!(BOB), &json!(true)]
    );

    let sent = assistant.call("send_intent", json!({ "to": BOB, "payload": {}, "wait": 50 })).await;
    let result = &sent["untrusted"]["result"];
    assert_eq!(result["errorCode"], "SEALING_REQUIRED", "{sent}");
    assert_has(result["error"].as_str().unwrap(), "takes only sealed intents");
    assert_eq!(writer.runs(), 0);
}
