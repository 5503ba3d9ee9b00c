//! The state machine, and records that a notary might get wrong or forge.

use beam_protocol::beacon::{
    Draft, Reason, Rejection, VerifiedEnvelope,
    accord::{Accord, AccordRecord, AccordStep, Action, ActionKind, Event, Severity, State, Terms},
};
use serde_json::{Value, json};

use crate::{envelopes::signed_by_hand, id, key, reason, verified};

const PROPOSER: u8 = 1;
const INVITED: u8 = 2;
const STRANGER: u8 = 3;
const NOTARY: u8 = 4;

type Move = (u8, ActionKind);

const STORY: [Move; 5] = [
    (PROPOSER, ActionKind::Propose),
    (INVITED, ActionKind::Accept),
    (PROPOSER, ActionKind::Pushback),
    (INVITED, ActionKind::Acknowledge),
    (PROPOSER, ActionKind::Dissolve),
];

fn step((by, kind): Move) -> AccordStep {
    let terms = Terms { boundaries: vec!["No guesses".into()], obligations: vec![] };
    let action = match kind {
        ActionKind::Propose => {
            Action::Propose { name: "Review".into(), terms, pushback_clause: "Any time".into() }
        }
        ActionKind::Accept => Action::Accept { terms },
        ActionKind::Pushback => Action::Pushback {
            challenge: "Why?".into(),
            severity: Severity::Breach,
            evidence: None,
        },
        ActionKind::Acknowledge => Action::Acknowledge { response: "So".into(), accepted: false },
        ActionKind::Dissolve => Action::Dissolve { reason: "Done".into() },
    };
    let peer = id(if by == PROPOSER { INVITED } else { PROPOSER });
    AccordStep { accord_id: "acc_0123456789ab".parse().unwrap(), peer, action, answers: None }
}

fn envelopes(moves: &[Move]) -> Vec<VerifiedEnvelope> {
    moves.iter().map(|&(by, kind)| verified(by, step((by, kind)))).collect()
}

/// What an honest notary makes of these envelopes.
fn notarised(envelopes: &[VerifiedEnvelope]) -> (Accord, AccordRecord) {
    let mut events = vec![Event::new(&envelopes[0], 0, "").unwrap()];
    let mut accord = Accord::propose(events[0].by, &events[0].step().unwrap()).unwrap();
    events[0].hash.clone_from(&accord.history_hash);
    for (envelope, time) in envelopes[1..].iter().zip(1..) {
        let step = Event::new(envelope, time, "").unwrap().step().unwrap();
        accord.apply(envelope.sender(), &step, time).unwrap();
        events.push(Event::new(envelope, time, &accord.history_hash).unwrap());
    }
    let record = AccordRecord::notarise(&accord, events, &key(NOTARY)).unwrap();
    (accord, record)
}

fn check(record: &Value) -> Result<(), Rejection> {
    serde_json::from_str::<AccordRecord>(&record.to_string()).unwrap().check()
}

#[test]
fn every_step_by_everyone_in_every_state() {
    for length in 1..=STORY.len() {
        let (before, _) = notarised(&envelopes(&STORY[..length]));
        for by in [PROPOSER, INVITED, STRANGER] {
            for (_, kind) in STORY {
                let expected = match (before.state, by, kind) {
                    (_, _, ActionKind::Propose) => Err(Reason::AccordExists),
                    (_, STRANGER, _) => Err(Reason::NotAParty),
                    (State::Dissolved, ..) => Err(Reason::IllegalStep),
                    (_, _, ActionKind::Dissolve) => Ok(State::Dissolved),
                    (State::Proposed, INVITED, ActionKind::Accept)
                    | (State::Challenged, INVITED, ActionKind::Acknowledge) => Ok(State::Active),
                    (State::Active, _, ActionKind::Pushback) => Ok(State::Challenged),
                    _ => Err(Reason::IllegalStep),
                };
                let mut after = before.clone();
                let outcome = after.apply(id(by), &step((by, kind)), 9);
                let outcome = outcome.map(|()| after.state).map_err(|why| why.reason);
                assert_eq!(outcome, expected, "{kind} by {by} while {}", before.state);
                assert_eq!(after == before, expected.is_err());
            }
        }
    }
}

