//! IDs, recovery phrases, key files and amounts, as people type and damage them.

use beam_protocol::beacon::{
    BeaconId, KeyFile, KeyFileError, Mnemonic, MnemonicError,
    rtc::{Address, Amount},
};
use serde_json::json;

use crate::{id, key};

#[test]
fn an_id_is_read_in_any_case_and_maps_to_one_beam_id() {
    let id = id(1);
    assert_eq!(format!(" {id}\r\n").to_uppercase().parse(), Ok(id));
    assert_eq!(id.beam_id().as_str(), format!("{id}@beacon.beam.directory"));
    assert_eq!(BeaconId::from_beam_id(&id.beam_id()), Some(id));
    assert_eq!(BeaconId::from_beam_id(&format!("{id}@acme.beam.directory").parse().unwrap()), None);
    for text in
        ["bcn_", "bcn_e05e9254096", "bcn_e05e925409688", "acc_e05e92540968", "bcn_é5e92540968"]
    {
        assert!(text.parse::<BeaconId>().is_err(), "{text}");
    }
}

#[test]
fn a_phrase_survives_retyping_and_a_typo_is_caught() {
    let words = Mnemonic::generate();
    let retyped = words.phrase().to_uppercase().replace(' ', " \r\n\t");
    assert_eq!(retyped.parse::<Mnemonic>().unwrap().key().seed(), words.key().seed());
    let numbered = words.phrase().split(' ').zip(1..).map(|(word, n)| format!("{n}. {word}, "));
    assert_eq!(String::from_iter(numbered).parse::<Mnemonic>().unwrap().phrase(), words.phrase());
    assert_ne!(Mnemonic::unchecked(&retyped).key().seed(), words.key().seed());

    let error = |last: &str| format!("{}{last}", "abandon ".repeat(23)).parse::<Mnemonic>().err();
    assert_eq!(error("art"), None);
    assert_eq!(error(""), Some(MnemonicError::Length(23)));
    assert_eq!(error("arts"), Some(MnemonicError::UnknownWord(24)));
    assert_eq!(error("zoo"), Some(MnemonicError::Checksum));
}

#[test]
fn a_damaged_file_is_refused_without_being_quoted() {
    let (text, secret) = (json!(KeyFile::new(&key(1), None)).to_string(), "01".repeat(32));
    let open = |text: &str| text.parse::<KeyFile>().and_then(|file| file.open(None));
    assert_eq!(open(&format!("\u{feff}{text}\r\n")).unwrap().seed(), key(1).seed());
    assert_eq!(open(&text.replace(&secret, &"02".repeat(32))).err(), Some(KeyFileError::Mismatch));
    for damaged in [&text[1..], &text.replace(&secret, &secret[1..]), &format!("\"{secret}\"")] {
        let error = open(damaged).unwrap_err().to_string();
        assert!(error.starts_with("it is not a Beacon key file") && !error.contains("0101"));
    }
}

#[test]
fn only_a_whole_address_and_a_positive_amount_can_be_paid() {
    let address = Address::of(&key(1).public_key());
    assert_eq!(format!(" {address}\n").to_lowercase().parse(), Ok(address));
    assert!(address.to_string()[..42].parse::<Address>().is_err());
    for text in ["0", "-1", "NaN", "inf", "1e999", "1,5", ""] {
        assert!(text.parse::<Amount>().is_err(), "{text}");
    }
}
