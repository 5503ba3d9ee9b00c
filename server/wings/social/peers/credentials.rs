//! What a key that may be new here comes with.

use axum::{extract::FromRequestParts, http::request::Parts};

use crate::platform::{
    error::{Refusal, Result},
    http::{Peer, Presented},
    limits::Address,
};

pub struct Credentials {
    pub address: Address,
    pub invitation: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Credentials {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Ok(Presented { invitation, .. }) = Presented::from_request_parts(parts, state).await;
        Ok(Self { address: Peer::of(&parts.extensions)?.ip.into(), invitation })
    }
}
