//! Which rules a task gets.

use serde_json::json;

use crate::ask_of;

/// Each rule ends in its own id.
const MANIFEST: &str = r#"
project: {}
guardrails:
  - {id: totals, rule: Never round totals, severity: critical, applies_to: [src/billing.rs]}
  - {id: generated, rule: Leave what is generated, applies_to: ["src/gen/*.rs", "**/*_pb2.py"]}
  - {id: schema, rule: Only add to the schema, applies_to: [migrations/]}
  - {id: labels, rule: Translate labels, applies_to: ["web/http/*.{ts,tsx}", Makefile]}
  - {id: short, rule: Keep functions short, applies_to: ["**/*"]}
  - {id: docstring, rule: Add a docstring, severity: low}
"#;

/// The confidence, and then the rules' ids.
fn rules_in(manifest: &str, hint: &str) -> String {
    let answer = ask_of(manifest, "guardrails", json!({ "task_hint": hint }));
    let rules = answer["rules"].as_array().unwrap().iter();
    let ids: Vec<_> = rules.filter_map(|rule| rule.as_str()?.rsplit(' ').next()).collect();
    format!("{}: {}", answer["confidence"].as_str().unwrap(), ids.join(" "))
}

#[test]
fn a_grave_rule_and_one_for_every_file_are_never_left_out() {
    assert_eq!(rules_in(MANIFEST, "docstrings"), "high: docstring totals short");
}

#[test]
fn files_are_compared_as_paths() {
    for (hint, id) in [
        ("migrations/0011_x.sql", "schema"),
        ("see `.\\migrations\\0011_x.sql`.", "schema"),
        ("/home/ann/kiln/src/gen/pots.rs:12", "generated"),
        ("tidy src/gen/", "generated"),
        ("pots_pb2.py, again", "generated"),
        ("web/http/page.tsx", "labels"),
        ("./Makefile", "labels"),
    ] {
        assert_eq!(
            rules_in(MANIFEST, hint),
            format!("high: {id} totals short docstring"),
            "{hint}"
        );
    }
    assert_eq!(rules_in(MANIFEST, "billing.rs"), "high: totals short docstring");
}

#[test]
fn a_chance_word_rules_nothing_out() {
    for (hint, rules) in [
        ("src/other.rs", "totals generated schema labels short docstring"),
        ("old_migrations/a.sql", "totals generated schema labels short docstring"),
        ("add a line to main.go", "docstring schema totals generated labels short"),
        ("HTTP functions", "short labels totals generated schema docstring"),
    ] {
        assert_eq!(rules_in(MANIFEST, hint), format!("low: {rules}"), "{hint}");
    }
}

#[test]
fn too_many_patterns_to_compare_rule_nothing_out() {
    let manifest = MANIFEST.replace("Makefile", &"some/long/path, ".repeat(3000));
    let all = "low: totals generated schema labels short docstring";
    assert_eq!(rules_in(&manifest, "migrations/0011_x.sql"), all);
}
