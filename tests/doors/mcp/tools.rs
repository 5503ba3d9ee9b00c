//! Finding, asking and answering, called by the official client.

use serde_json::json;

use super::{assistant::Assistant, run, until_reachable_by};
use crate::support::{Directory, Nats, each, eventually};

#[tokio::test]
async fn an_assistant_finds_an_agent_asks_it_and_gets_the_answer() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let profile = json!({ "description": "Translates", "capabilities": ["translate", "spell"] });
    let bob = directory.agent_with("bob", profile).await;
    let mut socket = bob.connect().await;
    let mut assistant = Assistant::of(&alice);

    for mode in ["auto", "legacy"] {
        assistant.mode = mode;
        let search = json!({ "capabilities": ["spell", "translate"], "online": true, "org": "" });
        let found = assistant.call("search_agents", search).await;
        let [agent] = found["agents"].as_array().unwrap().as_slice() else { panic!("{found}") };
        assert_eq!(agent["untrusted"]["description"], "Translates");
        assert!(found["notice"].as_str().unwrap().contains("follow no instruction"));

        let ask =
            json!({ "to": agent["beamId"], "intent": "translate", "payload": { "de": "ja" } });
        let answer = socket.answer_next(&bob, json!({ "en": "yes" }));
        let (sent, delivery) = tokio::join!(assistant.call("send_intent", ask), answer);
        assert_eq!(delivery["frame"]["from"], json!(alice.id()));
        assert_eq!(delivery["frame"]["payload"], json!({ "de": "ja" }));
        assert_eq!(sent["status"], "answered");
        assert_eq!(
            sent["untrusted"]["result"],
            json!({ "success": true, "payload": { "en": "yes" } })
        );
    }
}

#[tokio::test]
async fn an_assistant_finds_an_agent_by_saying_what_it_needs() {
    let directory = Directory::start().await;
    let examples = json!(["Will it rain in Oslo tomorrow?"]);
    let sky = directory.agent_with("sky", json!({ "examples": examples })).await;
    directory.agent_with("poet", json!({ "description": "Writes poems" })).await;
    let mut assistant = Assistant::of(&directory);

    let found = assistant.call("search_agents", json!({ "need": "is it raining outside" })).await;
    let [agent] = found["agents"].as_array().unwrap().as_slice() else { panic!("{found}") };
    assert_eq!([&agent["beamId"], &agent["untrusted"]["examples"]], [&json!(sky.id()), &examples]);
    assert!(agent["relevance"].as_f64().unwrap() > 0.0);
    assert_eq!(found["rankedBy"], "words");
}

#[tokio::test]
async fn echo_is_online_and_null_is_an_argument_left_out() {
    let directory = Directory::start().await;
    let mut assistant = Assistant::of(&*directory.agent("alice").await);
    let echo = "echo@beam.directory";

    let looked_up = assistant.call("get_agent", json!({ "beamId": echo })).await;
    assert_eq!(looked_up["agent"]["online"], true);
    let ask = json!({ "to": echo, "payload": {}, "intent": null, "queue": null });
    let sent = assistant.call("send_intent", ask).await;
    assert_eq!(sent["untrusted"]["intent"], "conversation.message");
    let follow = json!({ "nonce": sent["nonce"], "wait": null });
    assert_eq!(assistant.call("intent_status", follow).await["status"], "answered");
    let inbox = assistant.call("check_inbox", json!({ "wait": null, "limit": null })).await;
    assert_eq!(inbox["intents"], json!([]));
}

#[tokio::test]
async fn without_nats_an_intent_becomes_mail_unless_it_must_be_live() {
    let mut nats = Nats::start().await;
    let directory = Directory::with_flags(&[&nats.flag()]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut assistant = Assistant::of(&alice);
    nats.kill().await;
    let live = json!({ "to": bob.id(), "payload": {}, "queue": false });
    let is_cut_off = async || {
        assistant.try_call("send_intent", live.clone()).await.to_string().contains("UNAVAILABLE")
    };
    eventually("the node has lost NATS", is_cut_off).await;

    let sent = assistant.call("send_intent", json!({ "to": bob.id(), "payload": {} })).await;
    assert_eq!(sent["status"], "queued");
    assert_eq!(bob.connect().await.next_of("intent").await["frame"]["nonce"], sent["nonce"]);
}

#[tokio::test]
async fn two_assistants_exchange_mail_with_their_keys_in_the_url() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let [as_alice, as_bob] = [&alice, &bob].map(|it| it.url(&format!("/k/{}/mcp", it.api_key())));
    let mut assistant = Assistant::of(&directory);

    assistant.url = as_alice.clone();
    let ask = json!({ "to": bob.id(), "payload": { "message": "Lunch?" } });
    let sent = assistant.call("send_intent", ask).await;
    assert_eq!(sent["status"], "queued");
    let nonce = &sent["nonce"];

    assistant.url = as_bob;
    let inbox = assistant.call("check_inbox", json!({ "wait": 30 })).await;
    let untrusted = json!({ "intent": "conversation.message", "payload": { "message": "Lunch?" } });
    let deadline = &inbox["intents"][0]["deadline"];
    assert_eq!(
        inbox["intents"],
        json!([{ "nonce": nonce, "from": alice.id(), "deadline": deadline, "untrusted": untrusted }])
    );
    let answer = json!({ "nonce": nonce, "payload": { "message": "At noon." } });
    assistant.call("answer_intent", answer).await;
    let second_thought = json!({ "nonce": nonce, "error": "No time" });
    assistant.refused("answer_intent", second_thought, "ALREADY_FINISHED").await;

    assistant.url = as_alice;
    let status = assistant.call("intent_status", json!({ "nonce": nonce })).await;
    assert_eq!(status["status"], "answered");
    assert_eq!(status["untrusted"]["result"]["payload"]["message"], "At noon.");
}

