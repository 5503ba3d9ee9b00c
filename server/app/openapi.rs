//! The OpenAPI document: the handlers' annotations, plus what is true of every route.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::router;
use crate::platform::error::Refusal;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Beam Directory",
        description = "Addresses, domain proofs, trust and signed intents for AI agents. An API \
            key may also be sent as `Authorization: Bearer`, as `?apiKey=`, or as the prefix \
            `/k/{apiKey}` before any path. Request bodies may also use snake_case.",
    ),
    components(schemas(Refusal))
)]
struct Preamble;

/// The OpenAPI 3.1 document of the REST API, as JSON.
pub fn openapi() -> String {
    let routes = router::api().merge(router::always_up()).into_openapi();
    let mut document = json!(Preamble::openapi().merge_from(routes));
    document["components"]["securitySchemes"] = json!({
        "apiKey": { "type": "apiKey", "in": "header", "name": "x-api-key" },
        "operator": { "type": "http", "scheme": "bearer" },
    });
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for operation in item.as_object_mut().into_iter().flat_map(|item| item.values_mut()) {
            complete(path, operation);
        }
    }
    format!("{document:#}\n")
}

fn complete(path: &str, operation: &mut Value) {
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let declared = operation["parameters"].as_array().into_iter().flatten();
    let in_query = declared.filter(|parameter| parameter["in"] != "path").cloned();
    operation["parameters"] = names.map(path_parameter).chain(in_query).collect();

    let refusal =
        json!({ "application/json": { "schema": { "$ref": "#/components/schemas/Refusal" } } });
    for (class, meaning) in [("4XX", "The request is at fault"), ("5XX", "It may work later")] {
        operation["responses"][class] = json!({ "description": meaning, "content": refusal });
    }
}

/// A name means the same in every path.
fn path_parameter(name: &str) -> Value {
    let schema = match name {
        "id" | "beamId" => json!({ "type": "string", "examples": ["echo@beam.directory"] }),
        "did" => json!({ "type": "string", "examples": ["did:beam:echo"] }),
        "nonce" => json!({ "type": "string", "pattern": "^[A-Za-z0-9_.:-]{1,128}$" }),
        _ => json!({ "type": "string", "minLength": 1 }),
    };
    json!({ "name": name, "in": "path", "required": true, "schema": schema })
}
