//! Where a listener listens.

use std::net::{AddrParseError, IpAddr, Ipv4Addr, SocketAddr};

use clap::Args;

use crate::support::output;

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

#[derive(Args)]
pub struct Bind {
    /// The interface and the port in one, such as 0.0.0.0:38400
    #[arg(conflicts_with_all = ["bind", "port"])]
    address: Option<SocketAddr>,
    /// The interface; 0.0.0.0 hears other machines and broadcasts [default: 127.0.0.1]
    #[arg(long, visible_alias = "host", value_name = "IP", value_parser = interface)]
    bind: Option<IpAddr>,
    /// The port [default: 38400 for UDP, 8402 for HTTP]
    #[arg(long)]
    port: Option<u16>,
}

impl Bind {
    pub fn address(&self, default_port: u16) -> SocketAddr {
        // With these flags `beacon-skill` listens on every interface.
        if self.port.is_some() && self.bind.is_none() {
            output::note("To hear other machines and broadcasts too, add --bind 0.0.0.0.");
        }
        let by_flags = (self.bind.unwrap_or(LOOPBACK), self.port.unwrap_or(default_port));
        self.address.unwrap_or(by_flags.into())
    }
}

fn interface(text: &str) -> Result<IpAddr, AddrParseError> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("localhost") { Ok(LOOPBACK) } else { text.parse() }
}
