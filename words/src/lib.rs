//! Text in any script as the words that a search compares. Agents and project knowledge are both
//! searched by these rules.

pub mod identifiers;

use std::{collections::HashSet, sync::LazyLock};

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Text without the differences that a reader passes over: case, accents and width.
pub struct Folded(String);

impl Folded {
    /// Folds `text`.
    pub fn new(text: &str) -> Self {
        if text.is_ascii() {
            return Self(text.to_ascii_lowercase());
        }
        // These two ligatures are whole phrases, which would unfold to as many as 18 characters.
        let letters =
            text.chars().map(|c| if matches!(c, '\u{fdfa}' | '\u{fdfb}') { ' ' } else { c });
        let plain =
            letters.nfkd().filter(|&c| !is_passed_over(c)).nfc().flat_map(char::to_lowercase);
        let mut folded = String::with_capacity(text.len());
        for letter in plain {
            match typed_as(letter) {
                Some(letters) => folded.push_str(letters),
                None => folded.push(letter),
            }
        }
        Self(folded)
    }

    /// The whole text, with its spaces and punctuation.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// In a script without spaces, every two neighbouring characters stand for a word.
    pub fn words(&self) -> Vec<&str> {
        let (mut words, mut rest) = (Vec::new(), self.0.as_str());
        while let Some(start) = rest.find(char::is_alphanumeric) {
            rest = &rest[start..];
            let unspaced = rest.starts_with(is_unspaced);
            let ends_run = |c| !is_letter(c) || is_unspaced(c) != unspaced;
            let mut end = rest.find(ends_run).unwrap_or(rest.len());
            if unspaced {
                words.extend(pairs(&rest[..end]));
            } else {
                end += language_suffix(&rest[..end], &rest[end..]);
                words.push(&rest[..end]);
            }
            rest = &rest[end..];
        }
        words
    }

    /// The characters that can be a word by themselves.
    pub fn ideographs(&self) -> impl Iterator<Item = &str> {
        self.0.matches(is_ideograph)
    }
}

/// How people without the key type a letter that Unicode does not take apart.
fn typed_as(letter: char) -> Option<&'static str> {
    Some(match letter {
        'ß' => "ss",
        'ς' => "σ",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' => "d",
        'ı' => "i",
        _ => return None,
    })
}

/// Accents, the vowel marks of Hebrew and Arabic, and what is invisible inside a word.
fn is_passed_over(c: char) -> bool {
    match c {
        '\u{300}'..='\u{36f}' | '\u{640}' | '\u{ad}' | '\u{200d}' | '\u{2060}' => true,
        '\u{591}'..='\u{6ff}' => is_combining_mark(c),
        _ => false,
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' | '\u{ac00}'..='\u{d7a3}')
}

/// Han, kana, Thai, Lao, Burmese and Khmer, and Hangul, whose particles are joined to their words.
fn is_unspaced(c: char) -> bool {
    is_ideograph(c)
        || matches!(c, '\u{3040}'..='\u{30ff}' | '\u{e00}'..='\u{eff}')
        || matches!(c, '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

fn pairs(run: &str) -> impl Iterator<Item = &str> {
    let starts = run.char_indices().map(|(start, _)| start);
    let ends = starts.clone().skip(2).chain([run.len()]);
    starts.zip(ends).map(|(start, end)| &run[start..end])
}

/// The length of what makes `C#` and `C++` other words than `C`.
fn language_suffix(word: &str, after: &str) -> usize {
    let suffix = ["#", "++"].into_iter().find(|suffix| after.starts_with(suffix));
    suffix.filter(|_| word.len() == 1).map_or(0, str::len)
}

/// What the forms of an English or Russian word have in common. Other words stay as they are.
pub fn stem(word: &str) -> String {
    /// Anything longer is a hash or a blob, on which a stemmer is slow.
    const MAX_WORD_BYTES: usize = 64;
    let language = match word.chars().next() {
        _ if word.len() > MAX_WORD_BYTES => return word.to_owned(),
        Some('a'..='z') => Algorithm::English,
        Some('а'..='я') => Algorithm::Russian,
        _ => return word.to_owned(),
    };
    Stemmer::create(language).stem(word).into_owned()
}

/// Each verb that has a particle, as one word: "back up" is "backup", and not merely "back".
pub fn phrasal_verbs(words: &[&str]) -> impl Iterator<Item = String> {
    let pairs = words.windows(2).filter(|pair| matches!(pair[1], "up" | "down" | "out" | "off"));
    pairs.map(<[_]>::concat)
}

/// An English word that any question may have, such as "how".
pub fn is_filler(word: &str) -> bool {
    static FILLERS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| stop_words::get("en").iter().copied().collect());
    FILLERS.contains(word)
}

/// The stem of a word that frames a question or a task, and is seldom what it is about.
pub fn is_asking(candidate: &str) -> bool {
    const WORDS: &str = "please thanks hello hi tell explain describe show help understand know \
        learn wonder want need like would could someone something anything exactly actually mean \
        work happen way possible implement fix bug";
    static STEMS: LazyLock<HashSet<String>> =
        LazyLock::new(|| WORDS.split(' ').map(stem).collect());
    STEMS.contains(candidate)
}

/// A filler of any other language. In English it may mean something, as "bin" and "os" do.
pub fn is_filler_elsewhere(word: &str) -> bool {
    static FILLERS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let all = stop_words::available_languages().iter().flat_map(stop_words::get);
        all.map(|word| Folded::new(word).0).collect()
    });
    FILLERS.contains(word)
}

/// Whether it is two characters of a script without spaces, which may belong to two words.
pub fn is_pair(word: &str) -> bool {
    word.starts_with(is_unspaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        Folded::new(text).words().join(" ")
    }

    #[test]
    fn case_accents_and_width_make_no_difference() {
        assert_eq!(words("Straße CAFE\u{301} café Ｋｉｌｎ ΟΔΌΣ"), "strasse cafe cafe kiln οδοσ");
        assert_eq!(words("Łódź Tromsø Diyarbakır İzmir"), "lodz tromso diyarbakir izmir");
    }

    #[test]
    fn vowel_marks_and_soft_hyphens_make_no_difference() {
        assert_eq!(words("لِتَثْبِيتِ שָׁלוֹם con\u{ad}figure"), "لتثبيت שלום configure");
    }

    #[test]
    fn a_ligature_does_not_unfold_into_a_phrase() {
        assert_eq!(words("ﬁre\u{fdfa}pot"), "fire pot");
    }

    #[test]
    fn identifiers_come_apart_and_languages_do_not() {
        assert_eq!(words("--max_heat C#, C++ c page#top"), "max heat c# c++ c page top");
    }

    #[test]
    fn scripts_without_spaces_give_pairs() {
        assert_eq!(words("安装kiln指南书。窑"), "安装 kiln 指南 南书 窑");
        assert_eq!(words("か\u{3099}ま हिन्दी"), "がま हिन्दी");
    }
}
