//! Where the clients find the daemon, and how they start one.

use std::{
    env, io,
    num::ParseIntError,
    path,
    process::{Command, Stdio},
};

use beam_presence::{client::Client, home::Home, wire::DEFAULT_PORT};
use clap::Args;

use super::serve::DETACHED;

#[derive(Clone, Copy, Args)]
pub struct Endpoint {
    /// The daemon's port on 127.0.0.1
    #[arg(long, global = true, env = "BEACON_PORT")]
    #[arg(default_value_t = DEFAULT_PORT, value_parser = port)]
    pub port: u16,
}

impl Endpoint {
    /// To the clients of agent-beacon, port 0 is the default one.
    pub fn or_default(self) -> Self {
        if self.port == 0 { Self { port: DEFAULT_PORT } } else { self }
    }

    /// A client that starts a daemon when it needs one.
    pub fn client(self) -> Client {
        Client::new(self.port).launching(background_daemon)
    }
}

/// A variable that is set to nothing counts as unset.
fn port(text: &str) -> Result<u16, ParseIntError> {
    if text.trim().is_empty() { Ok(DEFAULT_PORT) } else { text.trim().parse() }
}

/// A daemon that shares if the home has that on record.
pub fn background_daemon(port: u16) -> io::Result<Command> {
    let mut daemon = Command::new(env::current_exe()?);
    daemon.args(["presence", "serve", DETACHED, "--port", &port.to_string()]).stdin(Stdio::null());
    // It outlives the project that it was started from, and must not keep that directory busy.
    daemon.current_dir("/").env("BEACON_HOME", path::absolute(Home::from_env()?.path())?);
    Ok(daemon)
}
