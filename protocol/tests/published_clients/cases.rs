//! Seeded random input, rich in what Python and JavaScript write differently.

use std::{collections::BTreeSet, env, ops::RangeInclusive};

use rand::{RngExt, SeedableRng, rngs::StdRng};

const CASES: u64 = 300;
const DEEPEST: usize = 3;

#[rustfmt::skip]
const ODD_NUMBERS: &[&str] = &[
    "0", "-0", "0.0", "-0.0", "1.0", "1.50", "1E2", "1e-7", "0.000001", "0.00001", "1e15", "1e16",
    "1e21", "1e+22", "123456789012345680000", "9007199254740993", "-9223372036854775809",
    "0.30000000000000004", "5e-324", "1e-400", "1.7976931348623157e308",
];

/// Around the ends of JavaScript's array indices, and keys that sort differently as numbers.
#[rustfmt::skip]
const INTEGER_KEYS: &[&str] = &[
    "0", "1", "2", "9", "10", "100", "-1", "-10", "-2", "4294967294", "4294967295", "4294967296",
    "9007199254740993",
];

#[rustfmt::skip]
const ODD_KEYS: &[&str] = &[
    "", "01", "-0", "+1", "1.0", "1e3", " 1", "١", "signature", "payload", "params", "toJSON",
    "constructor", "length",
];

/// Each is drawn from equally often.
const CODE_POINTS: &[RangeInclusive<u32>] = &[
    0x00..=0x1F, // controls
    0x20..=0x7E,
    0x61..=0x63, // few letters, for keys that share a prefix
    0x22..=0x22, // quote
    0x2F..=0x2F, // slash
    0x5C..=0x5C, // backslash
    0x7F..=0xFF,
    0x300..=0x36F,   // combining marks
    0x2028..=0x2029, // JavaScript's extra line breaks
    0xD800..=0xDFFF, // lone surrogates
    0xE000..=0xFFFF, // after the next range in UTF-16, before it by code point
    0x1_0000..=0x10_FFFF,
];

#[derive(Debug)]
pub struct Case {
    pub name: String,
    /// A JSON object.
    pub payload: String,
    /// A JSON string.
    pub error_text: String,
    pub success: bool,
    pub python_has_integer_keys: bool,
    pub python_sends_ascii: bool,
}

/// The same cases on every run. Set `BEAM_TEST_SEED` to a number for others.
pub fn cases() -> impl Iterator<Item = Case> {
    let seed = env::var("BEAM_TEST_SEED")
        .map_or(0, |seed| seed.parse().expect("BEAM_TEST_SEED must be a number"));
    let mut random = Generator(StdRng::seed_from_u64(seed));
    (0..CASES).map(move |_| random.case())
}

struct Generator(StdRng);

impl Generator {
    fn case(&mut self) -> Case {
        let suffix = String::from_utf16_lossy(&self.text()).replace('\0', "");
        Case {
            name: format!("test.{suffix}"),
            payload: self.object(DEEPEST),
            error_text: self.string(),
            success: self.0.random(),
            python_has_integer_keys: self.0.random(),
            python_sends_ascii: self.0.random(),
        }
    }

    fn value(&mut self, levels_left: usize) -> String {
        match self.0.random_range(0..if levels_left == 0 { 5 } else { 8 }) {
            0 => self.pick(&["null", "true", "false"]).into(),
            1 => self.pick(ODD_NUMBERS).into(),
            2 => self.number(),
            3 | 4 => self.string(),
            5 => self.array(levels_left - 1),
            _ => self.object(levels_left - 1),
        }
    }

    fn number(&mut self) -> String {
        let any_float = f64::from_bits(self.0.random());
        if any_float.is_finite() && self.0.random() {
            return format!("{any_float:e}");
        }
        (self.0.random::<i128>() >> self.0.random_range(0..128)).to_string()
    }

    fn array(&mut self, levels_left: usize) -> String {
        let length = self.0.random_range(0..4);
        let items: Vec<_> = (0..length).map(|_| self.value(levels_left)).collect();
        format!("[{}]", items.join(self.pick(&[",", " ,\t"])))
    }

    fn object(&mut self, levels_left: usize) -> String {
        let only_integers = self.0.random_ratio(1, 4);
        let mut keys = BTreeSet::new();
        let mut members = Vec::new();
        for _ in 0..self.0.random_range(0..6) {
            let key = match if only_integers { 0 } else { self.0.random_range(0..4) } {
                0 => self.pick(INTEGER_KEYS).encode_utf16().collect(),
                1 => self.pick(ODD_KEYS).encode_utf16().collect(),
                _ => self.text(),
            };
            if keys.insert(key.clone()) {
                members.push(format!("{}:{}", self.spell(&key), self.value(levels_left)));
            }
        }
        format!("{{{}}}", members.join(self.pick(&[",", ",\n "])))
    }

    fn string(&mut self) -> String {
        let text = self.text();
        self.spell(&text)
    }

    /// UTF-16, because a Rust string cannot hold a lone surrogate.
    fn text(&mut self) -> Vec<u16> {
        let mut units = Vec::new();
        for _ in 0..self.0.random_range(0..5) {
            let range = self.pick(CODE_POINTS);
            let point = self.0.random_range(range);
            match char::from_u32(point) {
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
                None => units.push(point as u16),
            }
        }
        units
    }

    /// A JSON string, with escapes where they are needed and at random elsewhere.
    fn spell(&mut self, text: &[u16]) -> String {
        let escape = |unit: &u16| format!(r"\u{unit:04X}");
        let inside: String = char::decode_utf16(text.iter().copied())
            .map(|decoded| match decoded {
                Err(lone) => escape(&lone.unpaired_surrogate()),
                Ok(character) if character < ' ' || self.0.random_ratio(1, 5) => {
                    character.encode_utf16(&mut [0; 2]).iter().map(escape).collect()
                }
                Ok(character @ ('"' | '\\' | '/')) => format!(r"\{character}"),
                Ok(character) => character.into(),
            })
            .collect();
        format!("\"{inside}\"")
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }
}
