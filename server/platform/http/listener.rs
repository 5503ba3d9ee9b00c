//! Accepting connections, and speaking HTTP/1.1 on each.

use std::{
    convert::Infallible,
    io,
    net::{IpAddr, SocketAddr},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use axum::{Router, body::Body, response::IntoResponse};
use futures_util::FutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::{Domain, Socket, Type};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::{Connection, connections::ConnectionCaps, edge};
use crate::platform::{
    Platform,
    error::{Refusal, Result},
};

/// The most that a request's line and headers may take.
const MAX_HEAD_BYTES: usize = 64 * 1024;

/// Connections over a cap that are told why. Any more are just closed.
const MAX_BEING_REFUSED: usize = 64;

/// Room for every agent of a node that reconnects at once. The kernel may allow less.
const BACKLOG: i32 = 16_384;

pub fn bind(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// Serves `router` until the shutdown reaches its `closing` stage.
pub async fn serve(platform: Platform, listener: TcpListener, router: Router) {
    let connections = ConnectionCaps::new(&platform.config);
    let refusing = Arc::new(Semaphore::new(MAX_BEING_REFUSED));
    while let Some(accepted) = platform.tasks.closing.run_until_cancelled(listener.accept()).await {
        let (stream, ip) = match accepted {
            Ok((stream, address)) => (stream, address.ip()),
            Err(error) => {
                // Most likely out of file descriptors, which only a pause can cure.
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        match admit(&platform, &connections, ip) {
            Ok(connection) => {
                let conversation =
                    converse(platform.clone(), router.clone(), stream, ip, connection);
                platform.tasks.connections.spawn(conversation);
            }
            Err(refusal) => {
                metrics::counter!("beam_connections_refused_total").increment(1);
                if let Ok(turn) = refusing.clone().try_acquire_owned() {
                    tokio::spawn(refuse(stream, refusal).map(|()| drop(turn)));
                }
            }
        }
    }
}

fn admit(platform: &Platform, all: &Arc<ConnectionCaps>, ip: IpAddr) -> Result<Arc<Connection>> {
    let connection = all.admit()?;
    // A proxy's connections carry many clients. Their sockets are counted at the upgrade.
    if !platform.config.trusted_proxies.contains(ip) {
        connection.mark_unproven(ip)?;
    }
    Ok(connection)
}

async fn converse(
    platform: Platform,
    router: Router,
    stream: TcpStream,
    ip: IpAddr,
    connection: Arc<Connection>,
) {
    // Either can only fail on a connection that is gone, which the first read will show.
    let _ = stream.set_nodelay(true);
    // Ends a connection whose client has stopped reading what it asked for.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(Duration::from_secs(60)));

    let service = service_fn(|request: hyper::Request<_>| {
        let request = request.map(Body::new);
        edge::handle(platform.clone(), router.clone(), ip, connection.clone(), request)
            .map(Ok::<_, Infallible>)
    });
    let conversation = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(platform.config.http_timeout)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut conversation = pin!(conversation);
    // An error here is the client's: it left, stalled or does not speak HTTP.
    if platform.tasks.closing.run_until_cancelled(conversation.as_mut()).await.is_none() {
        conversation.as_mut().graceful_shutdown();
        let _ = conversation.await;
    }
}

async fn refuse(stream: TcpStream, refusal: Refusal) {
    let service =
        service_fn(|_| std::future::ready(Ok::<_, Infallible>(refusal.clone().into_response())));
    let once =
        http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    let _ = timeout(Duration::from_secs(1), once).await;
}
