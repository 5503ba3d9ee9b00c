//! A RustChain node, which holds the balances. A directory holds none.

use beam_protocol::beacon::rtc::{Address, SignedTransfer};
use reqwest::Method;
use serde_json::{Map, Value};

use super::remote::{self, read_object};
use crate::{Result, transport::Transport};

/// The node at one URL. There is no default one.
#[derive(Debug, Clone)]
pub struct RtcNode(Transport);

impl RtcNode {
    /// The node at `url`, which is not contacted yet.
    pub fn new(url: &str) -> Result<Self> {
        Transport::new(remote::parse_url(url)?).map(Self)
    }

    /// The node's answer on the balance of `address`.
    pub async fn balance(&self, address: Address) -> Result<Map<String, Value>> {
        let request = self.0.request(Method::GET, &[&"wallet", &"balance"]);
        read_object(request.query(&[("miner_id", address)])).await
    }

    /// Posts a transfer, once: after a network error it may or may not have been made.
    pub async fn pay(&self, transfer: &SignedTransfer) -> Result<Map<String, Value>> {
        read_object(
            self.0.request(Method::POST, &[&"wallet", &"transfer", &"signed"]).json(transfer),
        )
        .await
    }
}
