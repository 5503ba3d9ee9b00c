//! The door for other directories. `docs/federation-wire.md` describes it.

use axum::{Json, Router, http::HeaderMap, response::Response, routing::get};
use beam_federation::{Introduction, MAX_BODY_BYTES};

use crate::{
    delivery::{Broker, Exchange},
    platform::{
        error::Result,
        http::{BodyBytes, Peer, Provides, Service},
    },
};

pub fn routes<S: Provides<Broker> + Provides<Exchange>>() -> Router<S> {
    Router::new().route("/federation", get(introduce).post(receive))
}

async fn introduce(broker: Service<Broker>) -> Result<Json<Introduction>> {
    broker.federation().introduce().await.map(Json)
}

async fn receive(
    exchange: Service<Exchange>,
    client: Peer,
    headers: HeaderMap,
    BodyBytes(body): BodyBytes<MAX_BODY_BYTES>,
) -> Result<Response> {
    exchange.receive(client.ip.into(), &headers, &body).await
}
