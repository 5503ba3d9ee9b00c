//! `beacon udp`.

use std::{
    io::ErrorKind,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    num::{NonZeroU8, NonZeroU16},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use beam_client::beacon::{Envelope, MAX_DATAGRAM_BYTES};
use clap::{Args, Subcommand};
use tokio::{
    net::{UdpSocket, lookup_host},
    time::sleep,
};

use super::{
    Keys,
    bind::Bind,
    message::Content,
    received::Via,
    receiver::{Listening, Receiver},
    route::Route,
};
use crate::support::{input, output, session::Session, signals::Interrupt};

const DEFAULT_PORT: u16 = 38400;

#[derive(Subcommand)]
pub enum Command {
    /// Send a signed message as one datagram, to which no answer comes
    Send(Send),
    /// Print the envelopes that arrive, each with its verdict; nothing is ever sent back
    Listen {
        #[command(flatten)]
        bind: Bind,
        /// Stop when nothing has come for this long, such as 30 or 5m
        #[arg(long, value_name = "TIME", value_parser = input::span)]
        timeout: Option<Duration>,
        #[command(flatten)]
        options: Listening,
    },
}

#[derive(Args)]
pub struct Send {
    /// Such as 192.168.1.20, or with its port 192.168.1.20:38400
    host: String,
    /// Left out if HOST has it
    port: Option<String>,
    #[command(flatten)]
    content: Content,
    /// Allow a broadcast address
    #[arg(long)]
    broadcast: bool,
    /// The datagram's time to live, over IPv4
    #[arg(long, value_name = "HOPS")]
    ttl: Option<NonZeroU8>,
    /// Print its frame, and send nothing
    #[arg(long, visible_alias = "dry-run")]
    print: bool,
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        match self {
            Self::Send(Send { host, port, content, broadcast, ttl, print }) => {
                let (address, text) = address_and_text(host.trim(), port)?;
                let draft = content.with_text(text)?.draft(Some(format!("udp:{address}")))?;
                let route = Route { udp: Some(address), broadcast, ttl, print, inbox: None };
                route.send(session, keys, draft, "The message").await
            }
            Self::Listen { bind, timeout, options } => {
                let receiver = Receiver::new(options, Via::Udp, session.output);
                listen(bind.address(DEFAULT_PORT), timeout, receiver).await
            }
        }
    }
}

/// The word after a host is its port, and the word after `HOST:PORT` is the text.
fn address_and_text(host: &str, next: Option<String>) -> Result<(String, Option<String>)> {
    let ip = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    if ip.is_err() && host.contains(':') {
        return Ok((host.to_owned(), next));
    }
    let port = next.and_then(|port| port.trim().parse::<NonZeroU16>().ok());
    let port = port.with_context(|| format!("{host} must be followed by a port, 1 to 65535"))?;
    let address = match ip {
        Ok(ip) => SocketAddr::new(ip, port.get()).to_string(),
        Err(_) => format!("{host}:{port}"),
    };
    Ok((address, None))
}

pub async fn send(
    address: &str,
    broadcast: bool,
    ttl: Option<NonZeroU8>,
    envelope: &Envelope,
) -> Result<()> {
    let frame = envelope.frame();
    let size = frame.len();
    ensure!(
        size <= MAX_DATAGRAM_BYTES,
        "the frame has {size} bytes, and a datagram holds {MAX_DATAGRAM_BYTES}"
    );
    let send = async || -> Result<usize> {
        // No answer tells which address listens, and Beacon's listeners are on IPv4.
        let addresses =
            lookup_host(address.trim()).await.context("it must be a HOST:PORT that resolves")?;
        let target = addresses.min_by_key(SocketAddr::is_ipv6).context("it has no address")?;
        let any: IpAddr = if target.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let socket = UdpSocket::bind((any, 0)).await?;
        socket.set_broadcast(broadcast)?;
        if let Some(ttl) = ttl {
            socket.set_ttl(ttl.get().into())?;
        }
        match socket.send_to(frame.as_bytes(), target).await {
            Err(error) if error.kind() == ErrorKind::PermissionDenied && !broadcast => {
                Err(error).context("a broadcast address takes --broadcast")
            }
            sent => Ok(sent?),
        }
    };
    send().await.map(drop).with_context(|| format!("cannot send to {address}"))
}

async fn listen(
    address: SocketAddr,
    timeout: Option<Duration>,
    mut receiver: Receiver,
) -> Result<()> {
    let mut interrupt = Interrupt::watch()?;
    let socket =
        UdpSocket::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    output::note(format_args!("Listening on udp:{} until Ctrl-C.", socket.local_addr()?));

    let mut datagram = vec![0; MAX_DATAGRAM_BYTES];
    while !receiver.has_enough() {
        let (size, source) = tokio::select! {
            received = socket.recv_from(&mut datagram) => received.context("cannot receive")?,
            () = sleep(timeout.unwrap_or_default()), if timeout.is_some() => break,
            () = interrupt.received() => break,
        };
        if receiver.receive(&datagram[..size])?.is_empty() {
            output::note(format_args!("{size} bytes from {source} hold no envelope"));
        }
    }
    Ok(())
}