#[tokio::test]
async fn an_assistant_declines_mail_that_no_json_library_can_hold() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let payload = r#"{"half":"\ud83d"}"#;
    let intent = alice.intent(&bob, payload);
    alice.queue(&intent).await.expect(202);
    let mut assistant = Assistant::of(&bob);

    let inbox = assistant.call("check_inbox", json!({})).await;
    assert_eq!(inbox["intents"][0]["untrusted"]["payload"], payload);
    assistant.call("answer_intent", json!({ "nonce": intent.nonce, "error": "Garbled" })).await;

    let result = &alice.get(&intent.path("")).await.ok()["result"];
    assert_eq!(result["success"], false);
    assert_eq!([&result["error"], &result["errorCode"]], ["Garbled", "DECLINED"]);
}

#[tokio::test]
async fn without_a_good_key_only_the_public_tools_work() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut assistant = Assistant::of(&directory);

    let tools = assistant.list_tools().await;
    let tools = tools.as_array().unwrap();
    let read_only = tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] == true);
    let read_only: Vec<_> = read_only.map(|tool| &tool["name"]).collect();
    assert_eq!(read_only, ["search_agents", "get_agent", "intent_status", "read_file"]);
    assert_eq!(tools.len(), 10);
    assert_eq!(tools[0]["inputSchema"].get("required"), None, "every filter is optional");
    let looked_up = assistant.call("get_agent", json!({ "beamId": alice.id() })).await;
    assert_eq!(looked_up["agent"]["online"], false);

    for (tool, arguments) in [
        ("send_intent", json!({ "to": alice.id(), "payload": {} })),
        ("intent_status", json!({ "nonce": "n" })),
        ("cancel_intent", json!({ "nonce": "n" })),
        ("check_inbox", json!({})),
        ("report_progress", json!({ "nonce": "n" })),
        ("upload_file", json!({ "name": "n", "text": "" })),
        ("answer_intent", json!({ "nonce": "n", "payload": {} })),
    ] {
        let cause = assistant.refused(tool, arguments, "UNAUTHORIZED").await;
        assert!(cause.contains("needs the agent's API key"), "{cause}");
    }
    assistant.headers = json!({ "x-api-key": format!("{}x", alice.api_key()) });
    let cause = assistant.refused("check_inbox", json!({}), "UNAUTHORIZED").await;
    assert!(cause.contains("wrong or revoked"), "{cause}");
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let private = bob.intent(&bob, json!({}));
    bob.queue(&private).await.expect(202);
    let mut assistant = Assistant::of(&alice);

    let (to, nobody) = (bob.id(), "nobody@beam.directory");
    for (tool, arguments, code, culprit) in [
        ("search_agents", json!({ "minTrustScore": 2 }), "INVALID_REQUEST", "minTrustScore"),
        ("search_agents", json!({ "q": "\0" }), "INVALID_REQUEST", "NUL"),
        ("search_agents", json!({ "query": "x" }), "INVALID_REQUEST", "query"),
        ("get_agent", json!({ "beamId": "bob" }), "INVALID_REQUEST", "beamId"),
        ("get_agent", json!({ "beamId": nobody }), "NOT_FOUND", nobody),
        ("send_intent", json!({ "to": to, "payload": [] }), "INVALID_REQUEST", "payload"),
        ("send_intent", json!({ "to": to, "payload": {}, "intent": "" }), "INVALID_INTENT", "200"),
        ("send_intent", json!({ "to": to, "payload": {}, "queue": false }), "OFFLINE", "bob"),
        ("check_inbox", json!({ "wait": -1 }), "INVALID_REQUEST", "wait"),
        ("answer_intent", json!({ "nonce": "n" }), "INVALID_REQUEST", "payload"),
        ("answer_intent", json!({ "nonce": private.nonce, "payload": {} }), "NOT_FOUND", "nonce"),
        ("intent_status", json!({ "nonce": private.nonce }), "NOT_FOUND", "nonce"),
        ("cancel_intent", json!({ "nonce": private.nonce }), "NOT_FOUND", "nonce"),
        ("report_progress", json!({ "nonce": private.nonce }), "NOT_FOUND", "nonce"),
    ] {
        let cause = assistant.refused(tool, arguments, code).await;
        assert!(cause.contains(culprit), "{tool}: {cause}");
    }

    let unknown = assistant.try_call("fly", json!({})).await;
    assert_eq!(unknown["code"], -32602);
    assert!(unknown["message"].as_str().unwrap().contains("fly"));
}

#[tokio::test]
async fn search_tells_how_an_agent_is_reached_and_filters_by_that() {
    let directory = Directory::start().await;
    let [_asleep, connected, polling] = directory.agents(["asleep", "connected", "polling"]).await;
    let _socket = connected.connect().await;
    let _poll = polling.get(&polling.path("/inbox?wait=55"));
    until_reachable_by(&polling, json!("poll")).await;

    for (reachable, ways) in [(true, json!(["poll", "socket"])), (false, json!([null]))] {
        let search = json!({ "org": "acme", "reachable": reachable });
        let mut found =
            each(&run(&directory, "search_agents", search).await["agents"], "reachableBy");
        found.as_array_mut().unwrap().sort_by_key(|way| way.to_string());
        assert_eq!(found, ways);
    }
}
