//! The check of a signature. It accepts exactly what `verify_strict` does, in less time.
//!
//! `verify_strict` refuses a key or an R of small order and an unreduced s, and then compares R with
//! the encoding of sB - kA. A weak key is refused when it is read. That encoding is canonical, so R
//! needs no decompression: it has small order only if it is one of eight strings of bytes.
//!
//! Most of the time goes to doubling A 253 times. With 2^128 A at hand, k splits into two halves that
//! share 128 doublings. The halves add up to k as integers, so this is exact for a key of any order.

use std::sync::LazyLock;

use curve25519_dalek::{EdwardsPoint, Scalar, constants::EIGHT_TORSION, scalar::HalfWidthScalar};
use ed25519_dalek::{Signature, Verifier, VerifyingKey};
use quick_cache::sync::Cache;
use sha2::{Digest, Sha512};

/// About 4 MiB.
const MAX_SIGNERS: usize = 16_384;

static SMALL_ORDER: LazyLock<[[u8; 32]; 8]> =
    LazyLock::new(|| EIGHT_TORSION.map(|point| point.compress().0));

/// The keys that have lately made a good signature. From its second, a key has its 2^128 A, which
/// costs about as much as it saves in two checks.
static SIGNERS: LazyLock<Cache<[u8; 32], Option<EdwardsPoint>>> =
    LazyLock::new(|| Cache::new(MAX_SIGNERS));

/// `key` must not be weak.
pub(super) fn holds(key: &VerifyingKey, message: &[u8], signature: &Signature) -> bool {
    if SMALL_ORDER.contains(signature.r_bytes()) {
        return false;
    }
    let known = SIGNERS.get(key.as_bytes());
    if let Some(Some(shifted)) = known {
        return holds_by_halves(key, &shifted, message, signature);
    }
    let is_good = key.verify(message, signature).is_ok();
    if is_good {
        SIGNERS.insert(key.to_bytes(), known.map(|_| shift(key)));
    }
    is_good
}

/// 2^128 A.
fn shift(key: &VerifyingKey) -> EdwardsPoint {
    let factor = Scalar::from(u128::MAX) + Scalar::ONE;
    EdwardsPoint::vartime_double_scalar_mul_basepoint(&factor, &key.to_edwards(), &Scalar::ZERO)
}

fn holds_by_halves(
    key: &VerifyingKey,
    shifted: &EdwardsPoint,
    message: &[u8],
    signature: &Signature,
) -> bool {
    let Some(s) = Scalar::from_canonical_bytes(*signature.s_bytes()).into_option() else {
        return false;
    };
    let hash = Sha512::new_with_prefix(signature.r_bytes()).chain_update(key).chain_update(message);
    let k = Scalar::from_bytes_mod_order_wide(&hash.finalize().into());
    let [low, high] =
        [0, 1].map(|half| HalfWidthScalar::from_bytes(k.as_bytes().as_chunks().0[half]));
    let minus_a = -key.to_edwards();
    let r = EdwardsPoint::vartime_triple_scalar_mul_basepoint(&low, &minus_a, &high, &-shifted, &s);
    r.compress().as_bytes() == signature.r_bytes()
}

#[cfg(test)]
mod tests;
