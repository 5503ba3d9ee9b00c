//! Manifests as people write them, and as they get them wrong.

use beam_knowledge::{Code, Knowledge, Limit, Limits, Project};
use serde_json::{Value, json};

use crate::{MANIFEST, ask_of, cited, docs, edited, faults, load};

fn answers(manifest: &str) -> Value {
    Knowledge::new(load(manifest).unwrap()).inspect("change the schedule").unwrap().into()
}

#[test]
fn other_spellings_give_the_same_answers() {
    for (old, new) in [
        ("\"0.1\"", "0.10"),
        ("\"0.1\"", ""),
        ("status: current", "status: ' Current '"),
        ("  status: current", "\u{a0}\u{a0}status:\u{a0}current"),
        ("severity: high", "Severity: high"),
        ("applies_to: [src/safety", "applies-to: [src/safety"),
        ("why_it_exists", "Why it exists"),
        ("build_and_test", "buildAndTest"),
        ("start: 8", "start: '8'"),
        ("non_goals: [Gas ovens]", "non_goals: 2024"),
        ("non_goals: [Gas ovens]", "2024: .inf"),
        ("read_first: [README.md]", "read_first: README.md"),
        ("[Add a test]", "[Add a test, '', null]"),
        ("non_goals: [Gas ovens]", "non_goals:"),
        ("description: A list", "definition: A list"),
        ("avoid_without_review", "avoid_without_maintainer_review"),
        ("- path: docs/firing.md", "- path: .\\docs\\firing.md"),
        ("severity: high", "<<: {severity: high, unknown_key: [1, 2]}"),
    ] {
        let manifest = edited(old, new);
        assert_eq!(faults(load(&manifest)), [""; 0], "{new}");
        assert_eq!(answers(&manifest), answers(MANIFEST), "{new}");
    }
    let aliased =
        edited("[src/schedule.rs]\n  - id: cone", "&files [src/schedule.rs]\n  - id: cone");
    let aliased = aliased.replace("applies_to: [src/schedule.rs]", "applies_to: *files");
    assert_eq!(answers(&aliased), answers(MANIFEST));
}

#[test]
fn any_empty_value_gives_the_default() {
    for key in ["purpose", "audiences", "core_concepts", "agent_guidance", "guardrails"] {
        for empty in ["", "''", "[]", "{}"] {
            assert_eq!(faults(load(&format!("project: {{}}\n{key}: {empty}"))).len(), 6);
        }
    }
}

#[test]
fn text_that_looks_like_something_else_stays_as_written() {
    let manifest = edited("[Add a test]", "[1.10, no, true, 0x1F, 窑]");
    let steps = &ask_of(&manifest, "agent_onboarding", json!({}))["safe_first_steps"];
    assert_eq!(*steps, json!(["1.10", "no", "true", "0x1F", "窑"]));
}

#[test]
fn a_fault_names_its_field_and_line() {
    for (old, new, fault) in [
        ("name: Kiln", "name: [Kiln]", "3 project.name manifest_invalid"),
        ("name: Kiln", "name:", "3 project.name project_name_missing"),
        ("  name: Kiln\n", "", "3 project.name project_name_missing"),
        ("name: Kiln", "name: Kiln\n  name: Oven", "4 project manifest_invalid"),
        ("[Gas ovens]", "{gas: no}", "11 purpose.non_goals manifest_invalid"),
        ("setup: make", "setup: make: all", "34 build_and_test manifest_invalid"),
        ("- id: cone", "- name: Cone", "19 core_concepts[1].id manifest_invalid"),
        ("- path: README.md", "- README.md", "25 canonical_docs[0] manifest_invalid"),
        ("[README.md]", "[../a.md]", "29 agent_guidance.read_first cited_path_unsafe"),
        (
            "{path: README.md}",
            "{path: /a.md}",
            "47 guardrails[spelling].sources[0].path cited_path_unsafe",
        ),
        ("start: 8", "start: 0", "23 core_concepts[1].sources[0].line_start manifest_invalid"),
        ("end: 9", "end: 7", "23 core_concepts[cone].sources[0].line_end manifest_invalid"),
        ("[cone]", "[ramp]", "17 core_concepts[schedule].related_concepts related_concept_unknown"),
        ("id: units", "id: MAX-HEAT", "41 guardrails[MAX-HEAT] guardrail_id_duplicate"),
        (
            "    rule: Write British English.\n",
            "",
            "44 guardrails[spelling].rule guardrail_rule_missing",
        ),
        (
            "path: README.md",
            "path: NEWS.md",
            "25 canonical_docs[NEWS.md] canonical_doc_missing_file",
        ),
    ] {
        assert_eq!(faults(load(&edited(old, new))), [fault], "{new}");
    }
    assert_eq!(faults(load("")), ["1 project manifest_invalid"]);
}

