//! Who is at each end of what goes between two directories.

use beam_federation::{Intent, Message, Task};
use beam_protocol::{Address, AddressDomain, Nonce};
use chrono::{DateTime, Utc};

use crate::delivery::handover::Handover;

/// The two domains that a request is between.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Pair {
    pub home: AddressDomain,
    pub peer: AddressDomain,
}

/// The two agents of an intent that goes from one directory to another.
#[derive(Debug, Clone)]
pub struct Crossing {
    pub own: Address,
    pub remote: Address,
    /// The remote agent is its sender.
    pub inbound: bool,
    /// Until when a remote sender waits for news, which can be after the deadline here.
    pub awaited_until: Option<DateTime<Utc>>,
}

impl Crossing {
    pub fn outbound(own: Address, remote: Address) -> Self {
        Self { own, remote, inbound: false, awaited_until: None }
    }

    pub fn pair(&self) -> Pair {
        Pair { home: self.own.domain().clone(), peer: self.remote.domain().clone() }
    }

    /// How a message of ours names the intent with this nonce.
    pub fn task(&self, nonce: &Nonce) -> Task {
        Task { from: self.own.clone(), to: self.remote.clone(), nonce: nonce.clone() }
    }

    /// The message that hands `intent` to the remote agent's directory.
    pub fn offer(&self, handover: &Handover, queue: bool, now: DateTime<Utc>) -> Message {
        Message::Intent(Box::new(Intent {
            from: self.own.clone(),
            to: self.remote.clone(),
            frame: handover.intent.original_frame().into_owned(),
            key: *handover.intent.sender_key(),
            queue,
            timeout: (handover.deadline - now).as_seconds_f64(),
            traceparent: handover.traceparent,
        }))
    }
}
