//! `GET /ws`: everything that can be refused is refused before the upgrade, since the published
//! TypeScript client hangs when it is closed after.

use axum::{
    extract::Request,
    http::{
        StatusCode,
        header::{
            CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE,
        },
    },
    response::{IntoResponse, Response},
};
use beam_protocol::{BeamId, DEFAULT_MAX_FRAME_BYTES};
use serde::Deserialize;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Sockets,
    session::{Session, SocketOptions},
    stream::{IDLE_BYTES, Stream},
};
use crate::{
    directory::auth::{Auth, Caller},
    platform::{
        budget::Need,
        error::{Because, ErrorCode, Refusal, Result},
        http::{Peer, Provides, Query, Service},
        schemas,
        text::Flag,
    },
};

pub fn routes<S: Provides<Sockets> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(open_socket))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct SocketQuery {
    #[serde(alias = "beam_id")]
    #[param(value_type = schemas::BeamId, inline)]
    beam_id: BeamId,
    /// Join the agent's other shared sockets in a pool, instead of replacing them.
    #[serde(default)]
    #[param(value_type = Option<bool>)]
    shared: Flag,
    /// The largest frame to deliver, in bytes; 4,096 unless given.
    #[serde(alias = "max_frame")]
    #[param(value_type = Option<u64>, minimum = 1, maximum = 4_294_967_295_u32)]
    max_frame: Option<std::num::NonZeroU32>,
}

/// Open a WebSocket
///
/// With an API key it is proven at once.
#[utoipa::path(get, path = "/ws", tag = "Intents", security((), ("apiKey" = [])), params(SocketQuery), responses((status = 101, description = "The socket is open")))]
async fn open_socket(
    sockets: Service<Sockets>,
    caller: Option<Caller>,
    peer: Peer,
    Query(query): Query<SocketQuery>,
    mut request: Request,
) -> Result<Response> {
    let account = sockets.auth.recheck(&query.beam_id, None).await?;
    match &caller {
        _ if query.beam_id.is_echo() => {
            return Err(ErrorCode::Forbidden.because("the echo agent takes no socket"));
        }
        Some(caller) => caller.check_is(&query.beam_id)?,
        None => peer.connection.mark_unproven(peer.ip)?,
    }
    if sockets.platform.tasks.draining.is_cancelled() {
        return Err(Refusal::shutting_down());
    }
    let accept = accept_key(&request)
        .ok_or_else(|| Refusal::invalid("this route takes only a WebSocket upgrade, version 13"))?;
    let options = SocketOptions {
        shared: query.shared.0 || caller.as_ref().is_some_and(|caller| caller.shared),
        max_frame: query.max_frame.map_or(DEFAULT_MAX_FRAME_BYTES, |bytes| bytes.get() as usize),
        proof: caller.as_ref().map(Caller::proof),
    };
    let (memory, address) = (&sockets.platform.memory, peer.ip.into());
    let memory = match caller {
        Some(_) => memory.of_agent(&account.beam_id, Some(address)),
        None => memory.of_strangers(address),
    };
    let memory = memory.charge(IDLE_BYTES, Need::New)?;

    let upgrade = hyper::upgrade::on(&mut request);
    let shared = sockets.0.clone();
    // Boxed, so that the socket's task keeps no room for what only opening it needs.
    let opening = Box::pin(async move {
        Some(Session::new(shared, Stream::open(upgrade, memory).await?, account, peer, options))
    });
    sockets.platform.tasks.connections.spawn(async move {
        // It fails only if the client has left.
        let Some(session) = opening.await else { return };
        session.run().await;
    });
    let headers =
        [(CONNECTION, "upgrade"), (UPGRADE, "websocket"), (SEC_WEBSOCKET_ACCEPT, &accept)];
    Ok((StatusCode::SWITCHING_PROTOCOLS, headers).into_response())
}

fn accept_key(request: &Request) -> Option<String> {
    let headers = request.headers();
    let wanted = headers.get(UPGRADE)?.as_bytes().eq_ignore_ascii_case(b"websocket")
        && headers.get(SEC_WEBSOCKET_VERSION)? == "13";
    wanted.then_some(headers.get(SEC_WEBSOCKET_KEY)?).map(|key| derive_accept_key(key.as_bytes()))
}
