use ed25519_dalek::{Signer as _, SigningKey};
use proptest::{array::uniform32, collection::vec, prelude::*};
use ring::signature::{ED25519, UnparsedPublicKey};

use super::*;
use crate::key::{KeyError, PublicKey};

/// The order of the base point, in little-endian bytes.
const ORDER: &str = "edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010";

/// Every encoding with a y that is not reduced, and the two with a negative zero for x.
fn non_canonical() -> Vec<[u8; 32]> {
    let from_ends = |first, middle, last| {
        let mut bytes = [middle; 32];
        (bytes[0], bytes[31]) = (first, last);
        bytes
    };
    let unreduced = (0xed..=0xff).flat_map(|y| [0x7f, 0xff].map(|sign| from_ends(y, 0xff, sign)));
    unreduced.chain([from_ends(1, 0, 0x80), from_ends(0xec, 0xff, 0xff)]).collect()
}

/// The encoding of a point, and how many times the base point is in it.
type Point = ([u8; 32], Scalar);

/// A multiple of the base point, a point of small order, their sum, or a non-canonical encoding.
fn point() -> impl Strategy<Value = Point> {
    let multiple = prop_oneof![1 => Just([0; 32]), 4 => uniform32(any::<u8>())];
    let sum = (multiple, prop_oneof![Just(0), 0..8_usize]).prop_map(|(multiple, torsion)| {
        let multiple = Scalar::from_bytes_mod_order(multiple);
        ((EdwardsPoint::mul_base(&multiple) + EIGHT_TORSION[torsion]).compress().0, multiple)
    });
    let misspelled = proptest::sample::select(non_canonical()).prop_map(|it| (it, Scalar::ZERO));
    prop_oneof![5 => sum, 1 => misspelled]
}

/// As a signer would make it, so the equation holds unless parts of small order are left over.
fn sign((key, secret): Point, (r, nonce): Point, message: &[u8]) -> Signature {
    let k = Scalar::from_bytes_mod_order_wide(&Sha512::digest([&r, &key, message].concat()).into());
    Signature::from_components(r, (nonce + k * secret).to_bytes())
}

fn with_unreduced_s(signature: Signature) -> Signature {
    let (mut s, mut carry) = (*signature.s_bytes(), 0);
    for (byte, addend) in s.iter_mut().zip(hex::decode(ORDER).unwrap()) {
        [*byte, carry] = (u16::from(*byte) + u16::from(addend) + u16::from(carry)).to_le_bytes();
    }
    Signature::from_components(*signature.r_bytes(), s)
}

fn with_bit_flipped(signature: Signature, bit: usize) -> Signature {
    let mut bytes = signature.to_bytes();
    bytes[bit / 8] ^= 1 << (bit % 8);
    Signature::from_bytes(&bytes)
}

fn remember(key: &VerifyingKey) {
    SIGNERS.insert(key.to_bytes(), Some(shift(key)));
}

/// The strict rules by another library, whose arithmetic shares no fault with ours.
fn holds_by_ring(key: &VerifyingKey, message: &[u8], signature: &Signature) -> bool {
    let verdict = UnparsedPublicKey::new(&ED25519, key).verify(message, &signature.to_bytes());
    verdict.is_ok() && !SMALL_ORDER.contains(signature.r_bytes())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_verdict_is_that_of_verify_strict_for_a_new_key_and_for_a_known_one(
        a in point(),
        r in point(),
        message in vec(any::<u8>(), 0..200),
        bit in 0..512_usize,
    ) {
        let signature = sign(a, r, &message);
        let signatures = [signature, with_unreduced_s(signature), with_bit_flipped(signature, bit)];
        let reference = VerifyingKey::from_bytes(&a.0);
        let expected = signatures.map(|signature| {
            reference.as_ref().is_ok_and(|key| key.verify_strict(&message, &signature).is_ok())
        });
        match PublicKey::try_from(&a.0[..]) {
            Ok(PublicKey(key)) => {
                prop_assert_eq!(signatures.map(|it| holds(&key, &message, &it)), expected);
                remember(&key);
                prop_assert_eq!(signatures.map(|it| holds(&key, &message, &it)), expected);
                prop_assert_eq!(signatures.map(|it| holds_by_ring(&key, &message, &it)), expected);
            }
            Err(_) => prop_assert_eq!(expected, [false; 3]),
        }
    }
}

#[test]
fn of_every_mix_of_small_orders_only_those_pass_that_verify_strict_takes() {
    let with_torsion = |multiple: Scalar, torsion: EdwardsPoint| {
        ((EdwardsPoint::mul_base(&multiple) + torsion).compress().0, multiple)
    };
    let (mut taken, mut only_lax) = (0, 0);
    for a in EIGHT_TORSION.map(|torsion| with_torsion(Scalar::from(7_u8), torsion)) {
        let key = VerifyingKey::from_bytes(&a.0).unwrap();
        remember(&key);
        for nonce in [Scalar::ZERO, Scalar::from(11_u8)] {
            for r in EIGHT_TORSION.map(|torsion| with_torsion(nonce, torsion)) {
                for message in (0..8).map(|byte| [byte]) {
                    let signature = sign(a, r, &message);
                    let strict = key.verify_strict(&message, &signature).is_ok();
                    assert_eq!(holds(&key, &message, &signature), strict);
                    taken += u32::from(strict);
                    only_lax += u32::from(!strict && key.verify(&message, &signature).is_ok());
                }
            }
        }
    }
    // About one in eight of the 512 with each nonce has no part of small order left over.
    assert!(taken > 32 && only_lax > 32, "{taken} {only_lax}");
}

#[test]
fn a_key_of_small_order_is_refused_in_every_encoding() {
    for bytes in SMALL_ORDER.iter().chain(&non_canonical()) {
        if VerifyingKey::from_bytes(bytes).is_ok_and(|key| key.is_weak()) {
            assert_eq!(PublicKey::try_from(&bytes[..]), Err(KeyError::Weak));
        }
    }
}

#[test]
fn a_key_is_shifted_at_its_second_good_signature() {
    let secret = SigningKey::from_bytes(&[41; 32]);
    let (key, signature) = (secret.verifying_key(), secret.sign(b"text"));
    let is_shifted = || SIGNERS.peek(key.as_bytes()).map(|shifted| shifted.is_some());
    for state in [None, Some(false), Some(true), Some(true)] {
        assert!(!holds(&key, b"other text", &signature));
        assert_eq!(is_shifted(), state);
        assert!(holds(&key, b"text", &signature));
    }
}
