//! What one signature check costs, by the library's strict function and as a directory does it.

use std::time::Instant;

use anyhow::{Result, ensure};
use beam_protocol::{PublicKey, SecretKey, Signature};

use super::figures::Figures;

const CHECKS: usize = 8192;
/// As many as sign in `round-trips`.
const BUSY_KEYS: usize = 64;

/// About the signed text of an intent with a payload of 200 bytes.
type Text = [u8; 400];
type Signed = (PublicKey, Text, Signature);

pub fn run() -> Result<Vec<Figures>> {
    let (by_new_keys, by_busy_keys) = (sign_with(CHECKS), sign_with(BUSY_KEYS));
    Ok(vec![
        time("verify_strict", &by_new_keys, PublicKey::verifies_by_reference)?,
        time("a new key", &by_new_keys, PublicKey::verifies)?,
        time("a busy key", &by_busy_keys, PublicKey::verifies)?,
    ])
}

fn sign_with(keys: usize) -> Vec<Signed> {
    let keys: Vec<_> = (0..keys).map(|_| SecretKey::generate()).collect();
    let sign = |key: &SecretKey| {
        let text: Text = rand::random();
        (key.public_key(), text, key.sign(&text))
    };
    keys.iter().cycle().take(CHECKS).map(sign).collect()
}

fn time(
    work: &str,
    signed: &[Signed],
    check: fn(&PublicKey, &[u8], &Signature) -> bool,
) -> Result<Figures> {
    let started = Instant::now();
    let all_good = signed.iter().all(|(key, text, signature)| check(key, text, signature));
    let micros = started.elapsed().as_secs_f64() * 1e6;
    ensure!(all_good, "a good signature did not verify");
    Ok(Figures::new(work).with("microseconds", micros / signed.len() as f64))
}
