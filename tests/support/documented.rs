//! Holds each refusal that a test gets against what the OpenAPI document says of its route.

use std::{fs, sync::LazyLock};

use reqwest::Method;
use serde_json::Value;

use super::Reply;

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/openapi.json");
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
});

/// Other doors, and replies that are no refusal, have nothing to be held against.
pub fn check_refusal(method: &Method, path: &str, reply: &Reply) {
    if reply.status < 400 {
        return;
    }
    let body: Value = serde_json::from_str(&reply.text).unwrap_or_default();
    let routes = DOCUMENT["paths"].as_object().unwrap().iter();
    let route = routes
        .filter(|(route, _)| fits(route, path))
        .min_by_key(|(route, _)| route.matches('{').count());
    let Some((route, operations)) = route else { return };
    let listed = operations[method.as_str().to_lowercase()]["x-refusals"].as_array();
    if let (Some(listed), Some(code)) = (listed, body.get("errorCode")) {
        assert!(listed.contains(code), "{method} {route} gives {code}: see server/app/refusals.rs");
    }
}

fn fits(route: &str, path: &str) -> bool {
    let (pattern, parts): (Vec<_>, Vec<_>) =
        (route.split('/').collect(), path.split('/').collect());
    let is_same = |(expected, part): (&&str, &&str)| {
        expected == part || expected.starts_with('{') && !part.is_empty()
    };
    pattern.len() == parts.len() && pattern.iter().zip(&parts).all(is_same)
}
