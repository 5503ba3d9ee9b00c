//! A search of what an operator has, such as a dump or a log, for a word that it may hold encoded.

use std::{fs, iter};

use base64::{
    Engine,
    engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD},
};
use tempfile::NamedTempFile;
use tokio::process::Command;

/// Whether `records` has `word`: as it is, in hex or base64, or in one of those inside another.
pub async fn holds(records: &str, word: &str) -> bool {
    let spellings = encodings(word).flat_map(|once| Vec::from_iter(encodings(&once)));
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, records).unwrap();

    // grep, since a dump has megabytes and this binary is not optimised.
    let mut grep = Command::new("grep");
    grep.env("LC_ALL", "C").args(["--quiet", "--text", "--fixed-strings", "--regexp"]);
    grep.arg(Vec::from_iter(spellings).join("\n")).arg(file.path());
    let status = grep.status().await.unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "grep has failed: {status}");
    status.success()
}

fn encodings(word: &str) -> impl Iterator<Item = String> {
    // Base64 encodes groups of three bytes, and the word may begin at any place of one.
    let whole_groups = (0..3).map(move |skipped| word.as_bytes()[skipped..].as_chunks::<3>().0);
    let base64 = whole_groups
        .flat_map(|groups| [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|it| it.encode(groups.concat())));
    iter::once(word.to_owned()).chain([hex::encode(word), hex::encode_upper(word)]).chain(base64)
}

#[tokio::test]
async fn a_word_is_found_however_it_is_encoded_and_wherever_it_begins() {
    let word = "what?>>is~~~hidden???";
    for lead in ["", "a", "ab"] {
        let text = format!("{lead}{word} and more");
        let (hex, base64) = (hex::encode(&text), STANDARD_NO_PAD.encode(&text));
        let nested = [hex::encode(&base64), URL_SAFE_NO_PAD.encode(format!("{lead}{base64}"))];
        for records in [text, hex, base64].iter().chain(&nested) {
            assert!(holds(records, word).await, "{records}");
            assert!(!holds(records, "what?>>is~~~absent???").await, "{records}");
        }
    }
}
