//! The OpenAPI document: the handlers' annotations, plus what is true of every route.

use serde_json::{Value, json};
use utoipa::{OpenApi, PartialSchema};

use super::{error_replies, router};
use crate::platform::{error::Refusal, schemas};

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
    document["components"]["schemas"]["ErrorCode"]["x-codes"] = error_replies::codes().into();
    let components = document["components"]["schemas"].clone();
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            complete(method, path, operation);
            if let Some(body) = operation.get_mut("requestBody") {
                // A file may be empty.
                let is_file = body["content"].get("application/octet-stream").is_some();
                body["required"] = (!is_file && has_required_fields(body, &components)).into();
            }
        }
    }
    format!("{document:#}\n")
}

/// A body without any may be left out, since an empty one stands for `{}`.
fn has_required_fields(body: &Value, components: &Value) -> bool {
    let reference = body["content"]["application/json"]["schema"]["$ref"].as_str();
    let schema = &components[reference.and_then(|it| it.rsplit('/').next()).unwrap_or_default()];
    schema["type"] != "object" || schema.get("required").is_some()
}

fn complete(method: &str, path: &str, operation: &mut Value) {
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let declared = operation["parameters"].as_array().into_iter().flatten();
    let others = declared.filter(|parameter| parameter["in"] != "path").cloned();
    let others = others.map(|mut parameter| {
        // An empty one counts as left out.
        if parameter["in"] == "query" {
            parameter["allowEmptyValue"] = (parameter["required"] != true).into();
        }
        parameter
    });
    operation["parameters"] =
        names.map(|name| path_parameter(method, path, name)).chain(others).collect();

    operation["x-refusals"] = json!(error_replies::of(path, operation));
    let refusal =
        json!({ "application/json": { "schema": { "$ref": "#/components/schemas/Refusal" } } });
    for (class, meaning) in [("4XX", "The request is at fault"), ("5XX", "It may work later")] {
        operation["responses"][class] = json!({ "description": meaning, "content": refusal });
    }
}

/// A name means the same in every path, except that a lookup also takes an address.
fn path_parameter(method: &str, path: &str, name: &str) -> Value {
    let schema = match (name, method) {
        ("id", "get") if matches!(path, "/agents/{id}" | "/agents/{id}/keys") => {
            json!(schemas::AgentName::schema())
        }
        ("id" | "beamId", _) | ("agentOrRule", "get") => json!(schemas::BeamId::schema()),
        ("name", _) => json!(schemas::OrgName::schema()),
        ("peer", _) => json!(schemas::PeerName::schema()),
        ("accordId", _) => json!({ "type": "string", "pattern": "^acc_[0-9a-f]{12}$" }),
        ("domain", _) => json!({ "type": "string", "minLength": 1, "examples": ["example.com"] }),
        ("did", _) => json!(schemas::Did::schema()),
        ("nonce", _) => json!({ "type": "string", "pattern": "^[A-Za-z0-9_.:-]{1,128}$" }),
        ("agentOrRule" | "delegationId" | "fileId" | "keyId" | "machineId" | "ruleId", _) => {
            json!({ "type": "string", "format": "uuid" })
        }
        ("claimId" | "invitationId" | "reportId", _) => {
            json!({ "type": "integer", "format": "int64" })
        }
        _ => json!({ "type": "string", "minLength": 1 }),
    };
    json!({ "name": name, "in": "path", "required": true, "schema": schema })
}
