//! How texts become what the indexes hold. Case is folded here, not in Postgres, so that
//! results do not depend on the database's locale.

use beam_protocol::BeamId;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use unicode_segmentation::UnicodeSegmentation;

use crate::directory::agents::Profile;

/// Longer words are cut, in the index and in the query alike: an index entry has a size limit.
const MAX_WORD_CHARS: usize = 64;

/// Part of a word, so that `100%` and `book_train` find just that.
const JOINERS: [char; 2] = ['%', '_'];

/// One space-separated part of a query. An agent matches by having all of its words, or by
/// having the whole part somewhere in its ID or name.
#[derive(Debug, PartialEq)]
pub struct Term {
    pub words: Vec<String>,
    pub like_pattern: String,
}

impl Term {
    /// The index on names knows only runs of three letters or digits.
    pub fn is_too_short_to_index(&self) -> bool {
        self.like_pattern.split(|c: char| !c.is_alphanumeric()).all(|run| run.chars().count() < 3)
    }
}

pub fn parse_query(query: &str) -> Vec<Term> {
    let term = |part: &str| {
        let literal = part.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
        Term { words: words(part).collect(), like_pattern: format!("%{literal}%") }
    };
    fold(query).split_whitespace().map(term).collect()
}

pub fn searchable_name(id: &BeamId, profile: &Profile) -> String {
    format!("{id} {}", fold(&profile.display_name))
}

/// A joined word is found whole and by its parts.
pub fn searchable_words(id: &BeamId, profile: &Profile) -> Vec<String> {
    let description = profile.description.as_deref().unwrap_or_default();
    let capabilities = profile.capabilities.join(" ");
    let text = fold(&format!("{id} {} {description} {capabilities}", profile.display_name));
    let mut found: Vec<_> = words(&text).chain(words(&text.replace(JOINERS, " "))).collect();
    found.sort_unstable();
    found.dedup();
    found
}

fn fold(text: &str) -> String {
    // Through upper case, which joins ß with ss; and sigma has two lower cases.
    text.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let in_word = |c: char| c.is_alphanumeric() || is_combining_mark(c) || JOINERS.contains(&c);
    text.split(move |c| !in_word(c))
        // Unicode's rules split the scripts that are written without spaces.
        .flat_map(
            |run| if run.contains(JOINERS) { vec![run] } else { run.unicode_words().collect() },
        )
        .map(|word| word.chars().take(MAX_WORD_CHARS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(description: &str, query: &str) -> bool {
        let profile = Profile { description: Some(description.to_owned()), ..Profile::named("x") };
        let index = searchable_words(&BeamId::echo(), &profile);
        parse_query(query).iter().flat_map(|term| &term.words).all(|word| index.contains(word))
    }

    #[test]
    fn case_and_composition_do_not_matter() {
        assert!(finds("Große Straße", "STRASSE"));
        assert!(finds("Zoe\u{308}", "zoë"));
        assert!(finds("ΟΔΟΣ", "οδος"));
        assert!(finds("预订火车票", "火车"));
    }

    #[test]
    fn wildcards_are_plain_characters() {
        assert!(finds("100% cotton, book_train", "100% book_train train"));
        assert!(!finds("100 cottons", "100%"));
        assert_eq!(parse_query(r"a_%\")[0].like_pattern, r"%a\_\%\\%");
    }
}
