//! What a search finds, and what it admits that it does not.

use beam_knowledge::{Knowledge, Limits, Project};
use serde_json::{Value, json};

use crate::{ask, ask_of, cited, edited};

fn search(query: &str) -> Value {
    ask("search", json!({ "query": query }))
}

/// Searches a project that has only this doc.
fn search_in(doc: &str, arguments: Value) -> Value {
    let manifest = "project: {}\ncanonical_docs: [{path: a.md}]";
    let docs = [("a.md".to_owned(), doc.to_owned())].into();
    let project = Project::from_texts(manifest, &docs, Limits::default()).unwrap();
    Knowledge::new(project).ask("beacon_search", arguments).unwrap()
}

fn column(answer: &Value, field: &str) -> Vec<Value> {
    answer["results"].as_array().unwrap().iter().map(|result| result[field].clone()).collect()
}

#[test]
fn a_question_in_any_script_finds_its_section() {
    for (query, title, source) in [
        ("How do I install it?", "Kiln > Installing", "README.md:6-8"),
        ("c#", "Kiln > Bindings for C#", "README.md:9-9"),
        ("什么时候可以开门？", "Firing > 冷却", "docs/firing.md:12-14"),
        ("窑", "Firing > 冷却", "docs/firing.md:12-14"),
        ("когда открывать ДВЕРЦЫ", "Firing > Охлаждение", "docs/firing.md:16-18"),
        ("Was ist eine Storung?", "Firing > Störungen", "docs/firing.md:20-21"),
    ] {
        let answer = search(query);
        assert_eq!(answer["results"][0]["title"], title, "{answer}");
        assert_eq!(cited(&answer)[0], source);
    }
}

#[test]
fn what_the_project_does_not_say_is_not_known() {
    for query in ["a unicorn", "How do I", "", "独角兽", "Does the kiln send invoices by email?"]
    {
        let answer = search(query);
        assert!(answer["answer"].as_str().unwrap().starts_with("I don't know"), "{answer}");
        assert_eq!([&answer["status"], &answer["confidence"]], ["uncertain", "low"]);
        assert_eq!(answer["results"], json!([]));
    }
}

#[test]
fn confidence_falls_with_the_share_of_the_question_that_is_found() {
    let confidence = |query| search(query)["confidence"].take();
    assert_eq!(confidence("glazing pots"), "high");
    assert_eq!(confidence("dry overnight"), "medium");
    assert_eq!(confidence("How is the firing schedule calculated, exported or printed?"), "medium");
    let partial = search("glaze recipes");
    assert_eq!([&partial["status"], &partial["confidence"]], ["uncertain", "low"]);
    let doubt =
        "I don't know: the best match has only part of 'glaze recipes'. Found nowhere: recipes.";
    assert_eq!(partial["answer"], doubt);
}

#[test]
fn status_and_sources_cover_only_what_is_returned() {
    let both = search("cone bends");
    assert_eq!(column(&both, "source_type"), ["doc", "concept"]);
    assert_eq!(both["status"], "mixed");
    let one = ask("search", json!({ "query": "cone bends", "limit": 1 }));
    assert_eq!(one["status"], "current");
    assert_eq!(cited(&one), ["docs/firing.md:7-10"]);
}

#[test]
fn a_filter_takes_the_singular_and_the_plural() {
    for (word, kind) in [
        ("guardrail", "guardrail"),
        ("decisions", "guardrail"),
        ("Concepts", "concept"),
        ("docs", "doc"),
    ] {
        let answer = ask("search", json!({ "query": "schedule", "source_types": [word] }));
        assert_eq!(column(&answer, "source_type"), [kind]);
    }
    assert_eq!(cited(&search("Celsius")), ["beacon.yaml:41-43"]);
}

#[test]
fn the_snippet_shows_the_match_and_a_superseded_doc_comes_last() {
    let manifest =
        "project: {}\ncanonical_docs: [{path: old.md, status: superseded}, {path: new.md}]";
    let text = format!("# Care\n{}Oil the hinge yearly.", "Sweep the floor. ".repeat(30));
    let docs = ["old.md", "new.md"].map(|path| (path.to_owned(), text.clone())).into();
    let knowledge =
        Knowledge::new(Project::from_texts(manifest, &docs, Limits::default()).unwrap());
    let answer = knowledge.ask("beacon_search", json!({ "query": "hinges" })).unwrap();
    assert_eq!(column(&answer, "path"), ["new.md", "old.md"]);
    assert_eq!(answer["results"][0]["snippet"], "… Oil the hinge yearly.");
}

