//! What `NATS_URL` says: the servers, and one login for all of them.

use anyhow::Context;
use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

pub struct NatsServers {
    pub addresses: Vec<ServerAddr>,
}

impl NatsServers {
    pub fn parse(urls: &str) -> anyhow::Result<Self> {
        let addresses = urls.split(',').map(|url| url.trim().parse().ok()).collect::<Option<_>>();
        // Not the parser's own error, which may quote a password.
        let example = "NATS_URL must look like nats://user:password@host:4222";
        Ok(Self { addresses: addresses.context(example)? })
    }

    /// With the first login that any of the URLs has.
    pub fn options(&self) -> ConnectOptions {
        let options = ConnectOptions::new().name("beam-directory");
        let login = self.addresses.iter().find_map(|url| Some((url.username()?, url.password())));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        match login {
            Some((user, Some(password))) => {
                options.user_and_password(decode(user), decode(password))
            }
            Some((token, None)) => options.token(decode(token)),
            None => options,
        }
    }
}
