//! `presence mcp`: the process around [`beam_presence::mcp`].

use std::{env, process};

use anyhow::Result;
use beam_presence::mcp::Server;

use super::endpoint::Endpoint;
use crate::support::signals::Interrupt;

pub async fn serve(endpoint: Endpoint) -> Result<()> {
    let mut interrupt = Interrupt::watch()?;
    let server = Server::new(endpoint.client(), env::current_dir()?);
    server.serve_stdio(interrupt.received()).await?;
    // The runtime would wait for a read from stdin, which cannot be cancelled.
    process::exit(0)
}
