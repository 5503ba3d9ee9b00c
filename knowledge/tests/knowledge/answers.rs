//! The tools other than search, and the effect of each of their inputs.

use beam_knowledge::{Code, Knowledge, Unanswered};
use serde_json::{Value, json};

use crate::{MANIFEST, ask, ask_of, cited, load};

const MAX_HEAT: &str = "[high] Never raise the cut-off temperature.";
const UNITS: &str = "[medium] Store degrees in Celsius.";
const SPELLING: &str = "[low] Write British English.";

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn the_overview_suits_its_audience_and_depth() {
    let overview = |arguments| ask("project_overview", arguments);
    let plain = overview(json!({}));
    assert_eq!(plain["summary"], "Fires pots on a schedule.");
    assert_eq!(
        plain["core_components"],
        json!(["Firing schedule (current)", "cone (experimental)"])
    );
    assert_eq!([&plain["status"], &plain["confidence"]], ["mixed", "high"]);
    assert_eq!(cited(&plain), ["beacon.yaml:3-7", "beacon.yaml:9-11", "beacon.yaml:13-23"]);
    assert_eq!(plain["read_next"], json!(["README.md"]));

    let researcher = overview(json!({ "audience": "researcher" }));
    assert_eq!(researcher["read_next"], json!(["docs/firing.md", "README.md"]));
    let deep = overview(json!({ "depth": "deep" }));
    assert!(text(&deep["summary"]).ends_with("pottery oven.\nNon-goals: Gas ovens"), "{deep}");

    assert_eq!(overview(json!({ "audience": "agent", "depth": null })), plain);
    assert_eq!(overview(json!({ "depth": "Full" })), deep);
    let contributor = overview(json!({ "audience": "new contributor" }));
    assert_eq!(overview(json!({ "audience": "developer" })), contributor);
    assert_ne!(contributor, plain);
}

#[test]
fn a_short_overview_has_five_components() {
    let manifest =
        "project: {}\ncore_concepts: [{id: a}, {id: b}, {id: c}, {id: d}, {id: e}, {id: f}]";
    for (depth, count) in [("short", 5), ("brief", 5), ("standard", 6)] {
        let overview = ask_of(manifest, "project_overview", json!({ "depth": depth }));
        assert_eq!(overview["core_components"].as_array().unwrap().len(), count);
    }
}

#[test]
fn onboarding_names_the_code_and_the_rules() {
    let onboarding = ask("agent_onboarding", json!({ "task_hint": "firing schedules" }));
    assert_eq!(onboarding["relevant_files"], json!(["src/schedule.rs", "docs/firing.md"]));
    assert_eq!(onboarding["concepts_to_understand"], json!(["Firing schedule"]));
    assert_eq!(onboarding["do_not_touch"], json!(["The relay driver", MAX_HEAT, UNITS, SPELLING]));
    assert_eq!(onboarding["commands"], json!(["make", "make test"]));
    assert!(text(&onboarding["orientation"]).ends_with("Say what you measured"));
    assert_eq!(onboarding["confidence"], "high");

    let off_limits =
        |risk| ask("agent_onboarding", json!({ "risk_tolerance": risk }))["do_not_touch"].take();
    assert_eq!(off_limits("medium"), json!(["The relay driver", MAX_HEAT, UNITS]));
    assert_eq!(off_limits("high"), json!(["The relay driver", MAX_HEAT]));

    let wordy = ask("agent_onboarding", json!({ "task_hint": "export each cone as tidy JSON" }));
    assert_eq!(wordy["concepts_to_understand"], json!(["cone"]));

    for hint in ["change the max heat", "tidy src/safety.rs"] {
        let guarded = ask("agent_onboarding", json!({ "task_hint": hint }));
        assert_eq!(guarded["relevant_files"][0], "src/safety.rs", "{guarded}");
    }

    let lost = ask("agent_onboarding", json!({ "task_hint": "a unicorn" }));
    assert_eq!((&lost["relevant_files"], text(&lost["confidence"])), (&json!([]), "low"));
    assert!(text(&lost["orientation"]).contains("I don't know"));
}