#[test]
fn the_whole_manifest_is_searched() {
    for (query, snippet, source) in [
        ("How do I run the tests?", "make test", "beacon.yaml:35-35"),
        ("Can it fire gas ovens?", "Gas ovens", "beacon.yaml:11-11"),
        ("relay driver", "The relay driver", "beacon.yaml:31-31"),
        ("project description", "Kiln drives an electric pottery oven.", "beacon.yaml:5-6"),
    ] {
        let answer = search(query);
        assert_eq!(answer["results"][0]["snippet"], snippet, "{answer}");
        assert_eq!(answer["results"][0]["source_type"], "manifest");
        assert_eq!(cited(&answer)[0], source);
    }
}

#[test]
fn the_way_of_asking_makes_no_difference() {
    let doc =
        "# Hinges\nOil them.\n# Support\nPlease explain the bug, and tell us how the fix works.";
    for query in [
        "Can you explain how the hinge works?",
        "Please tell me of hinges, thanks",
        "fix hinge bug",
    ] {
        let answer = search_in(doc, json!({ "query": query }));
        assert_eq!([&answer["results"][0]["title"], &answer["confidence"]], ["Hinges", "high"]);
        assert_eq!(answer["answer"], format!("1 result(s) for '{query}'."));
    }
    assert_eq!(column(&search_in(doc, json!({ "query": "bugs" })), "title"), ["Support"]);
}

#[test]
fn a_heading_that_the_question_has_whole_comes_first() {
    let doc = "# Hinge pins\nA hinge has a hinge pin.\n# Hinge\nOil it.";
    let answer = search_in(doc, json!({ "query": "hinge" }));
    assert_eq!(column(&answer, "title"), ["Hinge", "Hinge pins"]);
}

#[test]
fn a_verb_keeps_its_particle() {
    let doc = "# When the database is away\nIt comes back.\n# Back up\nCopy it.";
    for query in ["back up the database", "backups"] {
        assert_eq!(search_in(doc, json!({ "query": query }))["results"][0]["title"], "Back up");
    }
}

#[test]
fn flags_and_names_are_found_whole_and_in_parts() {
    let doc = "# Sync\nSync with care.\n# Skip\nPass `--no-sync`.\n# Extras\nPass `--with`.\n\
        # Users\nCall `getUserById`.\n# Heat\nSet MAX_HEAT.";
    for (query, title) in [
        ("--no-sync", "Skip"),
        ("--with", "Extras"),
        ("get by id", "Users"),
        ("get_user_by_id", "Users"),
        ("maxHeat", "Heat"),
        ("syncCare", "Sync"),
    ] {
        assert_eq!(search_in(doc, json!({ "query": query }))["results"][0]["title"], title);
    }
    let unknown = search_in(doc, json!({ "query": "--no-care" }));
    assert!(
        unknown["answer"].as_str().unwrap().ends_with("Found nowhere: --no-care."),
        "{unknown}"
    );
}

#[test]
fn the_limit_changes_only_how_many_are_shown() {
    let long = "Sweep the floor. ".repeat(50);
    let doc =
        format!("# Hinge sizes\nHinge, hinge.\n# Care\n{long}Oil the hinge.\n# Lamp\nOil it.");
    let with =
        |limit: Value| search_in(&doc, json!({ "query": "oil hinge yearly", "limit": limit }));
    let all = with(Value::Null);
    for limit in [0, 1, 2] {
        assert_eq!(with(limit.into())["confidence"], all["results"][0]["confidence"]);
    }
    assert_eq!(with(1.into())["confidence"], all["confidence"]);
    assert_eq!([with("1".into()), with(1.0.into())], [with(1.into()), with(1.into())]);
}

#[test]
fn a_filter_that_leaves_nothing_is_named() {
    let answer = ask("search", json!({ "query": "glazes", "source_types": ["guardrails"] }));
    assert_eq!(answer["answer"], "I don't know: nothing of type guardrail matches 'glazes'.");
}

#[test]
fn a_snippet_is_short_and_from_the_start_of_a_huge_text() {
    let huge = format!("{}Oil the hinge.", "Sweep the floor. ".repeat(2000));
    let manifest = edited("A list of ramps.", &huge);
    for answer in [
        search_in(&huge, json!({ "query": "hinge" })),
        ask_of(&manifest, "search", json!({ "query": "hinge" })),
    ] {
        let snippet = answer["results"][0]["snippet"].as_str().unwrap();
        assert!(snippet.starts_with("Sweep") && snippet.chars().count() <= 240, "{snippet}");
    }
}
