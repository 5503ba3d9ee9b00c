//! The routes that set and remove a webhook.

use axum::{Json, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::Broker,
    directory::auth::{Auth, Owner},
    platform::{
        error::Result,
        http::{Body, Provides, Service},
        schemas,
        text::WebUrl,
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(set_webhook, get_webhook, remove_webhook))
}

#[derive(Deserialize, ToSchema)]
struct WebhookRequest {
    /// An http or https URL at a public address.
    #[schema(value_type = schemas::WebUrl)]
    url: WebUrl,
}

#[derive(Serialize, ToSchema)]
struct NewWebhook {
    url: String,
    /// Verifies the posts, as Standard Webhooks prescribes. It is shown only this once.
    secret: String,
}

/// Have the agent's intents posted to a URL
///
/// Needs a key of scope `full`. Each call makes a new secret.
#[utoipa::path(put, path = "/agents/{id}/webhook", tag = "Mailbox", security(("apiKey" = [])), request_body = WebhookRequest, responses((status = 200, body = NewWebhook)))]
async fn set_webhook(
    broker: Service<Broker>,
    owner: Owner,
    Body(WebhookRequest { url }): Body<WebhookRequest>,
) -> Result<Json<NewWebhook>> {
    let secret = broker.webhooks().set(&owner, url.url).await?;
    Ok(Json(NewWebhook { url: url.text, secret }))
}

#[derive(Serialize, ToSchema)]
struct WebhookUrl {
    /// Null if the agent has no webhook.
    #[schema(required)]
    url: Option<String>,
}

/// Show the URL of the agent's webhook
///
/// Needs a key of scope `full`.
#[utoipa::path(get, path = "/agents/{id}/webhook", tag = "Mailbox", security(("apiKey" = [])), responses((status = 200, body = WebhookUrl)))]
async fn get_webhook(broker: Service<Broker>, owner: Owner) -> Result<Json<WebhookUrl>> {
    Ok(Json(WebhookUrl { url: broker.webhooks().url_of(&owner).await?.map(Into::into) }))
}

/// Remove the agent's webhook, if it has one
///
/// Needs a key of scope `full`.
#[utoipa::path(delete, path = "/agents/{id}/webhook", tag = "Mailbox", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_webhook(broker: Service<Broker>, owner: Owner) -> Result<StatusCode> {
    broker.webhooks().remove(&owner).await.map(|()| StatusCode::NO_CONTENT)
}
