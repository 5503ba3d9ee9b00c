//! The bodies of a peer's requests and replies, and the progress events in them.

#![no_main]

use beam_federation::{Answer, Message, Refused, Reply, Request};
use beam_protocol::{Address, AgentName, BeamId, api::ProgressEvent};
use libfuzzer_sys::fuzz_target;
use serde::{Serialize, de::DeserializeOwned};

fuzz_target!(|bytes: &[u8]| {
    if let Ok(request) = serde_json::from_slice::<Request>(bytes) {
        request.messages.iter().for_each(check_message);
    }
    if let Ok(reply) = serde_json::from_slice::<Reply>(bytes) {
        reply.answers.iter().for_each(check_answer);
    }
    if let Ok(refused) = serde_json::from_slice::<Refused>(bytes) {
        is_stable(&refused);
    }
});

fn check_message(message: &Message) {
    match message {
        // Its time-out is a float, whose last digit may change from one reading to the next.
        Message::Intent(intent) => assert!(intent.timeout.is_finite()),
        _ => is_stable(message),
    }
    let addresses = match message {
        Message::Intent(intent) => vec![&intent.from, &intent.to],
        Message::Update(update) => {
            let events = update.events.iter().flat_map(|json| serde_json::from_str(json));
            events.for_each(|event: ProgressEvent| is_stable(&event));
            vec![&update.task.from, &update.task.to]
        }
        Message::Cancel(task) | Message::Remind(task) => vec![&task.from, &task.to],
        Message::Lookup { agent } => vec![agent],
        Message::File(_) | Message::Unknown => Vec::new(),
    };
    addresses.into_iter().for_each(names_only_itself);
}

fn check_answer(answer: &Answer) {
    match answer {
        // The keys are what is kept. The profile can have floats.
        Answer::Agent(agent) => is_stable(&agent.keys),
        _ => is_stable(answer),
    }
}

/// What is stored or passed on must read back as the same, and Postgres takes no NUL.
fn is_stable<T: Serialize + DeserializeOwned>(value: &T) {
    let text = serde_json::to_string(value).expect("what was read can be written");
    let again: T = serde_json::from_str(&text).expect("what was written can be read");
    assert_eq!(serde_json::to_string(&again).ok().as_ref(), Some(&text));
    assert!(!text.contains('\0'));
}

/// No address passes for a local agent's ID, and no two share a stand-in.
fn names_only_itself(address: &Address) {
    let text = address.to_string();
    assert_eq!(text.parse(), Ok(AgentName::Address(address.clone())));
    assert!(text.parse::<BeamId>().is_err());
    let stand_in: BeamId = address.stand_in().as_str().parse().expect("a stand-in is a Beam ID");
    assert_eq!(Address::behind(&stand_in).as_ref(), Some(address));
}
