//! The arguments of MCP tools, read as models send them.
//!
//! A model often writes `5.0` for a whole number, or puts a number, a boolean, a list or an object
//! in a string. The tool's schema says what was meant, so text that the tool wants as text is never
//! touched, and neither is anything inside a free-form object such as a payload.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What is wrong with the arguments, and with which one.
pub type Error = serde_path_to_error::Error<serde_json::Error>;

/// Above this, a float no longer says which whole number was meant.
const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Reads the arguments of the tool `T`.
pub fn arguments<T: DeserializeOwned + JsonSchema>(mut given: Value) -> Result<T, Error> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    fit(&mut given, settings.into_generator().into_root_schema_for::<T>().as_value());
    serde_path_to_error::deserialize(given)
}

/// Leaves what cannot be made to fit, for the error to name.
fn fit(value: &mut Value, schema: &Value) {
    if let Some(meant) = value.as_str().and_then(|text| meant_by(text, schema)) {
        *value = meant;
    }
    match value {
        Value::Number(number) if number.is_f64() && takes(schema, "integer") => {
            let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() <= LARGEST_EXACT;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fit(item, &schema["items"])),
        Value::Object(fields) => fields.retain(|name, field| {
            let schema_of_field = &schema["properties"][name];
            fit(field, schema_of_field);
            // Hosts that must give every argument give null for those that are left out.
            let is_required =
                schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
            !field.is_null() || schema_of_field.is_null() || is_required
        }),
        _ => {}
    }
}

/// What `text` stands for, if `schema` wants something else than text.
fn meant_by(text: &str, schema: &Value) -> Option<Value> {
    if schema["type"].is_null() || takes(schema, "string") {
        return None;
    }
    let meant = match text.trim().to_lowercase().as_str() {
        "" | "none" => Some(Value::Null),
        "true" => Some(true.into()),
        "false" => Some(false.into()),
        _ => text.parse().ok().filter(|meant: &Value| !meant.is_string()),
    };
    let is_one_of_a_list = takes(schema, "array") && !text.trim_start().starts_with('[');
    match meant {
        Some(Value::Null) => meant,
        _ if is_one_of_a_list => Some(vec![text].into()),
        _ => meant,
    }
}

fn takes(schema: &Value, kind: &str) -> bool {
    let kinds = &schema["type"];
    kinds == kind || kinds.as_array().is_some_and(|kinds| kinds.iter().any(|it| it == kind))
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};
    use serde_json::{Map, json};

    use super::*;

    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Tool {
        count: Option<u32>,
        wait: Option<f64>,
        queue: Option<bool>,
        text: Option<String>,
        #[serde(default)]
        sizes: Vec<u8>,
        payload: Option<Map<String, Value>>,
    }

    fn read(name: &str, given: Value) -> Result<Value, Error> {
        arguments::<Tool>(json!({ name: given })).map(|tool| json!(tool)[name].take())
    }

    #[test]
    fn each_argument_becomes_what_its_tool_wants() {
        for (name, given, meant) in [
            ("count", json!(5.0), json!(5)),
            ("count", json!(" 5.0"), json!(5)),
            ("count", json!(""), json!(null)),
            ("wait", json!("0.5"), json!(0.5)),
            ("queue", json!("false"), json!(false)),
            ("queue", json!("True"), json!(true)),
            ("sizes", json!(r#"[1.0, "2"]"#), json!([1, 2])),
            ("sizes", json!("7"), json!([7])),
            ("sizes", json!(null), json!([])),
            ("payload", json!(r#"{"a": 1}"#), json!({ "a": 1 })),
        ] {
            assert_eq!(read(name, given).unwrap(), meant, "{name}");
        }
    }

    #[test]
    fn text_and_the_inside_of_a_payload_stay_as_they_are() {
        let payload = json!({ "n": "5", "x": 5.0, "list": ["[]"], "nothing": null });
        for (name, given) in [("text", json!("[5]")), ("text", json!("")), ("payload", payload)] {
            assert_eq!(read(name, given.clone()).unwrap(), given);
        }
    }

    #[test]
    fn what_does_not_fit_is_refused_by_name() {
        for (name, given) in
            [("count", json!(5.5)), ("count", json!("five")), ("payload", json!("[]"))]
        {
            assert_eq!(read(name, given).unwrap_err().path().to_string(), name);
        }
    }
}
