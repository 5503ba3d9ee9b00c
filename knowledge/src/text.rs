//! Bytes into text, and text into less of it.

use std::{collections::HashSet, hash::Hash, iter};

/// Names, headings and statuses recur in answers and in the index, so each is cut to this.
const MAX_LABEL_CHARS: usize = 120;

#[derive(Debug, thiserror::Error)]
#[error("line {line} is not text: save the file as UTF-8")]
pub struct NotText {
    pub line: usize,
}

/// UTF-8, or what a byte-order mark announces, with `\n` at the end of each line.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let fault = if malformed { char::REPLACEMENT_CHARACTER } else { '\0' };
    match text.split_once(fault) {
        Some((before, _)) => Err(NotText { line: before.split('\n').count() }),
        None => Ok(text),
    }
}

/// One line, with one space between words.
pub fn collapse(text: &str) -> String {
    collapsed(text).collect()
}

fn collapsed(text: &str) -> impl Iterator<Item = char> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words = words.filter(|word| !word.is_empty());
    words.flat_map(|word| iter::once(' ').chain(word.chars())).skip(1)
}

/// One line of `max_chars` at most, which ends in `…` if something is missing.
pub fn shorten(text: &str, max_chars: usize) -> String {
    let line: String = collapsed(text).take(max_chars + 1).collect();
    if line.chars().nth(max_chars).is_none() {
        return line;
    }
    let kept: String = line.chars().take(max_chars - 1).collect();
    format!("{}…", kept.trim_end())
}

pub fn label(text: &str) -> String {
    shorten(text, MAX_LABEL_CHARS)
}

/// The sentences of `text`. Together they are all of it.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['\n', '。']).flat_map(|line| line.split_inclusive(". "))
}

/// The first of each, in order.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
