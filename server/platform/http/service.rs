//! How a handler gets the services that it needs, and no others.

use std::{convert::Infallible, ops::Deref, sync::Arc};

use axum::{extract::FromRequestParts, http::request::Parts};

/// A router's state that holds a `T`. A feature's routes name what they need with this bound,
/// and so need not know the type that holds everything.
pub trait Provides<T>: Clone + Send + Sync + 'static {
    fn provide(&self) -> &Arc<T>;
}

/// Extracts a service.
pub struct Service<T>(pub Arc<T>);

impl<T: Send + Sync, S: Provides<T>> FromRequestParts<S> for Service<T> {
    type Rejection = Infallible;

    async fn from_request_parts(_: &mut Parts, state: &S) -> Result<Self, Infallible> {
        Ok(Self(state.provide().clone()))
    }
}

impl<T> Deref for Service<T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0
    }
}