#[test]
fn a_wrong_type_is_explained() {
    for (old, new, message) in [
        ("[Add a test]", "[Fix: a test]", "must be text: put quotes"),
        ("- path: README.md", "- README.md", "must have keys and values"),
        ("[src/safety.rs]", "[*.sql]", "put quotes around text that begins with `*`"),
        ("rule: Store", "rule: !Store", "put quotes around text that begins with `!`"),
        ("rule: Store", "rule: `Store`", "put quotes around text that begins with a backtick"),
        ("rule: Store", "rule: Note: store", "put quotes around text that has `: `"),
        ("make test", "[make test, make lint]", "must be one command"),
        ("start: 8", "start: eight", "must be a whole number"),
        ("[Gas ovens]", "1.10", "must be text: put quotes"),
        ("guardrails:", "guardrails: none\nother:", "must be a list"),
    ] {
        let fault = load(&edited(old, new)).unwrap_err();
        assert!(fault.message.starts_with(message), "{fault}");
    }
}

#[test]
fn entries_are_cited_to_their_last_line_in_any_layout() {
    let unindented = "project: {name: Kiln}\ncore_concepts:\n- id: cone\n  sources:\n  - path: a.md\n\n\
        # The next\n- id: ramp\nguardrails: []\n";
    let overview = ask_of(unindented, "project_overview", json!({}));
    assert_eq!(cited(&overview), ["beacon.yaml:1-1", "beacon.yaml:3-8"]);
    let cone = ask_of(unindented, "explain_concept", json!({ "concept": "cone" }));
    assert_eq!(cited(&cone), ["a.md:null-null", "beacon.yaml:3-5"]);
}

#[test]
fn yaml_past_its_limits_is_refused() {
    let laughs = |first: &str| {
        let level = |n: usize| format!("a{}: &a{} [*a{n}, *a{n}, *a{n}]\n", n + 1, n + 1);
        format!("a0: &a0 {first}\n{}", (0..16).map(level).collect::<String>())
    };
    for (extra, code) in [
        (format!("deep: {}{}", "[".repeat(32), "]".repeat(32)), Code::LimitYamlDepth),
        (format!("deep:\n {}", "- ".repeat(100_000)), Code::LimitYamlDepth),
        (format!("deep: {}", "[".repeat(100_000)), Code::LimitYamlDepth),
        (format!("wide: [{}]", "1,".repeat(50_000)), Code::LimitYamlNodes),
        (format!("a: &a 1\nb: [{}]", "*a,".repeat(51)), Code::LimitYamlAliases),
        (laughs("ha"), Code::LimitYamlNodes),
        (laughs(&"ha".repeat(100_000)), Code::LimitYamlAliases),
        (format!("# {}", "x".repeat(1 << 20)), Code::LimitManifestBytes),
    ] {
        let fault = load(&format!("{MANIFEST}{extra}")).unwrap_err();
        assert_eq!(fault.code, code, "{}: {fault}", &extra[..20]);
    }
    load(&format!(
        "{MANIFEST}a: &a {}{}\nb: [{}]",
        "[".repeat(30),
        "]".repeat(30),
        "*a,".repeat(50)
    ))
    .unwrap();
}

#[test]
fn each_limit_holds_to_the_byte() {
    let sizes = docs().into_values().map(|text| text.len());
    let (largest, total) = sizes.fold((0, 0), |(max, sum), size| (size.max(max), sum + size));
    for (limit, needed, code) in [
        (Limit::ManifestBytes, MANIFEST.len(), Code::LimitManifestBytes),
        (Limit::Documents, 2, Code::LimitDocuments),
        (Limit::DocumentBytes, largest, Code::LimitDocumentBytes),
        (Limit::TotalDocumentBytes, total, Code::LimitTotalDocumentBytes),
        (Limit::Chunks, 9, Code::LimitChunks),
        (Limit::SnapshotBytes, MANIFEST.len() + total, Code::LimitSnapshotBytes),
    ] {
        let with = |value: usize| {
            let mut limits = Limits::default();
            limits.set(limit, &value.to_string()).unwrap();
            Project::from_texts(MANIFEST, &docs(), limits)?.to_texts()
        };
        with(needed).unwrap();
        assert_eq!(with(needed - 1).unwrap_err().code, code);
    }
}

#[test]
fn an_index_is_given_up_past_the_size_asked() {
    let needed = Knowledge::new(load(MANIFEST).unwrap()).bytes();
    let fits = |max_bytes| Knowledge::within(load(MANIFEST).unwrap(), max_bytes).is_some();
    assert_eq!([0, needed - 1, needed].map(fits), [false, false, true]);
}
