//! `beacon udp`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use beam_client::beacon::{Envelope, MAX_DATAGRAM_BYTES};
use clap::Subcommand;
use tokio::net::{UdpSocket, lookup_host};

use super::{
    Keys,
    message::Content,
    receiver::{Listening, Receiver},
    route::Route,
};
use crate::support::{output, session::Session, signals::Interrupt};

#[derive(Subcommand)]
pub enum Command {
    /// Send a signed message as one datagram, to which no answer comes
    Send {
        /// Such as 192.168.1.20:38400
        #[arg(value_name = "HOST:PORT")]
        address: String,
        #[command(flatten)]
        content: Content,
        /// Allow a broadcast address
        #[arg(long)]
        broadcast: bool,
    },
    /// Print the envelopes that arrive, each with its verdict; nothing is ever sent back
    Listen {
        /// 0.0.0.0:38400 hears other machines and broadcasts
        #[arg(default_value = "127.0.0.1:38400")]
        address: SocketAddr,
        #[command(flatten)]
        options: Listening,
    },
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        match self {
            Self::Send { address, content, broadcast } => {
                let draft = content.draft(Some(format!("udp:{}", address.trim())))?;
                let route = Route { udp: Some(address), broadcast, ..Route::default() };
                route.send(session, keys, draft, "The message").await
            }
            Self::Listen { address, options } => {
                listen(address, Receiver::new(options, session.output)).await
            }
        }
    }
}

pub async fn send(address: &str, broadcast: bool, envelope: &Envelope) -> Result<()> {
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
        Ok(socket.send_to(frame.as_bytes(), target).await?)
    };
    send().await.map(drop).with_context(|| format!("cannot send to {address}"))
}

async fn listen(address: SocketAddr, mut receiver: Receiver) -> Result<()> {
    let mut interrupt = Interrupt::watch()?;
    let socket =
        UdpSocket::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    output::note(format_args!("Listening on udp:{} until Ctrl-C.", socket.local_addr()?));

    let mut datagram = vec![0; MAX_DATAGRAM_BYTES];
    while !receiver.has_enough() {
        let (size, source) = tokio::select! {
            received = socket.recv_from(&mut datagram) => received.context("cannot receive")?,
            () = interrupt.received() => break,
        };
        if receiver.receive(&datagram[..size])?.is_empty() {
            output::note(format_args!("{size} bytes from {source} hold no envelope"));
        }
    }
    Ok(())
}
