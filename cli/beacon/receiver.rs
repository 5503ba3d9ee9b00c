//! What both listeners do with what arrives.

use std::num::NonZeroUsize;

use anyhow::Result;
use beam_client::beacon::{Receipt, decode_body};
use chrono::Utc;
use clap::Args;

use super::{
    known_keys::{GivenKeys, KnownKeys},
    received::{Entry, Via},
    replays::Replays,
    sighting::Sighting,
};
use crate::support::output::{self, Output};

const REMEMBERED_NONCES: usize = 50_000;

#[derive(Args)]
pub struct Listening {
    /// Stop after this many accepted envelopes
    #[arg(long)]
    count: Option<NonZeroUsize>,
    /// Do not keep the accepted envelopes for `inbox list`
    #[arg(long)]
    no_write: bool,
    #[command(flatten)]
    known: GivenKeys,
}

pub struct Receiver {
    options: Listening,
    via: Via,
    output: Output,
    known: KnownKeys,
    replays: Replays,
    accepted: usize,
}

impl Receiver {
    pub fn new(options: Listening, via: Via, output: Output) -> Self {
        let (known, replays) =
            (options.known.with_trusted(), Replays::with_capacity(REMEMBERED_NONCES));
        Self { options, via, output, known, replays, accepted: 0 }
    }

    /// Judges, keeps and prints each envelope of a request body or a datagram.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<Vec<Receipt>> {
        let mut receipts = Vec::new();
        for decoded in decode_body(&String::from_utf8_lossy(bytes)) {
            let sighting = self.known.judge(decoded, |fresh| self.replays.admit(fresh, Utc::now()));
            self.keep(&sighting);
            sighting.show(self.output)?;
            self.accepted += usize::from(sighting.receipt.accepted);
            receipts.push(sighting.receipt);
        }
        Ok(receipts)
    }

    pub fn has_enough(&self) -> bool {
        self.options.count.is_some_and(|count| self.accepted >= count.get())
    }

    /// A listener also runs where nothing can be written, and then only prints.
    fn keep(&self, sighting: &Sighting) {
        if !self.options.no_write
            && let Some(Err(error)) = Entry::of(sighting, self.via).map(|entry| entry.save())
        {
            output::note(format_args!("warning: the envelope is not kept: {error:#}"));
        }
    }
}
