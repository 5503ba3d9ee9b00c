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
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::{Domain, Socket, Type};
use tokio::{
    io::{copy, sink},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tower::ServiceBuilder;

use super::{
    Connection,
    client_stream::{ClientStream, IDLE_BYTES, MAX_HEAD_BYTES},
    connections::ConnectionCaps,
    cors, edge,
};
use crate::platform::{
    Platform,
    budget::{Charge, Need},
    error::{Refusal, Result},
};

/// What a client does not read stays in the node's memory, where it is counted. Left to itself,
/// the kernel would take megabytes of it for each connection.
#[cfg(target_os = "linux")]
const MAX_UNSENT_IN_KERNEL: u32 = 32 * 1024;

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
    let connections = ConnectionCaps::new(&platform);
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
            Ok((connection, memory)) => {
                tune(&stream);
                let stream = ClientStream::new(stream, connection.clone(), memory);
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

/// Returns the connection's place, and its memory.
fn admit(
    platform: &Platform,
    caps: &Arc<ConnectionCaps>,
    ip: IpAddr,
) -> Result<(Arc<Connection>, Charge)> {
    let connection = caps.admit()?;
    let memory = if platform.config.trusted_proxies.contains(ip) {
        platform.memory.of_node()
    } else {
        connection.mark_unproven(ip)?;
        platform.memory.of_address(ip.into())
    };
    // It may be bringing a result.
    Ok((connection, memory.charge(IDLE_BYTES, Need::Finishing)?))
}

/// These can only fail on a connection that is gone, which the first read will show.
fn tune(stream: &TcpStream) {
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    {
        let socket = socket2::SockRef::from(stream);
        let _ = socket.set_tcp_notsent_lowat(MAX_UNSENT_IN_KERNEL);
        // Ends a connection whose client has stopped reading what it asked for.
        let _ = socket.set_tcp_user_timeout(Some(Duration::from_secs(60)));
    }
}

async fn converse(
    platform: Platform,
    router: Router,
    stream: ClientStream,
    ip: IpAddr,
    connection: Arc<Connection>,
) {
    let service = tower::service_fn(|request: hyper::Request<_>| {
        let request = request.map(Body::new);
        edge::handle(platform.clone(), router.clone(), ip, connection.clone(), request)
            .map(Ok::<_, Infallible>)
    });
    // Around the edge, so that a page can read its refusals too.
    let service = ServiceBuilder::new()
        .option_layer(cors::layer(&platform.config.cors_origins))
        .service(service);
    let conversation = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(platform.config.http_timeout)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(service))
        .with_upgrades();
    let mut conversation = pin!(conversation);
    // An error here is the client's: it left, stalled or does not speak HTTP.
    if platform.tasks.closing.run_until_cancelled(conversation.as_mut()).await.is_none() {
        conversation.as_mut().graceful_shutdown();
        let _ = conversation.await;
    }
}

async fn refuse(mut stream: TcpStream, refusal: Refusal) {
    let service =
        service_fn(|_| std::future::ready(Ok::<_, Infallible>(refusal.clone().into_response())));
    let once = async {
        let mut http = http1::Builder::new();
        http.keep_alive(false).max_buf_size(MAX_HEAD_BYTES);
        http.serve_connection(TokioIo::new(&mut stream), service).await.ok()?;
        // A body that was left unread would reset the connection, and the refusal with it.
        copy(&mut stream, &mut sink()).await.ok()
    };
    let _ = timeout(Duration::from_secs(1), once).await;
}
