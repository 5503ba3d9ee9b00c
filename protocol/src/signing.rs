//! The texts that a signature may cover, and the search for the one that it does.

use sha2::{Digest, Sha256};

use crate::{
    FrameError, Json, PublicKey, SecretKey, Signature,
    frame::Fields,
    json::{Form, Order, Spelling},
};

pub(crate) const JAVASCRIPT_SORTED: Form = Form(Order::JavaScriptSorted, Spelling::Unicode);
const PYTHON_SORTED: Form = Form(Order::PythonSorted, Spelling::Ascii);

/// Identifies a signed text, however the JSON that carried it was spelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub [u8; 16]);

impl Fingerprint {
    pub(crate) fn of(signed_text: &str) -> Self {
        let digest = Sha256::digest(signed_text);
        Self(std::array::from_fn(|index| digest[index]))
    }
}

/// The spellings of the sorted form, the likeliest first.
pub(crate) fn sorted_forms(object: &Json<'_>) -> [Form; 4] {
    // Only JavaScript writes its times with exactly three fraction digits.
    let from_javascript = object
        .get("timestamp")
        .is_some_and(|time| time.raw().len() == r#""2030-01-31T12:00:00.000Z""#.len());
    let (first, second) = if from_javascript {
        (JAVASCRIPT_SORTED, PYTHON_SORTED)
    } else {
        (PYTHON_SORTED, JAVASCRIPT_SORTED)
    };
    [
        first,
        second,
        Form(Order::PythonSortedIntegers, Spelling::Ascii),
        Form(Order::PythonSorted, Spelling::Unicode),
    ]
}

/// The whole object without its `signature`.
pub(crate) fn sorted_text(object: &Json<'_>, form: Form) -> String {
    let members = object.members().unwrap_or_default();
    let mut text = String::with_capacity(object.raw().len());
    form.write_object(members.iter().filter(|(key, _)| !key.is("signature")).collect(), &mut text);
    text
}

/// The first candidate whose text verifies. For plain ASCII most spellings coincide, and each
/// distinct text is checked once.
pub(crate) fn find_signed<T>(
    candidates: impl IntoIterator<Item = (T, String)>,
    signature: &Signature,
    key: &PublicKey,
) -> Result<(T, String), FrameError> {
    let mut refuted = Vec::new();
    for (label, text) in candidates {
        if refuted.contains(&text) {
            continue;
        }
        if key.verifies(text.as_bytes(), signature) {
            return Ok((label, text));
        }
        refuted.push(text);
    }
    Err(FrameError::BadSignature)
}

/// Checks a signature over any spelling of the sorted form, and returns the text that it covers.
pub(crate) fn verify_sorted(
    object: &Json<'_>,
    signature: &Signature,
    key: &PublicKey,
) -> Result<String, FrameError> {
    let candidates = sorted_forms(object).into_iter().map(|form| ((), sorted_text(object, form)));
    find_signed(candidates, signature, key).map(|((), text)| text)
}

/// Signs a JSON object in the sorted form, and returns it with its `signature`.
pub fn sign_sorted(object: &str, key: &SecretKey) -> Result<String, FrameError> {
    let json = Json::parse(object)?;
    Fields::of(&json)?;
    let mut text = sorted_text(&json, JAVASCRIPT_SORTED);
    let signature = key.sign(text.as_bytes());
    text.pop();
    let comma = if text.len() > 1 { "," } else { "" };
    Ok(format!("{text}{comma}\"signature\":\"{signature}\"}}"))
}
