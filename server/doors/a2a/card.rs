//! An agent's card, made from its public record.

use axum::{
    Json,
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH},
    },
    response::{IntoResponse, Response},
};
use beam_protocol::{AgentName, api::Scope};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{PROTOCOL_VERSION, signing::CardKey};
use crate::{
    delivery::Broker,
    delivery::CONVERSATION,
    directory::agents::{AgentRecord, Viewer},
    platform::{
        PlatformParts,
        error::Result,
        http::{BaseUrl, Path, Service},
    },
};

/// Text, data, and a file of any type.
const MEDIA_TYPES: [&str; 3] = ["text/plain", "application/json", "*/*"];

pub async fn serve(
    platform: Service<PlatformParts>,
    broker: Service<Broker>,
    viewer: Viewer,
    Path(name): Path<AgentName>,
    base: BaseUrl,
    headers: HeaderMap,
) -> Result<Response> {
    let agent = broker.federation().record(&viewer, &name).await?;
    let signed = CardKey::new(&platform.key, &base).sign(card(&agent, &base));
    let mut response = cacheable(&platform, &headers, signed);
    if agent.private {
        // The card depends on who asks.
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
    }
    Ok(response)
}

pub async fn serve_key_set(
    platform: Service<PlatformParts>,
    base: BaseUrl,
    headers: HeaderMap,
) -> Response {
    cacheable(&platform, &headers, CardKey::new(&platform.key, &base).key_set())
}

fn cacheable(platform: &PlatformParts, request: &HeaderMap, document: Value) -> Response {
    // Callers send their keys to a card's URL, so no shared cache may keep one that a caller chose.
    let caching = match platform.config.public_url {
        Some(_) => "public, max-age=60",
        None => "private, max-age=60",
    };
    let tag = format!("\"{}\"", hex::encode(&Sha256::digest(document.to_string())[..16]));
    let known = request.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    let headers = [(CACHE_CONTROL, caching), (ETAG, tag.as_str())];
    match known.is_some_and(|tags| tags.contains(&tag)) {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, Json(document)).into_response(),
    }
}

fn card(agent: &AgentRecord, base: &BaseUrl) -> Value {
    let (id, profile) = (&agent.beam_id, &agent.profile);
    let description = profile.description.clone().filter(|text| !text.is_empty());
    let mut card = json!({
        "name": profile.display_name,
        "description": description.unwrap_or_else(|| format!("The Beam agent {id}.")),
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [{
            "url": format!("{base}/agents/{id}/a2a"),
            "protocolBinding": "JSONRPC",
            "protocolVersion": PROTOCOL_VERSION,
        }],
        "capabilities": { "streaming": true, "pushNotifications": true },
        "securitySchemes": {
            "beamApiKey": {
                "httpAuthSecurityScheme": {
                    "scheme": "Bearer",
                    "description": "The API key of the caller's own agent in this directory.",
                },
            },
        },
        "securityRequirements": [{ "schemes": { "beamApiKey": { "list": [Scope::Run] } } }],
        "defaultInputModes": MEDIA_TYPES,
        "defaultOutputModes": MEDIA_TYPES,
        "skills": skills(&profile.capabilities),
    });
    // A2A has examples only on skills, and ours belong to the whole agent.
    if !profile.examples.is_empty() {
        card["skills"][0]["examples"] = json!(profile.examples);
    }
    // Only a proved domain, never a name that the agent merely claims.
    if let Some(domain) = &agent.domain {
        card["provider"] = json!({ "organization": domain, "url": format!("https://{domain}") });
    }
    for (field, url) in [("documentationUrl", &profile.website), ("iconUrl", &profile.logo_url)] {
        if let Some(url) = url {
            card[field] = json!(url);
        }
    }
    card
}

/// A card must have a skill, and any agent can be sent a message.
fn skills(capabilities: &[String]) -> Vec<Value> {
    let skill = |name: &str| {
        let description = format!("Ask for {name} in a message.");
        json!({ "id": name, "name": name, "description": description, "tags": [name] })
    };
    match capabilities {
        [] => vec![skill(CONVERSATION)],
        _ => capabilities.iter().map(|name| skill(name)).collect(),
    }
}
