//! Envelopes by UDP. Nothing is ever sent back: a datagram's source can be forged, and a reply
//! would go to its victim.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::Arc,
};

use futures_util::FutureExt;
use tokio::net::UdpSocket;

use super::{Arrival, BeaconInbox};
use crate::{platform::tasks::contain_panic, wings::social::peers::Credentials};

/// For the same reason all datagrams share one allowance, under an address that no caller has.
const ANY_SOURCE: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);

/// Returns the bound address, and listens until the server closes its doors.
pub async fn listen(inbox: &Arc<BeaconInbox>, address: SocketAddr) -> io::Result<SocketAddr> {
    let socket = UdpSocket::bind(address).await?;
    let bound = socket.local_addr()?;
    inbox
        .platform
        .tasks
        .connections
        .spawn(inbox.platform.tasks.essential(read(inbox.clone(), socket)));
    Ok(bound)
}

/// One datagram at a time keeps their order, and leaves the queueing to the kernel's buffer.
async fn read(inbox: Arc<BeaconInbox>, socket: UdpSocket) {
    let credentials = Credentials { address: ANY_SOURCE.into(), invitation: None };
    let arrival = Arrival { credentials, host: None, inbox_of: None };
    let mut buffer = vec![0; u16::MAX.into()];
    let closing = &inbox.platform.tasks.closing;
    while let Some(received) = closing.run_until_cancelled(socket.recv(&mut buffer)).await {
        match received {
            Ok(length) => {
                let receive = inbox.receive(&buffer[..length], &arrival).map(Ok);
                let _ = contain_panic(receive).await;
            }
            Err(error) => tracing::warn!(%error, "a datagram could not be read"),
        }
    }
}
