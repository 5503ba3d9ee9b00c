//! Flags and names in code, which mean more than their words.

use heck::ToSnakeCase;

const JOINTS: [char; 2] = ['-', '_'];

/// Words that `-` or `_` join, or a flag.
pub struct Compound<'a>(pub &'a str);

impl Compound<'_> {
    /// The same for `--max-heat`, `MAX_HEAT` and `maxHeat`. A flag of one word keeps its dashes.
    pub fn word(&self) -> String {
        let word = if is_joined(self.0) { self.0.replace(JOINTS, "") } else { self.0.to_owned() };
        word.to_ascii_lowercase()
    }

    /// Whether it starts as `--name` does.
    pub fn is_flag(&self) -> bool {
        self.0.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))
    }
}

/// Each one in `text`.
pub fn compounds(text: &str) -> impl Iterator<Item = Compound<'_>> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && !JOINTS.contains(&c));
    let candidates = runs.filter(|run| run.is_ascii()).map(Compound);
    candidates.filter(|compound| compound.is_flag() || is_joined(compound.0))
}

fn is_joined(run: &str) -> bool {
    run.trim_matches(JOINTS).contains(JOINTS)
}

/// Each word that is in camel case, and its parts in lower case.
pub fn camel_cased(text: &str) -> impl Iterator<Item = (&str, Vec<String>)> {
    let has_hump = |word: &&str| {
        word.bytes().skip(1).any(|letter| letter.is_ascii_uppercase())
            && word.bytes().any(|letter| letter.is_ascii_lowercase())
    };
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.is_ascii());
    let parts = |word: &str| word.to_snake_case().split('_').map(str::to_owned).collect();
    words.filter(has_hump).map(move |word| (word, parts(word)))
}

/// What `text` can be found by, beside its plain words.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let wholes = compounds(text).map(|compound| compound.word());
    wholes.chain(camel_cased(text).flat_map(|(_, parts)| parts))
}