#[test]
fn a_step_counts_only_for_the_accord_and_the_peer_that_it_names() {
    assert_eq!(reason(Accord::propose(id(INVITED), &step(STORY[0]))), Reason::IllegalStep);
    assert_eq!(reason(Accord::propose(id(INVITED), &step(STORY[1]))), Reason::UnknownAccord);

    let (mut accord, _) = notarised(&envelopes(&STORY[..1]));
    let for_another = AccordStep { peer: id(STRANGER), ..step(STORY[1]) };
    assert_eq!(reason(accord.apply(id(INVITED), &for_another, 1)), Reason::NotAParty);
    let accord_id = " ACC_FFFFFFFFFFFF\n".parse().unwrap();
    let elsewhere = AccordStep { accord_id, ..step(STORY[1]) };
    assert_eq!(reason(accord.apply(id(INVITED), &elsewhere, 1)), Reason::UnknownAccord);
}

#[test]
fn a_record_fails_its_check_when_anything_in_it_is_changed() {
    let record = json!(notarised(&envelopes(&STORY)).1);
    assert_eq!(check(&record), Ok(()));

    let other_proposal =
        verified(PROPOSER, Draft::from(step(STORY[0])).with("pushback_clause", ""));
    for (place, value) in [
        ("/accordId", json!("acc_ffffffffffff")),
        ("/name", json!("Other")),
        ("/state", json!("active")),
        ("/proposer", json!(id(STRANGER))),
        ("/peer", json!(id(STRANGER))),
        ("/historyHash", record["events"][1]["hash"].clone()),
        ("/notary", json!(key(STRANGER).public_key().to_hex())),
        ("/signature", json!("00".repeat(64))),
        ("/events", json!([])),
        ("/events", json!(record["events"].as_array().unwrap()[..4])),
        ("/events/0/hash", json!("")),
        ("/events/0/receivedAt", json!(77)),
        ("/events/0/envelope", other_proposal.as_json().parse().unwrap()),
        ("/events/1/envelope/accepter_boundaries", json!([])),
        ("/events/2/action", json!("dissolve")),
        ("/events/2/by", json!(id(INVITED))),
        ("/events/2/receivedAt", json!(77)),
        ("/events/2/event", json!("pushback:notice:Why?")),
        ("/events/2/hash", json!("")),
    ] {
        let mut forged = record.clone();
        *forged.pointer_mut(place).unwrap() = value;
        assert!(check(&forged).is_err(), "{place}");
    }
}

#[test]
fn a_notary_cannot_repeat_a_step_or_use_another_kind_of_envelope() {
    let mut repeated = envelopes(&STORY[..4]);
    repeated.push(repeated[2].clone());
    assert_eq!(reason(notarised(&repeated).1.check()), Reason::ReplayNonce);

    let quoted = verified(PROPOSER, Draft::from(step(STORY[0])).with("kind", "hello"));
    assert_eq!(reason(notarised(&[quoted]).1.check()), Reason::Malformed);
}

#[test]
fn a_notary_cannot_put_an_acceptance_after_other_terms() {
    let proposal = verified(PROPOSER, step(STORY[0]));
    let answers = Some(Event::new(&proposal, 0, "").unwrap().signature().unwrap());
    let acceptance = verified(INVITED, AccordStep { answers, ..step(STORY[1]) });
    assert_eq!(notarised(&[proposal, acceptance.clone()]).1.check(), Ok(()));

    let other = verified(PROPOSER, Draft::from(step(STORY[0])).with("pushback_clause", "Never"));
    assert_eq!(reason(notarised(&[other, acceptance]).1.check()), Reason::IllegalStep);
}

#[test]
fn a_successor_can_do_nothing_but_dissolve() {
    let mut record = json!(notarised(&envelopes(&STORY)).1);
    record["events"][1]["succeeds"] = json!(id(INVITED));
    assert!(check(&record).is_err());
}

#[test]
fn a_record_carries_the_key_that_an_envelope_left_out() {
    let mut fields: Value = verified(PROPOSER, step(STORY[0])).as_json().parse().unwrap();
    fields.as_object_mut().unwrap().retain(|name, _| name != "sig" && name != "pubkey");
    let proposal = signed_by_hand(PROPOSER, fields).verify(Some(&key(PROPOSER).public_key()));
    assert_eq!(check(&json!(notarised(&[proposal.unwrap()]).1)), Ok(()));
}
