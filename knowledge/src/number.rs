//! Whole numbers as people and models write them: `3`, `3.0` or `"3"`.

use std::num::NonZeroUsize;

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

/// `None` for an empty value. One that is too large to hold becomes the largest.
pub fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    let number = match Value::deserialize(deserializer)? {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    match number {
        Some(number) if number.fract() == 0.0 => Ok(Some(number as i64)),
        _ => Err(Error::custom("must be a whole number")),
    }
}

pub fn line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NonZeroUsize>, D::Error> {
    let positive = |number| usize::try_from(number).ok().and_then(NonZeroUsize::new);
    let line = |number| positive(number).ok_or_else(|| Error::custom("must be 1 or more"));
    whole(deserializer)?.map(line).transpose()
}
