//! A key as 24 words.

use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::SecretKey;

/// Why a text is no recovery phrase. It never quotes the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MnemonicError {
    /// It has this many words.
    #[error("a recovery phrase has 24 words, and this has {0}")]
    Length(usize),
    /// The word at this place, counted from 1, is not in the list.
    #[error("word {0} of the phrase is not in the English BIP39 list")]
    UnknownWord(usize),
    /// The words do not add up.
    #[error("the phrase's checksum is wrong: a word is mistyped or out of place")]
    Checksum,
}

/// A recovery phrase. Its words are BIP39's, but its key is the SHA-256 of the text, so a wallet
/// that follows BIP39 derives another key from it.
#[derive(Clone)]
pub struct Mnemonic(String);

impl Mnemonic {
    /// A new phrase from 256 random bits.
    pub fn generate() -> Self {
        let words = bip39::Mnemonic::from_entropy(&rand::random::<[u8; 32]>());
        Self(words.expect("BIP39 takes 256 bits").to_string())
    }

    /// Takes any text as `beacon-skill` does: trimmed, and otherwise as it is.
    pub fn unchecked(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    /// The secret words.
    pub fn phrase(&self) -> &str {
        &self.0
    }

    /// The key that they stand for.
    pub fn key(&self) -> SecretKey {
        SecretKey::from_seed(&Sha256::digest(&self.0).into())
    }
}

/// Reads the words in any case, whatever spaces, commas or numbers stand between them, and
/// refuses a typo, which would give another key.
impl FromStr for Mnemonic {
    type Err = MnemonicError;

    fn from_str(text: &str) -> Result<Self, MnemonicError> {
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        if words.len() != 24 {
            return Err(MnemonicError::Length(words.len()));
        }
        let phrase = words.join(" ").to_lowercase();
        match bip39::Mnemonic::parse_in_normalized(bip39::Language::English, &phrase) {
            Ok(words) => Ok(Self(words.to_string())),
            Err(bip39::Error::UnknownWord(index)) => Err(MnemonicError::UnknownWord(index + 1)),
            Err(_) => Err(MnemonicError::Checksum),
        }
    }
}