#[test]
fn a_concept_is_found_by_its_words_and_not_by_its_letters() {
    let explain = |concept| ask("explain_concept", json!({ "concept": concept }));
    for (asked, concept, confidence) in [
        (" SCHEDULE ", "Firing schedule", "high"),
        ("the cones", "cone", "high"),
        ("firing", "Firing schedule", "medium"),
        ("glaze", "glaze", "medium"),
        ("a unicorn", "a unicorn", "low"),
        ("unicorn schedule", "unicorn schedule", "low"),
        ("", "", "low"),
    ] {
        let answer = explain(asked);
        assert_eq!([&answer["concept"], &answer["confidence"]], [concept, confidence]);
        assert_eq!(text(&answer["definition"]).starts_with("I don't know"), confidence == "low");
    }
    assert_eq!(explain("glaze")["status"], "uncertain");
    assert_eq!(cited(&explain("cone")), ["docs/firing.md:8-9", "beacon.yaml:19-23"]);
    assert!(text(&explain("cone")["next_actions"][0]).contains("experimental"));
}

#[test]
fn a_concept_is_explained_to_the_depth_asked() {
    let explain = |depth| ask("explain_concept", json!({ "concept": "schedule", "depth": depth }));
    assert_eq!(explain("simple")["definition"], "A list of ramps.");
    assert_eq!(
        explain("technical")["definition"],
        "A list of ramps. Each has a target and a rate."
    );
    assert_eq!(cited(&explain("technical")), ["beacon.yaml:13-18"]);
    assert_eq!(cited(&explain("implementation")), ["beacon.yaml:13-18", "docs/firing.md:3-5"]);
}

#[test]
fn a_hint_narrows_the_rules_but_keeps_the_gravest() {
    let guardrails = |hint| ask("guardrails", json!({ "task_hint": hint }));
    assert_eq!(guardrails("")["rules"], json!([MAX_HEAT, UNITS, SPELLING]));
    let narrowed = guardrails("show Celsius");
    assert_eq!(narrowed["rules"], json!([UNITS, MAX_HEAT]));
    assert_eq!(narrowed["risky_files"], json!(["src/schedule.rs", "src/safety.rs"]));
    assert_eq!(cited(&narrowed)[..2], ["beacon.yaml:41-43", "beacon.yaml:37-40"]);

    let unmatched = guardrails("a unicorn");
    assert_eq!(unmatched["rules"], json!([MAX_HEAT, UNITS, SPELLING]));
    assert_eq!(unmatched["confidence"], "low");
    let none = ask_of("project: {}", "guardrails", json!({}));
    assert_eq!([&none["status"], &none["confidence"]], ["uncertain", "low"]);
}

#[test]
fn arguments_past_a_limit_are_refused() {
    let knowledge = Knowledge::new(load(MANIFEST).unwrap());
    let long = "x".repeat(4097);
    for (tool, arguments, code) in [
        ("beacon_search", json!({ "query": long }), Code::LimitQueryBytes),
        ("beacon_explain_concept", json!({ "concept": long }), Code::LimitQueryBytes),
        ("beacon_agent_onboarding", json!({ "task_hint": long }), Code::LimitQueryBytes),
        ("beacon_guardrails", json!({ "task_hint": long }), Code::LimitQueryBytes),
        ("beacon_search", json!({ "query": "a", "limit": 101 }), Code::LimitResultLimit),
        ("beacon_search", json!({ "query": "a", "limit": -1 }), Code::LimitInvalidValue),
        ("beacon_search", json!({ "query": "a", "source_types": ["x"] }), Code::LimitInvalidValue),
    ] {
        let outcome = knowledge.ask(tool, arguments);
        assert!(
            matches!(&outcome, Err(Unanswered::Refused(why)) if why.code == code),
            "{outcome:?}"
        );
    }
}
