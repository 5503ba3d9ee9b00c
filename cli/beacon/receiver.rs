//! What both listeners do with what arrives.

use std::num::NonZeroUsize;

use anyhow::Result;
use beam_client::beacon::{Receipt, decode_body};
use chrono::Utc;
use clap::Args;

use super::{replays::Replays, sighting::KnownKeys};
use crate::support::output::Output;

const REMEMBERED_NONCES: usize = 50_000;

#[derive(Args)]
pub struct Listening {
    /// Stop after this many accepted envelopes
    #[arg(long)]
    count: Option<NonZeroUsize>,
    #[command(flatten)]
    known: KnownKeys,
}

pub struct Receiver {
    options: Listening,
    output: Output,
    replays: Replays,
    accepted: usize,
}

impl Receiver {
    pub fn new(options: Listening, output: Output) -> Self {
        Self { options, output, replays: Replays::with_capacity(REMEMBERED_NONCES), accepted: 0 }
    }

    /// Judges and prints each envelope of a request body or a datagram.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<Vec<Receipt>> {
        let mut receipts = Vec::new();
        for decoded in decode_body(&String::from_utf8_lossy(bytes)) {
            let sighting =
                self.options.known.judge(decoded, |fresh| self.replays.admit(fresh, Utc::now()));
            sighting.show(self.output)?;
            self.accepted += usize::from(sighting.receipt.accepted);
            receipts.push(sighting.receipt);
        }
        Ok(receipts)
    }

    pub fn has_enough(&self) -> bool {
        self.options.count.is_some_and(|count| self.accepted >= count.get())
    }
}
