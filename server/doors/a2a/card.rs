//! An agent's card, made from its public record.

use axum::{
    Json,
    http::{
        HeaderMap,
        header::{CACHE_CONTROL, HOST},
        uri::Authority,
    },
    response::IntoResponse,
};
use beam_protocol::BeamId;
use serde_json::{Value, json};

use super::PROTOCOL_VERSION;
use crate::{
    delivery::CONVERSATION,
    directory::agents::{AgentRecord, Agents},
    platform::{
        PlatformParts,
        error::{Refusal, Result},
        http::{Path, Service},
    },
};

const MEDIA_TYPES: [&str; 2] = ["text/plain", "application/json"];

pub async fn serve(
    platform: Service<PlatformParts>,
    agents: Service<Agents>,
    Path(id): Path<BeamId>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    // Callers send their keys to this URL, so no shared cache may keep one that a caller chose.
    let (base, caching) = match &platform.config.public_url {
        Some(url) => (url.to_string(), "public, max-age=60"),
        None => (format!("http://{}", host(&headers)?), "private, max-age=60"),
    };
    Ok(([(CACHE_CONTROL, caching)], Json(card(&agents.record(&id).await?, &base))))
}

fn host(headers: &HeaderMap) -> Result<Authority> {
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.ok_or_else(|| Refusal::invalid("the card's URL is made from the Host header: send one"))
}

fn card(agent: &AgentRecord, base: &str) -> Value {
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
        "capabilities": { "streaming": false, "pushNotifications": false },
        "securitySchemes": {
            "beamApiKey": {
                "httpAuthSecurityScheme": {
                    "scheme": "Bearer",
                    "description": "The API key of the caller's own agent in this directory.",
                },
            },
        },
        "securityRequirements": [{ "schemes": { "beamApiKey": { "list": [] } } }],
        "defaultInputModes": MEDIA_TYPES,
        "defaultOutputModes": MEDIA_TYPES,
        "skills": skills(&profile.capabilities),
    });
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
