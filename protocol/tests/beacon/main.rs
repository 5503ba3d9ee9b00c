//! The Beacon protocol: against the output of `beacon-skill` 2.16.1, and against bad input.

#![cfg(test)]

mod accords;
mod decoding;
mod envelopes;
mod keys;
mod vectors;

use std::fmt::Debug;

use beam_protocol::{
    SecretKey,
    beacon::{BeaconId, Draft, Reason, Rejection, VerifiedEnvelope},
};

fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed(&[seed; 32])
}

fn id(seed: u8) -> BeaconId {
    BeaconId::of(&key(seed).public_key())
}

fn verified(seed: u8, draft: impl Into<Draft>) -> VerifiedEnvelope {
    draft.into().sign(&key(seed)).unwrap().verify(None).unwrap()
}

#[track_caller]
fn reason(outcome: Result<impl Debug, Rejection>) -> Reason {
    outcome.unwrap_err().reason
}
