//! The canonical form against `beacon-skill`'s own, over generated JSON.

use beam_protocol::beacon::canonical_json;
use proptest::{
    collection::{btree_map, vec},
    num::f64,
    prelude::*,
    strategy::ValueTree,
    test_runner::TestRunner,
};
use serde_json::json;

use super::{Home, home::fed};
use crate::cli::terminal::succeed;

fn number() -> impl Strategy<Value = String> {
    let any_float = f64::POSITIVE | f64::NEGATIVE | f64::NORMAL | f64::SUBNORMAL | f64::ZERO;
    prop_oneof![
        any_float.prop_map(|number| format!("{number:e}")),
        "-?(0|[1-9][0-9]{0,30})(\\.[0-9]{1,20})?([eE][+-]?[0-9]{1,2})?",
    ]
}

fn string() -> impl Strategy<Value = String> {
    prop_oneof![
        vec(any::<char>(), 0..8).prop_map(|chars| json!(String::from_iter(chars)).to_string()),
        // Escapes in either case, and surrogates with and without their partners.
        r#""(\\u[dD][89abcdefABCDEF][0-9a-f]{2}|\\u[0-9a-fA-F]{4}|\\[/bfnrt]|[a-z]){0,5}""#,
    ]
}

fn document() -> impl Strategy<Value = String> {
    prop_oneof![number(), string(), "true|false|null"].prop_recursive(3, 24, 6, |inner| {
        let key = vec(any::<char>(), 0..3).prop_map(String::from_iter);
        let array = vec(inner.clone(), 0..6).prop_map(|items| format!("[ {} ]", items.join(" ,")));
        let object = btree_map(key, inner, 0..6).prop_map(|members| {
            let members =
                members.iter().rev().map(|(key, value)| format!("{} : {value}", json!(key)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        });
        prop_oneof![array, object]
    })
}

#[tokio::test]
async fn it_is_beacon_skills_byte_for_byte() {
    let (mut runner, strategy) = (TestRunner::deterministic(), document());
    let generated = (0..3000).map(|_| strategy.new_tree(&mut runner).unwrap().current());
    // Powers of two are where shortest digits tie, and powers of ten where the notation changes.
    let twos = (-1074..1024).map(|exponent| format!("{:e}", 2_f64.powf(exponent.into())));
    let tens =
        (-30..30).flat_map(|power| [format!("1e{power}"), format!("9.999999999999999e{power}")]);
    let documents: Vec<String> = generated.chain(twos).chain(tens).collect();

    let home = Home::empty();
    let theirs = succeed(&mut fed(home.theirs(&["canonical"]), &documents.join("\n"))).await;
    assert_eq!(theirs.lines().count(), documents.len());
    for (document, theirs) in documents.iter().zip(theirs.lines()) {
        assert_eq!(canonical_json(document).unwrap(), theirs, "{document}");
    }
}
