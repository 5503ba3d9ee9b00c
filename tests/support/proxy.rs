//! A TCP proxy that a test can cut, freeze and restore.

use std::{io, net::SocketAddr, path::PathBuf, time::Duration};

use sqlx::postgres::PgConnectOptions;
use tokio::{
    io::{
        AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy, copy_bidirectional, sink, split,
    },
    net::{TcpListener, TcpStream, UnixStream},
    sync::watch,
    time::sleep,
};
use tokio_util::{either::Either, task::AbortOnDropHandle};
use url::Url;

pub struct Proxy {
    pub address: SocketAddr,
    link: watch::Sender<Link>,
    upstream: watch::Sender<Option<Upstream>>,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Up,
    /// Up, but whatever the server says is this late.
    Slow(Duration),
    Cut,
    Frozen,
    /// Up, for new connections only.
    FailedOver,
}

#[derive(Clone)]
enum Upstream {
    Tcp(String),
    Unix(PathBuf),
}

impl Proxy {
    /// Also returns the URL that reaches the same database through the proxy.
    pub async fn before_postgres(database: &Url) -> (Self, Url) {
        let options: PgConnectOptions = database.as_str().parse().unwrap();
        let (host, port) = (options.get_host(), options.get_port());
        let folder = options.get_socket().cloned().or(host.starts_with('/').then(|| host.into()));
        let proxy = Self::start(Some(match folder {
            Some(folder) => Upstream::Unix(folder.join(format!(".s.PGSQL.{port}"))),
            None => Upstream::Tcp(format!("{host}:{port}")),
        }))
        .await;

        let mut url = database.clone();
        url.set_ip_host(proxy.address.ip()).unwrap();
        url.set_port(Some(proxy.address.port())).unwrap();
        let others = database.query_pairs().filter(|(name, _)| name != "host" && name != "port");
        url.query_pairs_mut().clear().extend_pairs(others);
        (proxy, url)
    }

    pub async fn before(server: SocketAddr) -> Self {
        Self::start(Some(Upstream::Tcp(server.to_string()))).await
    }

    /// For a server that must know the proxy's address before it has one of its own.
    pub async fn before_nothing() -> Self {
        Self::start(None).await
    }

    /// New connections go to `server`, or without one are closed at once.
    pub fn lead_to(&self, server: Option<SocketAddr>) {
        self.upstream.send_replace(server.map(|server| Upstream::Tcp(server.to_string())));
    }

    /// Closes every connection, and each new one at once: a server that has died.
    pub fn cut(&self) {
        self.link.send_replace(Link::Cut);
    }

    /// Passes nothing and closes nothing until the next change: a network that has gone silent.
    pub fn freeze(&self) {
        self.link.send_replace(Link::Frozen);
    }

    /// The open connections fall silent for good, at both ends, and new ones work.
    pub fn fail_over(&self) {
        self.link.send_replace(Link::FailedOver);
    }

    /// New connections get through again.
    pub fn restore(&self) {
        self.link.send_replace(Link::Up);
    }

    /// New connections get through, and each reply on them takes `delay`.
    pub fn restore_slowly(&self, delay: Duration) {
        self.link.send_replace(Link::Slow(delay));
    }

    async fn start(upstream: Option<Upstream>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (link, state) = watch::channel(Link::Up);
        let (upstream, present) = watch::channel(upstream);
        let serving = tokio::spawn(async move {
            loop {
                let (client, _) = listener.accept().await?;
                if let Some(upstream) = present.borrow().clone() {
                    tokio::spawn(carry(client, upstream, state.clone()));
                }
            }
        });
        Self { address, link, upstream, _serving: AbortOnDropHandle::new(serving) }
    }
}

async fn carry(
    mut client: TcpStream,
    upstream: Upstream,
    mut link: watch::Receiver<Link>,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut server = match upstream {
        Upstream::Tcp(address) => {
            let stream = TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            Either::Left(stream)
        }
        Upstream::Unix(path) => Either::Right(UnixStream::connect(path).await?),
    };
    let state = *link.borrow_and_update();
    if let Link::Slow(delay) = state {
        return carry_slowly(client, server, delay).await;
    }
    if matches!(state, Link::Up | Link::FailedOver) {
        // Any change ends the connection, even one that is undone before this task hears of it.
        tokio::select! {
            biased;
            _ = link.changed() => {}
            copied = copy_bidirectional(&mut client, &mut server) => return copied.map(drop),
        }
    }
    if *link.borrow() == Link::FailedOver {
        // Neither end learns that the other has given up.
        let _ = tokio::join!(discard(&mut client), discard(&mut server));
    }
    let _ = link.wait_for(|link| *link != Link::Frozen).await;
    Ok(())
}

async fn carry_slowly(
    mut client: TcpStream,
    server: impl AsyncRead + AsyncWrite,
    delay: Duration,
) -> io::Result<()> {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), split(server));
    let replies = async {
        let mut bytes = Vec::with_capacity(1 << 16);
        while from_server.read_buf(&mut bytes).await? > 0 {
            sleep(delay).await;
            to_client.write_all(&bytes).await?;
            bytes.clear();
        }
        Ok(())
    };
    tokio::select! {
        ended = replies => ended,
        ended = copy(&mut from_client, &mut to_server) => ended.map(drop),
    }
}

async fn discard(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<u64> {
    copy(stream, &mut sink()).await
}
